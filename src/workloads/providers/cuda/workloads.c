/* The workloads of --device cuda. */
#include <math.h>

#include "base/sizes.h"
#include "base/text.h"
#include "workloads/catalog.h"
#include "workloads/providers/cuda/gpu_case.h"
#include "workloads/providers/providers.h"

const struct provider cublas_provider = {"cublas", "cuBLAS", .is_blas = true};

struct gpu {
    const struct setup *setup;
    struct gpu_case gpu_case;
    struct gpu_case lone_adapter, merge; /* for a layer's probes */
    struct gpu_variant variants[MAX_VARIANTS];
};

static bool has_probe(const struct setup *setup, enum row_role role)
{
    const struct provider_use *const ours = setup_use(setup, &our_provider);
    return ours && ours->roles & 1u << role;
}

static void lay_out(struct gpu *gpu, enum cuda_workload workload, const struct setup *setup,
                    struct arena *arena)
{
    gpu->setup = setup;
    gpu_case_lay_out(&gpu->gpu_case, workload, setup->problem, arena);
    if (has_probe(setup, RUNS_ADAPTER))
        gpu_case_lay_out(&gpu->lone_adapter, CUDA_FORWARD, setup->problem, arena);
    if (has_probe(setup, RUNS_MERGE))
        gpu_case_lay_out(&gpu->merge, CUDA_MERGE, setup->problem, arena);
}

static bool prepare(void *operands, struct error *error)
{
    struct gpu *const gpu = operands;
    return gpu_case_open(&gpu->gpu_case, error) &&
           (!has_probe(gpu->setup, RUNS_ADAPTER) || gpu_case_open(&gpu->lone_adapter, error)) &&
           (!has_probe(gpu->setup, RUNS_MERGE) || gpu_case_open(&gpu->merge, error));
}

static void release(void *operands)
{
    struct gpu *const gpu = operands;
    gpu_case_close(&gpu->gpu_case);
    gpu_case_close(&gpu->lone_adapter);
    gpu_case_close(&gpu->merge);
}

static size_t index_of(const struct gpu *gpu, const struct variant *variant)
{
    return (size_t)(variant - gpu->setup->variants);
}

static bool verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    struct gpu *const gpu = operands;
    const enum row_role role = variant->implementation->role;
    struct gpu_variant *const own = &gpu->variants[index_of(gpu, variant)];
    own->method = (enum cuda_method)variant->implementation->cuda_method;
    own->gpu_case = role == RUNS_MERGE     ? &gpu->merge
                    : role == RUNS_ADAPTER ? &gpu->lone_adapter
                                           : &gpu->gpu_case;
    struct cuda_knobs knobs =
        own->gpu_case == &gpu->gpu_case ? variant->gpu_knobs : (struct cuda_knobs){0};
    knobs.no_clusters = role == RUNS_UNFUSED && own->method == CUDA_TUNED;
    return gpu_case_verify(own->gpu_case, own, &knobs, mismatch, error);
}

static void count_work(const struct cuda_problem *problem, enum cuda_method method,
                       struct variant_facts *facts)
{
    const double in = (double)problem->in, out = (double)problem->out;
    const double rank = (double)problem->rank, batch = (double)problem->batch;
    const double element = (double)cuda_type_bytes(problem->type);
    const bool adapted = !cuda_method_is_bare(method) && method != CUDA_MERGED;
    const bool adds_to_y = problem->workload == CUDA_FORWARD || problem->workload == CUDA_MIXED;
    const double adapter = adapted ? rank * (in + out) : 0, dense = adds_to_y ? 0 : in * out;

    facts->parameters = (double)problem->adapters * adapter;
    facts->weight_bytes = element * (dense + facts->parameters);
    if (problem->workload == CUDA_MERGE) {
        facts->flops = 2 * dense * rank;
        facts->read_bytes = facts->weight_bytes;
        facts->written_bytes = element * dense;
        return;
    }
    facts->flops = 2 * batch * (dense + adapter);
    facts->activation_bytes = element * batch * (in + out);
    facts->written_bytes = element * batch * out;
    facts->read_bytes = facts->weight_bytes + element * batch * (adds_to_y ? in + out : in);
}

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct gpu *const gpu = operands;
    const struct gpu_variant *const own = &gpu->variants[index_of(gpu, variant)];
    count_work(&own->gpu_case->problem, own->method, facts);
    text_copy(facts->kernel, sizeof facts->kernel, own->kernel.name);
    if (!isnan(own->kernel.occupancy))
        text_append(facts->kernel, sizeof facts->kernel, " occ%.0f%%", 100 * own->kernel.occupancy);
    facts->pack_ns = own->kernel.pack_ns;
    facts->error_limit = gpu_case_error_limit(&gpu->gpu_case);
    /* A single launch is timed alone whatever the events cost, so it claims a perfect timer. */
    facts->timer_ns = gpu->gpu_case.problem.graph ? own->kernel.timer_ns : 1;
}

