#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/ops/linear_probes.h"

static void call_separate(void *operands, const struct variant *variant)
{
    linear_call_base(operands, variant);
    linear_call_tuned_adapter(operands, variant);
}

static void call_merged(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    linear_multiply(linear, variant, &linear->merged);
}

static const struct implementation implementations[] = {
    {"openblas", "three OpenBLAS products", .bare = "dense", .uses = USES_PLAIN_LAYER,
     .call = linear_call_openblas_layer},
    {"dense", "OpenBLAS without the adapter", .uses = USES_PLAIN_WEIGHTS,
     .call = linear_call_dense},
    {"base", "our kernel without the adapter", .uses = USES_PACKED_WEIGHTS,
     .call = linear_call_base},
    {"separate", "base, then the adapter in a second pass over y", .bare = "base",
     .uses = USES_PACKED_LAYER, .call = call_separate},
    {"fused", "each tile of y takes both products in registers", .alias = "tuned", .bare = "base",
     .unfused = "separate", .uses = USES_PACKED_LAYER, .call = linear_call_fused},
    {"merged", "base on W + s B A", .bare = "base", .uses = USES_MERGED_WEIGHTS,
     .call = call_merged},
    IMPLEMENTATIONS_BY_ISA(USES_PACKED_LAYER, linear_call_fused),
    LINEAR_PROBES(false),
};

static const struct implementation plugin = {"plugin", "a kernel of the user's", IMPL_PLUGIN,
                                             .uses = USES_PLUGIN_ADAPTER | USES_PLUGIN_WEIGHTS,
                                             .time_checked = linear_time_plugin};

const struct workload layer_workload = {
    .name = "layer",
    .summary = "a linear layer with its adapter: y = x W^T + s (x A^T) B^T",
    .varies = VARIES_LAYER,
    .dtypes = ALL_DTYPES,
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .plugin = &plugin,
    .operands_bytes = sizeof(struct linear),
    .lay_out = linear_lay_out,
    .prepare = linear_prepare,
    .draw_inputs = linear_draw_inputs,
    .verify = linear_verify_with_probes,
    .describe = linear_describe,
    .release = linear_release,
};
