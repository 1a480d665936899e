#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define HEADING "| Work | Target | Measured | Share of the roofline | |\n|---|---|---|---|---|"

/* Over every row that is timed, since a share above 1 would show the model to be wrong. */
static struct ratios headroom; /* 1 / share */

static const struct case_result *measure(struct bench *bench, struct case_spec spec)
{
    const struct case_result *const result = bench_measure(bench, &spec);
    for (size_t i = 0; i < result->row_count; i++)
        ratios_add(&headroom, 1 / result->variants[i].roof.share, result);
    return result;
}

static void against_openblas(const char *work, const char *options, double target, double floor)
{
    struct bench bench;
    struct ratios speedups = {0}, ours = {0}, theirs = {0};
    bench_open(&bench, "%s --impl tuned --time 700ms --min-samples 30", options);
    for (size_t i = 0; i < bench_count(&bench); i++) {
        const struct case_result *const result = measure(&bench, bench_spec(&bench, i));
        ratios_add(&speedups, bench_speedup(result).value, result);
        ratios_add(&ours, result->variants[1].roof.share, result);
        ratios_add(&theirs, result->variants[0].roof.share, result);
    }
    printf("| %s | %.3gx", work, target);
    if (floor > 0)
        printf("; none under %.2f", floor);
    printf(" | %.2fx; worst %.2f (%s) | ours %.0f%%, OpenBLAS %.0f%% | %s |\n",
           ratios_mean(&speedups), speedups.worst, speedups.worst_case.text,
           100 * ratios_mean(&ours), 100 * ratios_mean(&theirs),
           bench_met(ratios_mean(&speedups) >= target && speedups.worst >= floor));
    bench_close(&bench);
}

/* A case has one thread count, so here the pairs are short cases that take turns. */
static void two_threads(void)
{
    enum { TURNS = 12 };
    struct bench bench;
    struct ratios gains = {0};
    bench_open(&bench,
               "--dim 2048 --batch 64 --threads 1,2 --impl fused --baseline fused --time 200ms");
    for (size_t turn = 0; turn < TURNS; turn++) {
        double ns[2];
        for (size_t i = turn; i < turn + 2; i++)
            ns[i % 2] = measure(&bench, bench_spec(&bench, i % 2))->variants[0].ns.median;
        ratios_add(&gains, ns[0] / ns[1], bench.last);
    }
    printf("| Two threads: `layer` 2048, batch 64 | 1.7x one | %.2fx; worst of %d turns %.2f | | "
           "%s |\n",
           ratios_mean(&gains), TURNS, gains.worst, bench_met(ratios_mean(&gains) >= 1.7));
    bench_close(&bench);
}

void bench_kernels(void)
{
    puts(HEADING);
    against_openblas("`forward` grid", FORWARD_GRID, 1.13, 0.97);
    against_openblas(
        "`forward`, other shapes",
        "--workload forward --dim 333x777,896x4864,3001x1000 --rank 3,10,33 --batch 1,5,27", 1.25,
        0.97);
    against_openblas("`forward` grid, cold", FORWARD_GRID " --cache cold", 1.1, 0.97);
    against_openblas("`backward` and `cycle`",
                     "--workload backward,cycle --dim 768,4096 --rank 2,16 --batch 1,8", 1.08,
                     0.97);
    against_openblas("`backward`, cold",
                     "--workload backward --dim 768,4096 --rank 2,16 --batch 1,8 --cache cold",
                     0.97, 0.97);
    against_openblas("`layer` grid, `fused`", LAYER_GRID, 1.8, 0.95);
    against_openblas("`layer`, other shapes",
                     "--dim 333x777,896x4864,3001x1000 --rank 11 --batch 1,5,13,27,50", 1.5, 0);
    against_openblas("`merge`", "--workload merge --dim 768,4096 --rank 1,16,64", 1, 0);
    if (bench_cpu_count() >= 2)
        two_threads();
    printf("| The highest share of the roofline in any row | 100%% at most | %s | %.0f%% | %s |\n",
           headroom.worst_case.text, 100 / headroom.worst, bench_met(headroom.worst >= 1));
}

/* OpenBLAS picks its kernel as it loads, so this takes a process of its own. */
void bench_avx2(void)
{
    const char *const core = getenv("OPENBLAS_CORETYPE");
    if (!loraprof_isa_supported(LORAPROF_ISA_AVX2)) {
        puts("This CPU has no AVX2.");
    } else if (core && strcmp(core, "Haswell") == 0) {
        puts(HEADING);
        against_openblas("`forward` grid, AVX2 on both sides", FORWARD_GRID " --isa avx2", 1, 0);
        against_openblas("`layer` grid, AVX2 on both sides", LAYER_GRID " --isa avx2", 1, 0);
    } else {
        char program[] = "/proc/self/exe", section[] = "avx2";
        pid_t child;
        setenv("OPENBLAS_CORETYPE", "Haswell", true);
        if (posix_spawn(&child, program, NULL, NULL, (char *[]){program, section, NULL}, environ) ==
            0)
            waitpid(child, NULL, 0);
        else
            puts("Cannot start a process for OpenBLAS's Haswell kernel.");
        unsetenv("OPENBLAS_CORETYPE");
    }
}