static bool time_burst(void *operands, const struct variant *variant, const struct burst *burst,
                       double *sample_ns, struct error *error)
{
    const struct gpu *const gpu = operands;
    /* The engine goes by the CPU's cache, and may see no use in warming what the card's holds. */
    const struct cuda_burst on_card = {size_max(burst->untimed_calls, 1), burst->calls_per_sample,
                                       burst->samples};
    return gpu->gpu_case.module->time(gpu->variants[index_of(gpu, variant)].handle, &on_card,
                                      sample_ns, error);
}

#define GPU_WORKLOAD(id, kind, varying, description, ...)                                          \
    static void lay_out_##id(void *operands, const struct setup *setup, struct arena *arena)       \
    {                                                                                              \
        lay_out(operands, kind, setup, arena);                                                     \
    }                                                                                              \
    static const struct implementation id##_rows[] = {__VA_ARGS__};                                \
    const struct workload gpu_##id##_workload = {                                                  \
        .name = #id,                                                                               \
        .summary = (description),                                                                  \
        .device = DEVICE_CUDA,                                                                     \
        .varies = (varying),                                                                       \
        .dtypes = 1 << DTYPE_F32 | 1 << DTYPE_BF16,                                                \
        .implementations = id##_rows,                                                              \
        .implementation_count = COUNT_OF(id##_rows),                                               \
        .operands_bytes = sizeof(struct gpu),                                                      \
        .lay_out = lay_out_##id,                                                                   \
        .prepare = prepare,                                                                        \
        .verify = verify,                                                                          \
        .describe = describe,                                                                      \
        .time_burst = time_burst,                                                                  \
        .release = release,                                                                        \
    }

GPU_WORKLOAD(
    forward, CUDA_FORWARD, VARIES_SHAPE | VARIES_BATCH, "the adapter alone: y += s (x A^T) B^T",
    {"cublas", "cuBLAS, two matmuls", &cublas_provider, .cuda_method = CUDA_CUBLAS},
    {"tuned", "loraprof, best kernels", &our_provider, .alias = "fused", .cuda_method = CUDA_TUNED},
    {"separate", "loraprof, two launches", &our_provider, RUNS_UNFUSED, .cuda_method = CUDA_TUNED});

GPU_WORKLOAD(layer, CUDA_LAYER, VARIES_SHAPE | VARIES_BATCH,
             "a linear layer with its adapter: y = x W^T + s (x A^T) B^T",
             {"cublas", "cuBLAS + adapter", &cublas_provider, .cuda_method = CUDA_CUBLAS},
             {"dense", "cuBLAS, no adapter", &cublas_provider, RUNS_BASE,
              .cuda_method = CUDA_DENSE},
             {"base", "loraprof, no adapter", &our_provider, RUNS_BASE, .cuda_method = CUDA_BASE},
             {"separate", "loraprof + adapter, 2 passes", &our_provider, RUNS_UNFUSED,
              .cuda_method = CUDA_SEPARATE},
             {"fused", "loraprof + adapter, 1 pass", &our_provider, .alias = "tuned",
              .cuda_method = CUDA_TUNED},
             {"merged", "loraprof, adapter merged in", &our_provider, RUNS_MERGED,
              .cuda_method = CUDA_MERGED},
             {"adapter", "loraprof, adapter alone", &our_provider, RUNS_ADAPTER, IMPL_PROBE,
              .cuda_method = CUDA_TUNED},
             {"merge", "one merge", &our_provider, RUNS_MERGE, IMPL_PROBE,
              .cuda_method = CUDA_TUNED});

GPU_WORKLOAD(mixed, CUDA_MIXED, VARIES_SHAPE | VARIES_BATCH | VARIES_ADAPTERS,
             "forward, with each row using one of several adapters",
             {"cublas", "cuBLAS, adapter by adapter", &cublas_provider, .cuda_method = CUDA_CUBLAS},
             {"batched", "cuBLAS, batched", &cublas_provider, .cuda_method = CUDA_BATCHED},
             {"tuned", "loraprof, all at once", &our_provider, .cuda_method = CUDA_TUNED});

GPU_WORKLOAD(merge, CUDA_MERGE, VARIES_SHAPE, "folding the adapter into the weights: W += s B A",
             {"cublas", "cuBLAS, one matmul", &cublas_provider, .cuda_method = CUDA_CUBLAS},
             {"tuned", "loraprof's kernel", &our_provider, .cuda_method = CUDA_TUNED});
