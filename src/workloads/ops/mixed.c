/* A batch whose rows each take one of several adapters. */
#include <string.h>

#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/operands/adapter_mix.h"
#include "workloads/providers/openblas/weights.h"
#include "workloads/providers/ours/packed.h"
#include "workloads/providers/ours/runner.h"
#include "workloads/verify/reference.h"

enum { GATHERS_X = 1 << 0, GATHERS_Y = 1 << 1, WAYS_TO_GATHER = 1 << 2 };

/* Only the adapters that some row takes are made. */
struct mixed {
    const struct setup *setup;
    struct adapter_mix mix;
    uint32_t *of_row, *order; /* OpenBLAS is given its groups for free */
    struct ring x, y, low_rank, gathered;
    struct blas_weights a, b;
    unsigned gathers;
    struct packed adapters;
    struct loraprof_adapter *next;
    struct kernel_runner runner;
    struct reference answer;
};

static void lay_out(void *operands, const struct setup *setup, struct arena *arena)
{
    struct mixed *const mixed = operands;
    const struct problem *const problem = setup->problem;
    mixed->setup = setup;
    adapter_mix_share_out(problem, &mixed->mix);
    const size_t used = mixed->mix.used, batch = problem->batch;
    const size_t copies = ring_copies(setup, used * problem_parameters(problem) * sizeof(float));
    const size_t packed_bytes =
        used * problem_parameters(problem) * adapter_dtype_bytes(problem->adapter_dtype);
    /* The routines are chosen on the group that the average row is in. */
    size_t squares = 0, largest = 0;
    for (size_t i = 0; i < used; i++) {
        squares += mixed->mix.group_rows[i] * mixed->mix.group_rows[i];
        largest = size_max(largest, mixed->mix.group_rows[i]);
    }
    const struct blas_product down = {squares / batch, problem->rank, problem->in, .scale = 1};
    const struct blas_product up = {squares / batch, problem->out, problem->rank,
                                    problem_scale(problem), .accumulate = true};
    mixed->of_row = arena_take(arena, batch, sizeof(uint32_t));
    mixed->order = arena_take(arena, batch, sizeof(uint32_t));
    mixed->next = arena_take(arena, used, sizeof *mixed->next);
    ring_lay_out_floats(&mixed->x, arena, batch * problem->in);
    ring_lay_out_floats(&mixed->y, arena, batch * problem->out);
    ring_lay_out_floats(&mixed->low_rank, arena, largest * problem->rank);
    ring_lay_out_floats(&mixed->gathered, arena, largest * size_max(problem->in, problem->out));
    blas_weights_lay_out(&mixed->a, arena, down, used, copies);
    blas_weights_lay_out(&mixed->b, arena, up, used, copies);
    adapters_lay_out(&mixed->adapters, problem, problem->adapter_dtype, arena, used,
                     ring_copies(setup, packed_bytes));
    runner_lay_out(&mixed->runner, setup, arena, problem->rank, false);
    const struct reference_shape shape = {batch,         problem->out,   problem->in,
                                          problem->rank, .by_row = true, .typical = 0.5};
    reference_lay_out(&mixed->answer, arena, shape);
}

static struct loraprof_matrix fill_y(struct mixed *mixed)
{
    ring_fill(&mixed->y, problem_seed(mixed->setup->problem, OPERAND_Y), 1);
    return row_major(ring_first(&mixed->y), mixed->setup->problem->out);
}

static struct reference_adapter plain_adapter(const struct mixed *mixed, size_t index)
{
    return (struct reference_adapter){blas_weights_matrix(&mixed->a, index),
                                      blas_weights_matrix(&mixed->b, index),
                                      (double)problem_scale(mixed->setup->problem)};
}

struct group {
    const uint32_t *rows;
    size_t count;
};

static void gather(struct group group, const float *matrix, size_t length, float *gathered)
{
    for (size_t i = 0; i < group.count; i++)
        memcpy(gathered + i * length, matrix + group.rows[i] * length, length * sizeof(float));
}

