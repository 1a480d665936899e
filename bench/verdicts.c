#include <stdio.h>

#include "bench.h"
#include "slowed.h"

enum { RUNS = 100 };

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
        ratios_add(&counts.speedups, result->variants[1].versus[VERSUS_BASELINE].speedup.value,
                   result);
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

void bench_verdicts(void)
{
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
