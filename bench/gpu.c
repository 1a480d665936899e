#include <stdio.h>

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "bench.h"
#include "workloads/providers/cuda/gpu_module.h"

#define ON_GPU "--device cuda --dim 4096 --time 100ms "

#define FORWARD_TARGET 1.5
#define PER_ADAPTER_TARGET 3.0
#define BATCHED_TARGET 1.0

static void print_card(void)
{
    struct cuda_device card;
    struct cuda_ceilings ceilings;
    struct error error;
    const struct cuda_module *const module = gpu_module_load(&error);
    if (!module || !module->describe(&card, &error) || !module->measure_ceilings(&ceilings, &error))
        bench_fail(error.message);
    printf("%s, sm_%u, %u SMs, %s of L2, %s free, cuBLAS %s\n", card.name, card.capability,
           card.multiprocessors, units_bytes((double)card.l2_bytes).text,
           units_bytes((double)card.free_bytes).text, card.cublas_version);
    printf(
        "Reads: %.2f TB/s from memory, %.2f from L2. cuBLAS: %.0f TFLOP/s in f32, %.0f in bf16\n",
        ceilings.memory_bytes_per_s / 1e12, ceilings.l2_bytes_per_s / 1e12,
        ceilings.flops_per_s[CUDA_F32] / 1e12, ceilings.flops_per_s[CUDA_BF16] / 1e12);
}

static void print_range(const double *ns)
{
    printf(" %.1f to %.1f |", ns[0] / NS_PER_US, ns[1] / NS_PER_US);
}

/* One row: `tuned` against the baseline that the options name, over all their cases. */
static void print_speedup(const char *label, const char *options, const char *dtype, double target)
{
    struct bench bench;
    struct ratios speedups = {0};
    double range_ns[2][2] = {{INFINITY, 0}, {INFINITY, 0}};
    bench_open(&bench, ON_GPU "--impl tuned --dtype %s %s", dtype, options);
    for (size_t i = 0; i < bench_count(&bench); i++) {
        const struct case_result *const result = bench_measure_case(&bench, i);
        ratios_add(&speedups, bench_speedup(result).value, result);
        for (size_t row = 0; row < 2; row++) {
            range_ns[row][0] = fmin(range_ns[row][0], result->variants[row].ns.median);
            range_ns[row][1] = fmax(range_ns[row][1], result->variants[row].ns.median);
        }
    }
    printf("| %s | %s |", label, dtype);
    print_range(range_ns[0]);
    print_range(range_ns[1]);
    printf(" %.2f | %.2f | %.1f: %s |\n", ratios_mean(&speedups), speedups.worst, target,
           bench_met(ratios_mean(&speedups) >= target));
    bench_close(&bench);
}

static void print_speedups(const char *title, const char *cases, double target)
{
    static const char *const modes[][2] = {{"graph, warm", "--launch graph"},
                                           {"graph, cold", "--launch graph --cache cold"},
                                           {"single, warm", "--launch single"}};
    printf("\n%s: `%s`\n\n", title, cases);
    puts("| Launch, cache | Type | cuBLAS, us | Ours, us | Speedup | Worst | Target |\n"
         "|---|---|---|---|---|---|---|");
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
        char options[256];
        text_format(options, sizeof options, "%s %s", cases, modes[mode][1]);
        print_speedup(modes[mode][0], options, "f32", target);
        print_speedup(modes[mode][0], options, "bf16", target);
    }
}

static void print_times(const char *cases)
{
    struct bench bench;
    bench_open(&bench, ON_GPU "--dtype f32,bf16 --launch graph --cache cold %s", cases);
    const struct case_spec first = bench_spec(&bench, 0);
    printf("\nMedians in us, graph, cold: `%s`\n\n| Type | Rank | Batch |", cases);
    for (size_t row = 0; row < first.variant_count; row++)
        printf(" %s |", first.variants[row].name);
    printf("\n|---|---|---|");
    for (size_t row = 0; row < first.variant_count; row++)
        printf("---|");
    for (size_t i = 0; i < bench_count(&bench); i++) {
        const struct case_result *const result = bench_measure_case(&bench, i);
        printf("\n| %s | %zu | %zu |", dtype_name(result->problem.dtype), result->problem.rank,
               result->problem.batch);
        for (size_t row = 0; row < first.variant_count; row++)
            printf(" %.1f |", result->variants[row].ns.median / NS_PER_US);
    }
    puts("");
    bench_close(&bench);
}

#define MIXED "--workload mixed --adapters 32 --rank 16,64 --batch 32,256"

void bench_gpu(void)
{
    print_card();
    print_speedups("Against two cuBLAS calls", "--workload forward --rank 8..64 --batch 1..64",
                   FORWARD_TARGET);
    print_speedups("Against cuBLAS calls for each adapter", MIXED, PER_ADAPTER_TARGET);
    print_speedups("Against batched cuBLAS", MIXED " --baseline batched", BATCHED_TARGET);
    print_times("--workload forward --rank 16,64 --batch 1,64,1024");
    print_times(MIXED);
    print_times("--workload layer --batch 1,16,64,512");
    print_times("--workload merge --rank 16,64");
}