/* A gathered group is one product. Otherwise each row is a product, and stays where it lies. */
static struct blas_product product_for(const struct blas_weights *weights, bool gathers,
                                       struct group group)
{
    struct blas_product product = weights->product;
    const bool needs_rows =
        product.routine == ROUTINE_GEMM || product.routine == ROUTINE_GEMV_BY_OUTPUT;
    product.rows = gathers ? group.count : 1;
    if (needs_rows && product.rows == 1 && weights->product.rows > 1)
        product.routine = ROUTINE_GEMV_BY_ROW;
    return product;
}

static void multiply_group(const struct mixed *mixed, struct group group, const float *a,
                           const float *b)
{
    const struct blas *const blas = mixed->setup->platform->blas;
    const struct blas_product down = product_for(&mixed->a, mixed->gathers & GATHERS_X, group),
                              up = product_for(&mixed->b, mixed->gathers & GATHERS_Y, group);
    const size_t in = down.depth, rank = down.outputs, out = up.outputs;
    const float *const x = ring_first(&mixed->x);
    float *const y = ring_first(&mixed->y), *const low_rank = ring_first(&mixed->low_rank);
    float *const gathered = ring_first(&mixed->gathered);
    if (down.rows > 1) {
        gather(group, x, in, gathered);
        blas_multiply(blas, &down, gathered, a, low_rank);
    }
    for (size_t i = 0; down.rows == 1 && i < group.count; i++)
        blas_multiply(blas, &down, x + group.rows[i] * in, a, low_rank + i * rank);

    if (up.rows > 1) {
        gather(group, y, out, gathered);
        blas_multiply(blas, &up, low_rank, b, gathered);
    }
    for (size_t i = 0; i < group.count; i++) {
        if (up.rows > 1)
            memcpy(y + group.rows[i] * out, gathered + i * out, out * sizeof(float));
        else
            blas_multiply(blas, &up, low_rank + i * rank, b, y + group.rows[i] * out);
    }
}

static void call_openblas(void *operands, const struct variant *variant)
{
    (void)variant;
    struct mixed *const mixed = operands;
    const float *const a = ring_next(&mixed->a.ring), *const b = ring_next(&mixed->b.ring);
    struct group group = {mixed->order, 0};
    for (size_t i = 0; i < mixed->mix.used; i++) {
        group = (struct group){group.rows + group.count, mixed->mix.group_rows[i]};
        multiply_group(mixed, group, a + i * mixed->a.stride, b + i * mixed->b.stride);
    }
}

static void call_gathering(void *context, size_t gathers)
{
    ((struct mixed *)context)->gathers = (unsigned)gathers;
    call_openblas(context, NULL);
}

/* Timing a matmul alone leaves out gathering its rows, so whole calls decide whether to gather. */
static void choose_routines(struct mixed *mixed)
{
    const struct platform *const platform = mixed->setup->platform;
    const struct row_call row = {call_openblas, mixed, platform->clock};
    blas_weights_shortlist(&mixed->a, platform, &mixed->x, &mixed->low_rank);
    blas_weights_shortlist(&mixed->b, platform, &mixed->low_rank, &mixed->y);
    mixed->gathers = (unsigned)search_fastest(row.clock, WAYS_TO_GATHER, call_gathering, mixed);
    blas_weights_choose(&mixed->a, row);
    blas_weights_choose(&mixed->b, row);
}

static bool round_factors(const struct problem *problem, struct ring *ring, struct error *error)
{
    const bool fits =
        operand_round_adapter(problem, ring_first(ring), ring->bytes / sizeof(float), error);
    ring_replicate(ring);
    return fits;
}

static bool prepare(void *operands, struct error *error)
{
    struct mixed *const mixed = operands;
    const struct setup *const setup = mixed->setup;
    const struct problem *const problem = setup->problem;
    adapter_mix_shuffle(problem, &mixed->mix, mixed->of_row, mixed->order);
    ring_fill(&mixed->x, problem_seed(problem, OPERAND_X), 1);
    blas_weights_fill(&mixed->a, problem_seed(problem, OPERAND_A));
    blas_weights_fill(&mixed->b, problem_seed(problem, OPERAND_B));
    if (!round_factors(problem, &mixed->a.ring, error) ||
        !round_factors(problem, &mixed->b.ring, error))
        return false;
    choose_routines(mixed);
    for (size_t i = 0; i < mixed->mix.used; i++)
        adapters_pack(&mixed->adapters, setup, i, plain_adapter(mixed, i).a,
                      plain_adapter(mixed, i).b);
    return true;
}

