/* Our layer against ggml's and oneDNN's, each paired with ours in one case. */
#include <stdio.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "bench.h"
#include "workloads/providers/providers.h"

#define HEADING                                                                                    \
    "| Work | Target | Measured | By batch | Share of the roofline | |\n|---|---|---|---|---|---|"

enum { BATCHES = 5 }; /* in MODEL_GRID, where they vary fastest */

struct target {
    double mean, floor;
};

/* Returns false if the peer cannot run. */
static bool against(const char *peer, const char *work, const char *options, struct target target)
{
    struct bench bench;
    struct ratios all = {0}, by_batch[BATCHES] = {{0}}, shares = {0};
    bench_open(&bench, MODEL_GRID " %s --impl fused --baseline %s --time 250ms --min-samples 16",
               options, peer);
    for (size_t i = 0; i < bench_count(&bench); i++) {
        const struct case_result *const result = bench_measure_case(&bench, i);
        if (result->variants[0].failed) {
            printf("| %s | | not measured: %s | | | |\n", work, result->variants[0].error.message);
            bench_close(&bench);
            return false;
        }
        const struct variant_result *const ours = result_named(result, "fused");
        ratios_add(&all, ours->versus[VERSUS_BASELINE].speedup.value, result);
        ratios_add(&by_batch[i % BATCHES], ours->versus[VERSUS_BASELINE].speedup.value, result);
        if (!isnan(ours->roof.share))
            ratios_add(&shares, ours->roof.share, result);
    }
    printf("| %s | %.1fx; none under %.2f | %.2fx; worst %.2f (%s) |", work, target.mean,
           target.floor, ratios_mean(&all), all.worst, all.worst_case.text);
    for (size_t i = 0; i < BATCHES; i++)
        printf("%s %.2f", i ? "," : "", ratios_mean(&by_batch[i]));
    printf(" | %.0f%% | %s |\n", 100 * ratios_mean(&shares),
           bench_met(ratios_mean(&all) >= target.mean && all.worst >= target.floor));
    bench_close(&bench);
    return true;
}

/* The adapter is in f16, as llama.cpp's usually are. */
void bench_ggml(void)
{
    const char *const folder = getenv("LORAPROF_BENCH_GGML");
    bool runs = true;
    puts(HEADING);
    for (size_t i = 0; runs && i < DTYPE_CHOICE_COUNT; i++) {
        const size_t choice = dtypes_by_size[i];
        char options[400];
        snprintf(options, sizeof options, "--cache cold --adapter-dtype f16 --dtype %s %s%s",
                 dtype_names[choice], folder ? "--ggml=" : "", folder ? folder : "");
        if (!dtype_choice_is_mix(choice) && provider_has_dtype(&ggml_provider, (enum dtype)choice))
            runs = against("ggml", dtype_names[choice], options, (struct target){1.5, 1.05});
    }
}

void bench_onednn(void)
{
    static const char *const grids[][2] = {{"f32, cold", "--cache cold"},
                                           {"f32, warm", ""},
                                           {"bf16, cold", "--dtype bf16 --cache cold"},
                                           {"bf16, warm", "--dtype bf16"}};
    bool runs = true;
    puts(HEADING);
    for (size_t i = 0; runs && i < COUNT_OF(grids); i++)
        runs = against("onednn", grids[i][0], grids[i][1], (struct target){1.2, 0.95});
}
