#include "workloads/providers/cuda/gpu_case.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "workloads/operands/adapter_mix.h"
#include "workloads/operands/ring.h"
#include "workloads/providers/cuda/gpu_module.h"
#include "workloads/verify/rounding.h"

/* bf16 rounds to 2^-8, and a result passes through it three times at most: x A', x W', and y. */
#define BF16_ERROR_LIMIT (3.0 / 256)

/* Some seconds' worth of multiplications. */
#define MOST_ROW_BY_ROW_WORK ((size_t)1 << 32)

static struct reference_shape shape_of(const struct cuda_problem *problem)
{
    const double typical = fmax(1, (double)problem->scale / 2);
    struct reference_shape shape = {problem->batch, problem->out, problem->in, problem->rank,
                                    .typical = typical};
    if (problem->workload == CUDA_MERGE)
        shape =
            (struct reference_shape){problem->out, problem->in, problem->rank, .typical = typical};
    /* In a sum of many rows, one wrong element would hide under bf16's wide limit. */
    const size_t depth = problem->workload == CUDA_LAYER ? problem->in : problem->rank;
    shape.by_row = problem->workload == CUDA_MIXED ||
                   (problem->type == CUDA_BF16 &&
                    size_multiply(shape.rows * shape.columns, depth) <= MOST_ROW_BY_ROW_WORK);
    return shape;
}

void gpu_case_lay_out(struct gpu_case *gpu, enum cuda_workload workload,
                      const struct problem *problem, struct arena *arena)
{
    const size_t in = problem->in, out = problem->out, rank = problem->rank;
    const size_t batch = workload == CUDA_MERGE ? 1 : problem->batch;
    struct adapter_mix mix = {.used = 1, .group_rows = {batch}};
    if (workload == CUDA_MIXED)
        adapter_mix_share_out(problem, &mix);
    const size_t adapters = mix.used;
    gpu->seed = problem->seed;
    gpu->group_rows = arena_take(arena, adapters, sizeof(size_t));
    for (size_t i = 0; gpu->group_rows && i < adapters; i++)
        gpu->group_rows[i] = mix.group_rows[i];
    gpu->x = arena_take(arena, batch * in, sizeof(float));
    gpu->a = arena_take(arena, adapters * rank * in, sizeof(float));
    gpu->b = arena_take(arena, adapters * out * rank, sizeof(float));
    if (workload == CUDA_LAYER) {
        gpu->w = arena_take(arena, out * in, sizeof(float));
        gpu->merged = arena_take(arena, out * in, sizeof(float));
    }
    gpu->problem = (struct cuda_problem){
        .workload = workload,
        .type = problem->dtype == DTYPE_BF16 ? CUDA_BF16 : CUDA_F32,
        .in = in,
        .out = out,
        .rank = rank,
        .batch = batch,
        .adapters = adapters,
        .group_rows = gpu->group_rows,
        .scale = problem_scale(problem),
        .cold = problem->cache == CACHE_COLD,
        .graph = problem->launch == LAUNCH_GRAPH,
        .x = gpu->x,
        .a = gpu->a,
        .b = gpu->b,
        .w = gpu->w,
        .merged = gpu->merged,
    };

    const struct reference_shape shape = shape_of(&gpu->problem);
    gpu->output = arena_take(arena, shape.rows * shape.columns, sizeof(float));
    reference_lay_out(&gpu->adapted, arena, shape);
    if (workload == CUDA_LAYER)
        reference_lay_out(&gpu->base, arena, shape);
}

/* Values that the card's type holds exactly, so that the reference sees what the kernels see. */
static void fill(const struct gpu_case *gpu, struct random *random, float *values, size_t count,
                 float limit)
{
    random_fill(random, values, count, limit);
    if (gpu->problem.type == CUDA_BF16)
        rounding_round_to_bf16(values, count, values);
}

/* What a call adds to. The same every time, so that it can be made again for each variant. */
static struct loraprof_matrix fill_output(struct gpu_case *gpu)
{
    const struct reference_shape *const shape = &gpu->adapted.shape;
    fill(gpu, &(struct random){~gpu->seed}, gpu->output, shape->rows * shape->columns, 1);
    return row_major(gpu->output, shape->columns);
}

