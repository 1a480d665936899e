/* Four adapters on one input. */
#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/providers/openblas/weights.h"
#include "workloads/providers/ours/packed.h"
#include "workloads/providers/ours/runner.h"
#include "workloads/verify/reference.h"

/* As for q, k, v and o. */
enum { ADAPTERS = 4 };

struct multi {
    const struct setup *setup;
    struct ring x, low_rank, ys[ADAPTERS];
    struct blas_weights a; /* all of them, stacked into one product */
    struct blas_weights b;
    struct packed adapters;
    struct kernel_runner runner;
    struct reference answers[ADAPTERS];
};

struct call {
    size_t batch;
    const float *x;
    float *ys[ADAPTERS];
    struct loraprof_adapter adapters[ADAPTERS];
};

static void lay_out(void *operands, const struct setup *setup, struct arena *arena)
{
    struct multi *const multi = operands;
    const struct problem *const problem = setup->problem;
    const size_t ranks = ADAPTERS * problem->rank;
    const size_t copies =
        ring_copies(setup, ADAPTERS * problem_parameters(problem) * sizeof(float));
    const struct blas_product down = {problem->batch, ranks, problem->in, .scale = 1};
    const struct blas_product up = {problem->batch,     problem->out,
                                    problem->rank,      problem_scale(problem),
                                    .accumulate = true, .left_stride = ranks};
    multi->setup = setup;
    ring_lay_out_floats(&multi->x, arena, problem->batch * problem->in);
    ring_lay_out_floats(&multi->low_rank, arena, problem->batch * ranks);
    blas_weights_lay_out(&multi->a, arena, down, 1, copies);
    blas_weights_lay_out(&multi->b, arena, up, ADAPTERS, copies);
    adapters_lay_out(&multi->adapters, problem, ADAPTER_F32, arena, ADAPTERS, copies);
    runner_lay_out(&multi->runner, setup, arena, ranks, false);
    const struct reference_shape shape = {problem->batch, problem->out, problem->in, problem->rank,
                                          .typical = 0.5};
    for (size_t i = 0; i < ADAPTERS; i++) {
        ring_lay_out_floats(&multi->ys[i], arena, problem->batch * problem->out);
        reference_lay_out(&multi->answers[i], arena, shape);
    }
}

static struct loraprof_matrix fill_y(struct multi *multi, size_t index)
{
    ring_fill(&multi->ys[index], problem_seed(multi->setup->problem, OPERAND_Y), 1);
    return row_major(ring_first(&multi->ys[index]), multi->setup->problem->out);
}

static void call_openblas(void *operands, const struct variant *variant)
{
    (void)variant;
    struct multi *const multi = operands;
    const struct platform *const platform = multi->setup->platform;
    const float *const b = ring_next(&multi->b.ring);
    float *const low_rank = ring_first(&multi->low_rank);
    blas_weights_multiply(&multi->a, platform, ring_first(&multi->x), low_rank);
    for (size_t i = 0; i < ADAPTERS; i++)
        blas_multiply(platform->blas, &multi->b.product, low_rank + i * multi->b.product.depth,
                      b + i * multi->b.stride, ring_first(&multi->ys[i]));
}

static struct reference_adapter plain_adapter(const struct multi *multi, size_t index)
{
    const struct problem *const problem = multi->setup->problem;
    return (struct reference_adapter){
        from_row(blas_weights_matrix(&multi->a, 0), index * problem->rank),
        blas_weights_matrix(&multi->b, index), (double)problem_scale(problem)};
}

static bool prepare(void *operands, struct error *error)
{
    (void)error;
    struct multi *const multi = operands;
    const struct setup *const setup = multi->setup;
    const struct problem *const problem = setup->problem;
    ring_fill(&multi->x, problem_seed(problem, OPERAND_X), 1);
    blas_weights_fill(&multi->a, problem_seed(problem, OPERAND_A));
    blas_weights_fill(&multi->b, problem_seed(problem, OPERAND_B));
    blas_weights_choose_pair(&multi->a, &multi->b, setup->platform, &multi->x, &multi->low_rank,
                             &multi->ys[0],
                             (struct row_call){call_openblas, multi, setup->platform->clock});
    for (size_t i = 0; i < ADAPTERS; i++)
        adapters_pack(&multi->adapters, setup, i, plain_adapter(multi, i).a,
                      plain_adapter(multi, i).b);
    return true;
}

