#include <stdio.h>

#include "base/sizes.h"
#include "bench.h"
#include "features/fusion/decision.h"
#include "slowed.h"
#include "stats/order.h"

enum { RUNS = 100, REPEATS = 20 };

struct verdict_counts {
    unsigned of[VERDICT_SLOWER + 1];
    double seconds;
    struct ratios speedups;
};

static struct verdict_counts count_verdicts(struct bench *bench, struct case_spec spec)
{
    struct verdict_counts counts = {0};
    for (uint64_t run = 0; run < RUNS; run++) {
        spec.problem.seed = run;
        const struct case_result *const result = bench_measure(bench, &spec);
        counts.of[result->variants[1].versus[VERSUS_BASELINE].verdict]++;
        ratios_add(&counts.speedups, bench_speedup(result).value, result);
        counts.seconds += (double)result->sampled_ns / 1e9 / RUNS;
    }
    return counts;
}

static void print_counts(const char *pair, const struct case_spec *spec,
                         struct verdict_counts counts, bool is_met)
{
    printf("| %s | %s | %u | %u | %u | %u | %.3f | %.2f s | %s |\n", pair,
           case_title(spec->workload, &spec->problem).text, counts.of[VERDICT_FASTER],
           counts.of[VERDICT_SLOWER], counts.of[VERDICT_SAME], counts.of[VERDICT_INCONCLUSIVE],
           ratios_mean(&counts.speedups), counts.seconds, bench_met(is_met));
}

static void against_itself(const char *workload, const char *pair)
{
    struct bench bench;
    bench_open(&bench, "--workload %s --impl %s", workload, pair);
    const struct case_spec spec = bench_spec(&bench, 0);
    const struct verdict_counts counts = count_verdicts(&bench, spec);
    print_counts(pair, &spec, counts,
                 counts.of[VERDICT_FASTER] + counts.of[VERDICT_SLOWER] <= 2 &&
                     counts.of[VERDICT_SAME] >= 75);
    bench_close(&bench);
}

static void against_slowed(const char *options)
{
    struct bench bench;
    bench_open(&bench, "%s --impl tuned,tuned", options);
    struct case_spec spec = bench_spec(&bench, 0);
    slowed_apply(&spec, 0, 0);
    slowed_apply(&spec, 1, 0.06);
    const struct verdict_counts counts = count_verdicts(&bench, spec);
    print_counts("tuned, and tuned 6% slower", &spec, counts, counts.of[VERDICT_SLOWER] >= 95);
    bench_close(&bench);
}

static const struct repeated_case {
    const char *figure, *options;
} repeated_cases[] = {
    {"speedup", "--dim 2048 --impl fused"},
    {"speedup", "--dim 4096 --impl fused"},
    {"speedup", "--dim 768 --batch 64 --impl fused"},
    {"speedup", "--dim 2048 --dtype q4_0 --cache cold --impl fused"},
    {"speedup", "--workload forward --dim 768 --batch 8 --impl tuned"},
    {"speedup", "--workload forward --dim 4096 --impl tuned"},
    {"speedup", "--workload backward --dim 4096 --batch 8 --impl tuned"},
    {"break-even", "--dim 2048 --dtype q4_0 --baseline base --impl separate,fused --calls 1000"},
};

static bool is_speedup(const struct repeated_case *repeated)
{
    return repeated->figure[0] == 's';
}

static struct estimate figure_of(const struct repeated_case *repeated,
                                 const struct case_result *result)
{
    if (is_speedup(repeated))
        return bench_speedup(result);
    struct decision decision;
    decision_make(result, 1, &decision);
    return decision.break_even;
}

/* Fills in the half-widths, and returns how many intervals hold the median of the repeats. */
static unsigned repeat(const struct repeated_case *repeated, double *half_widths)
{
    struct bench bench;
    struct estimate runs[REPEATS];
    double values[REPEATS];
    bench_open(&bench, "%s", repeated->options);
    struct case_spec spec = bench_spec(&bench, 0);
    for (size_t run = 0; run < REPEATS; run++) {
        spec.problem.seed = run;
        runs[run] = figure_of(repeated, bench_measure(&bench, &spec));
        values[run] = runs[run].value;
        half_widths[run] = (runs[run].high - runs[run].low) / 2 / runs[run].value;
    }
    bench_close(&bench);
    order_sort(values, REPEATS);
    order_sort(half_widths, REPEATS);
    unsigned held = 0;
    for (size_t run = 0; run < REPEATS; run++)
        held += estimate_may_be(runs[run], order_median(values, REPEATS));
    printf("| %s | %s | %.4g (%.4g to %.4g) | %u of %d | %.1f%% | |\n", repeated->figure,
           case_title(spec.workload, &spec.problem).text, order_median(values, REPEATS), values[0],
           values[REPEATS - 1], held, REPEATS, 100 * order_median(half_widths, REPEATS));
    return held;
}

static void check_coverage(void)
{
    double half_widths[COUNT_OF(repeated_cases) * REPEATS];
    size_t count = 0, held = 0;
    puts("| Figure | Case | Median of the repeats (range) | Intervals that hold it | Median "
         "half-width | Target |\n"
         "|---|---|---|---|---|---|");
    for (const struct repeated_case *repeated = repeated_cases;
         repeated < repeated_cases + COUNT_OF(repeated_cases); repeated++) {
        const unsigned own = repeat(repeated, half_widths + count);
        held += is_speedup(repeated) ? own : 0;
        count += is_speedup(repeated) ? REPEATS : 0;
    }
    order_sort(half_widths, count);
    const double half_width = order_median(half_widths, count);
    printf("| speedup | All | | %zu of %zu | %.1f%% | coverage %s, width %s |\n\n", held, count,
           100 * half_width, bench_met(10 * held >= 9 * count), bench_met(half_width < 0.07));
}

void bench_verdicts(void)
{
    check_coverage();
    puts("| Pair | Case | faster | slower | same | inconclusive | Mean speedup | Mean time | "
         "Target |\n"
         "|---|---|---|---|---|---|---|---|---|");
    against_itself("layer", "openblas,openblas");
    against_itself("layer", "tuned,tuned");
    against_itself("forward", "openblas,openblas");
    against_itself("forward", "tuned,tuned");
    against_slowed("--workload layer");
    against_slowed("--workload forward");
}
