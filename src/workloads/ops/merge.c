/*
 * Merging an adapter into W. Timed merges keep adding to W, until each is lost in rounding: long
 * before overflow.
 */
#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/ops/work.h"
#include "workloads/providers/openblas/weights.h"
#include "workloads/providers/ours/packed.h"
#include "workloads/providers/ours/runner.h"
#include "workloads/verify/row_check.h"

struct merge {
    const struct setup *setup;
    struct ring w, b;
    struct ring magnitudes; /* empty but for DoRA */
    struct blas_weights a;  /* as Aᵀ, in the product B (Aᵀ)ᵀ */
    struct packed weights, adapter;
    struct kernel_runner runner;
    struct reference merged;
    struct row_check rows;
};

struct call {
    struct loraprof_weights weights;
    struct loraprof_adapter adapter;
    const float *magnitudes;
};

static void lay_out(void *operands, const struct setup *setup, struct arena *arena)
{
    struct merge *const merge = operands;
    const struct problem *const problem = setup->problem;
    const size_t dense_bytes = problem->in * problem->out * sizeof(float);
    const size_t adapter_bytes = problem_parameters(problem) * sizeof(float);
    merge->setup = setup;

    const size_t copies = setup_use(merge->setup, &openblas_provider)
                              ? ring_copies(setup, dense_bytes + adapter_bytes)
                              : 1;
    const struct blas_product product = {problem->out, problem->in, problem->rank,
                                         problem_scale(problem), .accumulate = true};
    ring_lay_out(&merge->w, arena, dense_bytes, copies);
    ring_lay_out(&merge->b, arena, problem->out * problem->rank * sizeof(float), copies);
    blas_weights_lay_out(&merge->a, arena, product, 1, copies);
    if (setup_use(merge->setup, &our_provider)) {
        weights_lay_out(&merge->weights, setup, arena);
        adapters_lay_out(&merge->adapter, problem, ADAPTER_F32, arena, 1,
                         ring_copies(setup, merge->weights.ring.bytes + adapter_bytes));
        runner_lay_out(&merge->runner, setup, arena, 0, true);
    }
    const struct reference_shape shape = {problem->out, problem->in, problem->rank, .typical = 0.5};
    reference_lay_out(&merge->merged, arena, shape);
    row_check_lay_out(&merge->rows, problem, arena);
}

static void lay_out_dora(void *operands, const struct setup *setup, struct arena *arena)
{
    struct merge *const merge = operands;
    lay_out(merge, setup, arena);
    ring_lay_out_floats(&merge->magnitudes, arena, setup->problem->out);
}

static struct loraprof_matrix fill_w(struct merge *merge)
{
    ring_fill(&merge->w, setup_input_seed(merge->setup, OPERAND_W), 1);
    return row_major(ring_first(&merge->w), merge->setup->problem->in);
}

static struct reference_adapter plain_adapter(const struct merge *merge)
{
    const struct problem *const problem = merge->setup->problem;
    return (struct reference_adapter){transposed(blas_weights_matrix(&merge->a, 0)),
                                      row_major(ring_first(&merge->b), problem->rank),
                                      (double)problem_scale(problem)};
}

static void call_openblas(void *operands, const struct variant *variant)
{
    (void)variant;
    struct merge *const merge = operands;
    const struct setup *const setup = merge->setup;
    float *const w = ring_next(&merge->w);
    blas_weights_multiply(&merge->a, setup->platform, ring_next(&merge->b), w);
    if (merge->magnitudes.bytes)
        blas_normalise_rows(setup->platform->blas, setup->problem->out, setup->problem->in,
                            ring_first(&merge->magnitudes), w);
}

static bool prepare(void *operands, struct error *error)
{
    (void)error;
    struct merge *const merge = operands;
    const struct problem *const problem = merge->setup->problem;
    ring_fill(&merge->b, problem_seed(problem, OPERAND_B), 1);
    ring_fill(&merge->magnitudes, problem_seed(problem, OPERAND_OTHER), sqrtf((float)problem->in));
    blas_weights_fill(&merge->a, problem_seed(problem, OPERAND_A));
    if (setup_use(merge->setup, &openblas_provider)) {
        blas_weights_shortlist(&merge->a, merge->setup->platform, &merge->b, &merge->w);
        blas_weights_choose(&merge->a,
                            (struct row_call){call_openblas, merge, merge->setup->platform->clock});
    }
    const struct reference_adapter adapter = plain_adapter(merge);
    if (setup_use(merge->setup, &our_provider))
        adapters_pack(&merge->adapter, merge->setup, 0, adapter.a, adapter.b);
    return true;
}

