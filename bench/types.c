/* What each number type reaches of the memory's bandwidth, and what an adapter adds to a layer. */
#include <stdio.h>

#include "bench.h"

#define BATCH_1 "--dim 2048,2048x512,8192x2048,1536x8960 --cache cold"

static void cold_bandwidth(enum dtype dtype)
{
    struct bench bench;
    struct ratios shares = {0}, rates = {0};
    bench_open(&bench, BATCH_1 " --dtype %s --impl fused --baseline fused --time 500ms",
               dtype_name(dtype));
    for (size_t i = 0; i < bench_count(&bench); i++) {
        const struct case_result *const result = bench_measure_case(&bench, i);
        const struct variant_result *const row = &result->variants[0];
        ratios_add(&rates, row->gbps, result);
        if (!isnan(row->roof.peak_gbps))
            ratios_add(&shares, row->gbps / row->roof.peak_gbps, result);
    }
    printf(
        "| Batch 1, cold, %s | 80%% of the bandwidth | %.0f%%, at %.1f GB/s; worst %.0f%% | %s |\n",
        dtype_name(dtype), 100 * ratios_mean(&shares), ratios_mean(&rates), 100 * shares.worst,
        bench_met(ratios_mean(&shares) >= 0.8));
    bench_close(&bench);
}

static double overhead_of(struct bench *bench, size_t index)
{
    struct case_spec spec = bench_spec(bench, index);
    spec.rules.min_ns = spec.rules.max_ns;
    return result_named(bench_measure(bench, &spec), "fused")->overhead.value;
}

/* A case has one type of adapter, so each overhead is against its own case's `base`. */
static void narrow_adapter(const char *type)
{
    struct bench bench;
    struct ratios savings = {0};
    bench_open(&bench,
               BATCH_1
               " --dtype q4_k --adapter-dtype f32,%s --impl fused --baseline base --time 1s",
               type);
    const size_t shapes = bench_count(&bench) / 2;
    for (size_t i = 0; i < shapes; i++) {
        const double wide = overhead_of(&bench, i), narrow = overhead_of(&bench, shapes + i);
        ratios_add(&savings, wide / narrow, bench.last);
    }
    printf("| The overhead of an adapter in %s over one in f32, on q4_k at batch 1, cold | 0.65 at "
           "most | %.2f; worst %.2f | %s |\n",
           type, 1 / ratios_mean(&savings), 1 / savings.worst,
           bench_met(1 / ratios_mean(&savings) <= 0.65));
    bench_close(&bench);
}

static bool is_slower(const struct case_result *result)
{
    return bench_speedup(result).high < 1;
}

/* One in 40 equal pairs looks slower by chance, so a case counts if it does so twice. */
static void fused_against_separate(void)
{
    struct bench bench;
    struct ratios speedups = {0};
    size_t slower = 0;
    bench_open(&bench, MODEL_GRID " --dtype f32,bf16,q4_k --cache warm,cold --impl fused "
                                  "--baseline separate --time 300ms --min-samples 16");
    for (size_t i = 0; i < bench_count(&bench); i++) {
        const struct case_result *const result = bench_measure_case(&bench, i);
        ratios_add(&speedups, bench_speedup(result).value, result);
        slower += is_slower(result) && is_slower(bench_measure_case(&bench, i));
    }
    printf("| `fused` over `separate` | Never surely slower | %.3fx; worst %.2f (%s); surely "
           "slower in %zu of %zu | %s |\n",
           ratios_mean(&speedups), speedups.worst, speedups.worst_case.text, slower, speedups.count,
           bench_met(slower == 0));
    bench_close(&bench);
}

void bench_types(void)
{
    puts("| Work | Target | Measured | |\n|---|---|---|---|");
    for (size_t i = 0; i < DTYPE_CHOICE_COUNT; i++)
        if (!dtype_choice_is_mix(dtypes_by_size[i]))
            cold_bandwidth(dtypes_by_size[i]);
    narrow_adapter("f16");
    narrow_adapter("bf16");
    fused_against_separate();
}