static void draw_inputs(void *operands)
{
    struct mixed *const mixed = operands;
    const struct problem *const problem = mixed->setup->problem;
    ring_fill(&mixed->x, setup_input_seed(mixed->setup, OPERAND_X), 1);
    reference_clear(&mixed->answer);
    reference_add_matrix(&mixed->answer, fill_y(mixed));
    for (size_t row = 0; row < problem->batch; row++) {
        const struct reference_adapter adapter = plain_adapter(mixed, mixed->of_row[row]);
        reference_add_adapter_to_row(&mixed->answer, row,
                                     row_major(ring_first(&mixed->x), problem->in), &adapter);
    }
}

static bool verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    (void)error;
    struct mixed *const mixed = operands;
    const struct loraprof_matrix y = fill_y(mixed);
    variant->implementation->call(mixed, variant);
    *mismatch = reference_compare(&mixed->answer, "y", y);
    return true;
}

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct mixed *const mixed = operands;
    const struct problem *const problem = mixed->setup->problem;
    if (variant_is_ours(variant)) {
        describe_our_kernel(variant, facts);
        packed_describe(&mixed->adapters, facts);
    } else {
        const struct group usual = {NULL, mixed->a.product.rows};
        const struct blas_product down = product_for(&mixed->a, mixed->gathers & GATHERS_X, usual);
        const struct blas_product up = product_for(&mixed->b, mixed->gathers & GATHERS_Y, usual);
        blas_name_routine(&down, facts);
        blas_name_routine(&up, facts);
        facts->adapter_dtype = ADAPTER_F32;
        facts->weight_bytes = (double)(mixed->a.ring.bytes + mixed->b.ring.bytes);
    }
    facts->parameters = (double)(mixed->mix.used * problem_parameters(problem));
    facts->flops = 2 * (double)(problem->batch * problem_parameters(problem));
    facts->written_bytes = (double)mixed->y.bytes;
    facts->activation_bytes = (double)(mixed->x.bytes + mixed->y.bytes);
    facts->read_bytes = facts->parameters * (double)adapter_dtype_bytes(facts->adapter_dtype) +
                        facts->activation_bytes;
}

static void run_mixed(const void *arguments, const struct loraprof_context *context)
{
    const struct mixed *const mixed = arguments;
    const struct problem *const problem = mixed->setup->problem;
    const struct loraprof_low_rank step = {
        mixed->next,
        mixed->adapters.dtype,
        mixed->of_row,
        problem->batch,
        ring_first(&mixed->x),
        runner_shared_h(&mixed->runner, true),
        runner_is_cached(mixed->setup, mixed->adapters.ring.bytes, false)};
    runner_shrink(&mixed->runner, context, &step);
    loraprof_expand(context, &step, ring_first(&mixed->y));
}

static void call_tuned(void *operands, const struct variant *variant)
{
    struct mixed *const mixed = operands;
    adapters_next(&mixed->adapters, mixed->setup->problem, mixed->next);
    runner_run(&mixed->runner, &variant->settings, run_mixed, mixed);
}

static const struct implementation implementations[] = {
    {"openblas", "OpenBLAS, adapter by adapter", &openblas_provider, .call = call_openblas},
    ROW_TUNED(.call = call_tuned),
    ROWS_BY_ISA(.call = call_tuned),
};

const struct workload mixed_workload = {
    .name = "mixed",
    .summary = "a batch whose rows each take one of --adapters",
    .varies = VARIES_LAYER | VARIES_ADAPTERS | VARIES_ADAPTER_DTYPE,
    .dtypes = 1 << DTYPE_F32,
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .operands_bytes = sizeof(struct mixed),
    .lay_out = lay_out,
    .prepare = prepare,
    .draw_inputs = draw_inputs,
    .verify = verify,
    .describe = describe,
};