static void draw_inputs(void *operands)
{
    struct multi *const multi = operands;
    ring_fill(&multi->x, setup_input_seed(multi->setup, OPERAND_X), 1);
    for (size_t i = 0; i < ADAPTERS; i++) {
        const struct reference_adapter adapter = plain_adapter(multi, i);
        reference_clear(&multi->answers[i]);
        reference_add_matrix(&multi->answers[i], fill_y(multi, i));
        reference_add_adapter(&multi->answers[i],
                              row_major(ring_first(&multi->x), multi->setup->problem->in),
                              &adapter);
    }
}

static bool verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    (void)error;
    struct multi *const multi = operands;
    static const char *const names[ADAPTERS] = {"y0", "y1", "y2", "y3"};
    struct loraprof_matrix ys[ADAPTERS];
    for (size_t i = 0; i < ADAPTERS; i++)
        ys[i] = fill_y(multi, i);
    variant->implementation->call(multi, variant);
    *mismatch = (struct mismatch){0};
    for (size_t i = 0; i < ADAPTERS; i++)
        *mismatch =
            mismatch_worse(*mismatch, reference_compare(&multi->answers[i], names[i], ys[i]));
    return true;
}

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct multi *const multi = operands;
    const struct problem *const problem = multi->setup->problem;
    if (variant_is_ours(variant)) {
        describe_our_kernel(variant, facts);
        packed_describe(&multi->adapters, facts);
    } else {
        blas_weights_describe(&multi->a, facts);
        blas_weights_describe(&multi->b, facts);
    }
    facts->parameters = ADAPTERS * (double)problem_parameters(problem);
    facts->flops = 2 * (double)problem->batch * facts->parameters;
    facts->written_bytes = ADAPTERS * (double)multi->ys[0].bytes;
    facts->activation_bytes = (double)multi->x.bytes + facts->written_bytes;
    facts->read_bytes = facts->parameters * sizeof(float) + facts->activation_bytes;
}

static void run_separate(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    for (size_t i = 0; i < ADAPTERS; i++)
        loraprof_forward(context, &call->adapters[i], call->batch, call->x, call->ys[i]);
}

static void run_fused(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    loraprof_forward_multi(context, call->adapters, ADAPTERS, call->batch, call->x, call->ys);
}

static void call_tuned(struct multi *multi, const struct variant *variant, kernel_job *job)
{
    struct call call;
    call.batch = multi->setup->problem->batch;
    call.x = ring_first(&multi->x);
    for (size_t i = 0; i < ADAPTERS; i++)
        call.ys[i] = ring_first(&multi->ys[i]);
    adapters_next(&multi->adapters, multi->setup->problem, call.adapters);
    runner_run(&multi->runner, &variant->settings, job, &call);
}

static void call_separate(void *operands, const struct variant *variant)
{
    call_tuned(operands, variant, run_separate);
}

static void call_fused(void *operands, const struct variant *variant)
{
    call_tuned(operands, variant, run_fused);
}

static const struct implementation implementations[] = {
    {"openblas", "OpenBLAS, five matmuls", &openblas_provider, .call = call_openblas},
    {"separate", "loraprof, four passes over x", &our_provider, RUNS_UNFUSED,
     .call = call_separate},
    {"fused", "loraprof, one pass over x", &our_provider, .alias = "tuned", .call = call_fused},
    ROWS_BY_ISA(.call = call_fused),
};

const struct workload multi_workload = {
    .name = "multi",
    .summary = "four adapters on one input",
    .varies = VARIES_LAYER,
    .dtypes = 1 << DTYPE_F32,
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .operands_bytes = sizeof(struct multi),
    .lay_out = lay_out,
    .prepare = prepare,
    .draw_inputs = draw_inputs,
    .verify = verify,
    .describe = describe,
};
