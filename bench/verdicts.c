#include <stdio.h>

#include "bench.h"

enum { RUNS = 100 };

struct verdict_counts {
    unsigned of[VERDICT_SLOWER + 1];
    double seconds;
    struct ratios speedups;
};

static const struct implementation *kernel;

/*
 * Runs the kernel, then spins for a share of the time that it took. Both sides of a pair read the
 * clock alike, and a spin's overshoot is taken off the next, so the share holds for fast kernels.
 */
static void call_and_spin(void *operands, const struct variant *variant, double share,
                          double *owed_ns)
{
    const int64_t start = clock_now(&system_clock);
    kernel->call(operands, variant);
    const int64_t end = clock_now(&system_clock);
    *owed_ns = fmax(*owed_ns, -100) + share * (double)(end - start);
    int64_t now = end;
    while ((double)(now - end) < *owed_ns)
        now = clock_now(&system_clock);
    *owed_ns -= (double)(now - end);
}

static void call_plain(void *operands, const struct variant *variant)
{
    call_and_spin(operands, variant, 0, &(double){0});
}

static void call_slowed(void *operands, const struct variant *variant)
{
    static double owed_ns;
    call_and_spin(operands, variant, 0.06, &owed_ns);
}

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
    kernel = spec.variants[0].implementation;
    struct implementation plain = *kernel, slowed = *kernel;
    plain.call = call_plain;
    slowed.call = call_slowed;
    spec.variants[0].implementation = &plain;
    spec.variants[1].implementation = &slowed;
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
