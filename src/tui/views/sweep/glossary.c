#include "tui/views/sweep/sweep.h"

const struct term sweep_glossary[] = {
    {"overhead", "The time that the adapter adds to the same kernels without it. Its 95% interval "
                 "follows in brackets"},
    {"cheap", "An overhead under 5%, or under the limit of --budget 'overhead<N%'. The double line "
              "on the map is where that ends"},
    {NEAR_MARK, "Before an overhead: it may lie on either side of that limit"},
    {UNSURE_MARK, "After a figure: it may be noise, as its interval includes no effect"},
    {"!", "After a figure: the machine disturbed the case"},
    {"case", "One combination of the lists, and one tile of the map. A dot has no result"},
    {"workload", "What is timed; `layer` is a linear layer with its adapter"},
    {"dim", "The layer's inputs and outputs"},
    {"rank", "The adapter's inner size"},
    {"batch", "Rows (tokens) in one call"},
    {"type", "The number type of the layer's weights"},
    {"cache", "Cold weights come from memory, as in a model; warm ones may stay in the cache"},
    {"calls", "Calls that one adapter serves. A new value needs no new measurement"},
    {"variant", "One way to run the workload:"},
    {"base", "loraprof's kernels, no adapter"},
    {"separate", "The same, then the adapter in a second pass"},
    {"fused", "The layer and its adapter in one pass"},
    {"faster", "As a variant: fused or separate, whichever is faster in each case"},
    {"merged", "The adapter added into the weights beforehand"},
    {"tuned", "loraprof's kernels, in a workload that has no fused variant"},
    {"openblas", "OpenBLAS, with the adapter"},
    {"dense", "OpenBLAS, no adapter"},
    {"baseline", "The variant that speedups are relative to"},
    {"speedup", "The baseline's time over this variant's, from paired rounds"},
    {"verdict", "Faster or slower than the baseline by over 3%, the same within that, or else "
                "inconclusive"},
    {"winner", "Named only where the intervals allow. For `layer`, the quickest way to serve the "
               "calls, the merge included; an export without decisions leaves merging out"},
    {"lead", "The runner-up's time over the winner's, minus 1"},
    {"tie", "No practical difference"},
    {"close", "Too close to call"},
    {"unmerged", "Merging does not pay, and fused and separate are too close to call. The map "
                 "shows it as F or S"},
    {"lossy", "Merging is faster, but rounding loses most of the adapter"},
    {"break-even", "The calls after which a merge has repaid its own time"},
    {"latency", "The time of one call. Half the calls are within the median (p50), and 99% within "
                "p99, which needs 100 samples"},
    {"throughput", "Batch rows a second (rows/s)"},
    {"GFLOP/s", "Billions of arithmetic operations a second"},
    {"roofline", "The share reached of the peak that limits the variant: compute or memory"},
    {"CV", "The samples' standard deviation over their mean"},
    {"settled", "The case met its stop rule. With --stop overhead, the noise in each overhead is "
                "within a third of it, or 2.5 percentage points"},
    {"cut short", "The case reached its limit of time or samples before it settled"},
    {0},
};