static void draw_inputs(void *operands)
{
    struct merge *const merge = operands;
    const struct reference_adapter adapter = plain_adapter(merge);
    reference_clear(&merge->merged);
    reference_add_matrix(&merge->merged, fill_w(merge));
    reference_add_product(&merge->merged, adapter.b, transposed(adapter.a),
                          merge->setup->problem->rank, adapter.scale);
}

static struct mismatch compare_unrounded(const struct merge *merge)
{
    return reference_compare(&merge->merged, "W",
                             row_major(ring_first(&merge->w), merge->setup->problem->in));
}

static bool verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    (void)error;
    struct merge *const merge = operands;
    const struct problem *const problem = merge->setup->problem;
    const struct reference_adapter adapter = plain_adapter(merge);
    const struct loraprof_matrix w = fill_w(merge);
    const float *const magnitudes = ring_first(&merge->magnitudes);
    struct row_source source = {.plain = w.data};
    if (variant_is_ours(variant)) {
        weights_pack(&merge->weights, merge->setup, w);
        source.packed = weights_at(problem, ring_first(&merge->weights.ring));
    }
    const bool is_linear = !magnitudes && source.packed.dtype == LORAPROF_F32;
    if (!is_linear)
        row_check_expect(&merge->rows, &source, &adapter, magnitudes);
    variant->implementation->call(merge, variant);
    if (source.packed.packed)
        loraprof_weights_unpack(&source.packed, 0, problem->out, ring_first(&merge->w));
    *mismatch = is_linear ? compare_unrounded(merge) : row_check_compare(&merge->rows, &source);
    return true;
}

void merge_count_work(const struct problem *problem, bool is_dora, struct variant_facts *facts)
{
    const double base = (double)(problem->in * problem->out);
    facts->parameters = (double)(problem_parameters(problem) + (is_dora ? problem->out : 0));
    facts->flops = base * (2 * (double)problem->rank + (is_dora ? 3 : 0));
    facts->written_bytes = base * dtype_bytes(facts->dtype);
    facts->read_bytes = facts->written_bytes + facts->parameters * sizeof(float);
}

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct merge *const merge = operands;
    if (variant_is_ours(variant)) {
        describe_our_kernel(variant, facts);
        packed_describe(&merge->weights, facts);
        packed_describe(&merge->adapter, facts);
    } else {
        facts->dtype = DTYPE_F32;
        blas_weights_describe(&merge->a, facts);
        facts->weight_bytes += (double)(merge->w.bytes + merge->b.bytes);
    }
    if (facts->dtype != DTYPE_F32 && merge->magnitudes.bytes == 0)
        facts->rounding_error = compare_unrounded(merge).rel_error;
    merge_count_work(merge->setup->problem, merge->magnitudes.bytes > 0, facts);
}

static void run_merge(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    if (call->magnitudes)
        loraprof_dora_merge(context, &call->weights, &call->adapter, call->magnitudes);
    else
        loraprof_merge(context, &call->weights, &call->adapter);
}

static void call_tuned(void *operands, const struct variant *variant)
{
    struct merge *const merge = operands;
    const struct problem *const problem = merge->setup->problem;
    const struct call call = {weights_at(problem, ring_next(&merge->weights.ring)),
                              adapter_at(problem, ring_next(&merge->adapter.ring)),
                              ring_first(&merge->magnitudes)};
    runner_run(&merge->runner, &variant->settings, run_merge, &call);
}

static const struct implementation implementations[] = {
    {"openblas", "OpenBLAS", &openblas_provider, .call = call_openblas},
    ROW_TUNED(.call = call_tuned),
    ROWS_BY_ISA(.call = call_tuned),
};

#define MERGE_WORKLOAD(workload_name, text, lay_out_function)                                      \
    {                                                                                              \
        .name = (workload_name), .summary = (text), .varies = VARIES_SHAPE | VARIES_THREADS,       \
        .dtypes = ALL_DTYPES, .implementations = implementations,                                  \
        .implementation_count = COUNT_OF(implementations), .operands_bytes = sizeof(struct merge), \
        .lay_out = (lay_out_function), .prepare = prepare, .draw_inputs = draw_inputs,             \
        .verify = verify, .describe = describe                                                     \
    }

const struct workload merge_workload =
    MERGE_WORKLOAD("merge", "folding the adapter into the weights: W += s B A", lay_out);
const struct workload dora_merge_workload =
    MERGE_WORKLOAD("dora-merge", "a merge that then gives each row its magnitude", lay_out_dora);
