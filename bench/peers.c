#include <stdio.h>

#include "bench.h"

#define COLD_GRID "--workload layer --dim 2048,4096 --batch 1,8,64 --cache cold"

static void against_onednn(const char *work, const char *options)
{
    struct bench bench;
    struct ratios ours = {0}, blas = {0};
    bench_open(&bench, "%s --impl tuned,onednn --time 300ms --min-samples 20", options);
    for (size_t i = 0; i < bench_count(&bench); i++) {
        const struct case_result *const result = bench_measure_case(&bench, i);
        const struct variant_result *const peer = result_named(result, "onednn");
        if (peer->failed) {
            printf("| %s | not measured: %s | |\n", work, peer->error.message);
            bench_close(&bench);
            return;
        }
        ratios_add(&ours, 1 / peer->versus[VERSUS_OURS].speedup.value, result);
        ratios_add(&blas, peer->versus[VERSUS_BASELINE].speedup.value, result);
    }
    printf("| %s | %.2fx; worst %.2f (%s) | %.2fx |\n", work, ratios_mean(&ours), ours.worst,
           ours.worst_case.text, ratios_mean(&blas));
    bench_close(&bench);
}

void bench_peers(void)
{
    puts("| Work | Ours over oneDNN | oneDNN over OpenBLAS in f32 |\n|---|---|---|");
    against_onednn("`forward` grid", FORWARD_GRID);
    against_onednn("`layer` grid", LAYER_GRID);
    against_onednn("`layer`, cold", COLD_GRID);
    against_onednn("`layer`, cold, bf16", COLD_GRID " --dtype bf16");
}