static struct reference_adapter adapter_at(const struct gpu_case *gpu, size_t index)
{
    const struct cuda_problem *const problem = &gpu->problem;
    return (struct reference_adapter){
        row_major(problem->a + index * problem->rank * problem->in, problem->in),
        row_major(problem->b + index * problem->out * problem->rank, problem->rank),
        (double)problem->scale};
}

static void expect(struct gpu_case *gpu)
{
    const struct cuda_problem *const problem = &gpu->problem;
    const struct loraprof_matrix x = row_major(gpu->x, problem->in);
    const struct reference_adapter first = adapter_at(gpu, 0);
    if (problem->workload == CUDA_LAYER) {
        reference_add_product(&gpu->base, x, row_major(gpu->w, problem->in), problem->in, 1);
        reference_copy(&gpu->adapted, &gpu->base);
    } else {
        reference_add_matrix(&gpu->adapted, fill_output(gpu));
    }

    if (problem->workload == CUDA_MERGE) {
        reference_add_product(&gpu->adapted, first.b, transposed(first.a), problem->rank,
                              first.scale);
    } else if (problem->workload == CUDA_MIXED) {
        for (size_t index = 0, row = 0; index < problem->adapters; index++) {
            const struct reference_adapter adapter = adapter_at(gpu, index);
            for (size_t i = 0; i < problem->group_rows[index]; i++)
                reference_add_adapter_to_row(&gpu->adapted, row++, x, &adapter);
        }
    } else {
        reference_add_adapter(&gpu->adapted, x, &first);
    }
}

bool gpu_case_open(struct gpu_case *gpu, struct error *error)
{
    const struct cuda_problem *const problem = &gpu->problem;
    const size_t in = problem->in, out = problem->out, ranks = problem->adapters * problem->rank;
    gpu->module = gpu_module_load(error);
    if (!gpu->module)
        return false;
    struct random random = {gpu->seed};
    fill(gpu, &random, gpu->x, problem->batch * in, 1);
    fill(gpu, &random, gpu->a, ranks * in, problem->workload == CUDA_MERGE ? 1 : weight_limit(in));
    fill(gpu, &random, gpu->b, ranks * out, weight_limit(problem->rank));
    if (problem->workload == CUDA_LAYER)
        fill(gpu, &random, gpu->w, out * in, weight_limit(in));
    gpu->session = gpu->module->open(problem, error);
    if (gpu->session)
        expect(gpu);
    return gpu->session;
}

void gpu_case_close(struct gpu_case *gpu)
{
    if (gpu->session)
        gpu->module->close(gpu->session);
}

/* The card makes the merged weights, and the check of the layer that uses them covers that too. */
static bool merge_weights(struct gpu_case *gpu, struct error *error)
{
    struct cuda_problem merge = gpu->problem;
    merge.workload = CUDA_MERGE;
    merge.cold = false;
    struct cuda_session *const session = gpu->module->open(&merge, error);
    if (!session)
        return false;
    memcpy(gpu->merged, gpu->w, merge.out * merge.in * sizeof(float));
    struct cuda_kernel kernel;
    struct cuda_variant *const variant =
        gpu->module->prepare(session, CUDA_TUNED, &(struct cuda_knobs){0}, &kernel, error);
    const bool done = variant && gpu->module->run(variant, gpu->merged, error);
    gpu->module->close(session);
    return done;
}

bool gpu_case_verify(struct gpu_case *gpu, struct gpu_variant *variant,
                     const struct cuda_knobs *knobs, struct mismatch *mismatch, struct error *error)
{
    const struct reference_shape *const shape = &gpu->adapted.shape;
    if (!variant->handle && (variant->method != CUDA_MERGED || merge_weights(gpu, error)))
        variant->handle =
            gpu->module->prepare(gpu->session, variant->method, knobs, &variant->kernel, error);
    if (gpu->problem.workload == CUDA_LAYER)
        reference_poison(gpu->output, shape->rows * shape->columns);
    else
        fill_output(gpu);
    if (!variant->handle || !gpu->module->run(variant->handle, gpu->output, error))
        return false;
    *mismatch = reference_compare(cuda_method_is_bare(variant->method) ? &gpu->base : &gpu->adapted,
                                  gpu->problem.workload == CUDA_MERGE ? "W" : "y",
                                  row_major(gpu->output, shape->columns));
    return true;
}

double gpu_case_error_limit(const struct gpu_case *gpu)
{
    return gpu->problem.type == CUDA_BF16 ? BF16_ERROR_LIMIT : ERROR_LIMIT;
}
