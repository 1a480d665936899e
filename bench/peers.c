#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "bench.h"

static void against_plugin(const char *work, const char *options, const char *plugin)
{
    struct bench bench;
    struct ratios ours = {0}, blas = {0};
    bench_open(&bench, "%s --impl tuned --plugin %s --time 300ms --min-samples 20", options,
               plugin);
    for (size_t i = 0; i < bench_count(&bench); i++) {
        const struct case_result *const result = bench_measure_case(&bench, i);
        const struct variant_result *const peer = &result->variants[2];
        ratios_add(&ours, 1 / peer->versus[VERSUS_OURS].speedup.value, result);
        ratios_add(&blas, 1 / peer->versus[VERSUS_BASELINE].speedup.value, result);
    }
    printf("| %s | %.2fx; worst %.2f (%s) | %.2fx |\n", work, ratios_mean(&ours), ours.worst,
           ours.worst_case.text, ratios_mean(&blas));
    bench_close(&bench);
}

/* The plugin is built beside this program, where oneDNN is installed. */
void bench_peers(void)
{
    struct path program = {""};
    char *const slash = readlink("/proc/self/exe", program.text, sizeof program.text - 1) > 0
                            ? strrchr(program.text, '/')
                            : NULL;
    if (slash)
        *slash = '\0';
    if (!slash || chdir(program.text) != 0 || access("onednn.so", R_OK) != 0) {
        puts("oneDNN was not found: install libdnnl-dev, and remove the build folder.");
        return;
    }
    puts("| Work | Ours over oneDNN's sgemm | OpenBLAS over it |\n|---|---|---|");
    against_plugin("`forward` grid", FORWARD_GRID, "onednn.so");
    against_plugin("`layer` grid, `fused`", LAYER_GRID, "onednn.so");
}
