#include <stdio.h>

#include "bench.h"

static void against_openblas(const char *options)
{
    struct bench bench;
    struct ratios speedups = {0};
    bench_open(&bench, "%s --impl tuned", options);
    for (size_t i = 0; i < bench_count(&bench); i++) {
        const struct case_result *const result = bench_measure_case(&bench, i);
        ratios_add(&speedups, result->variants[1].versus[VERSUS_BASELINE].speedup.value, result);
    }
    printf("| %s | %.2f | %.2f (%s) |\n", options, ratios_mean(&speedups), speedups.worst,
           speedups.worst_case.text);
    bench_close(&bench);
}

void bench_kernels(void)
{
    puts("| Work | Mean | Worst |\n|---|---|---|");
    against_openblas("--workload forward --dim 768,4096 --rank 1,2,8,16,64 --batch 1,8,64");
    against_openblas("--workload layer --dim 768,2048,4096 --batch 1,8,16,32,64");
    against_openblas("--workload merge --dim 768,4096 --rank 1,16,64");
}
