/* A backward pass, by itself or in a whole cycle of training. */
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/ops/work.h"
#include "workloads/providers/openblas/trained_factor.h"
#include "workloads/providers/ours/packed.h"
#include "workloads/providers/ours/runner.h"
#include "workloads/verify/gradient_check.h"

/* The first two are dA and dBᵀ, or after a cycle, A and Bᵀ. */
enum answer { ANSWER_A = GRADIENT_A, ANSWER_B = GRADIENT_B, ANSWER_DX, ANSWER_Y, ANSWER_COUNT };

/* Each copy holds the weights, and `half` floats on, their gradients. */
struct state {
    struct ring ring;
    size_t count, half;
};

struct training {
    const struct setup *setup;
    bool is_cycle;
    bool streams; /* from memory, for which the two steps are faster on one thread too */
    float reward;
    struct ring x, dy, dx, y, low_rank; /* one copy each; dx and y may be empty */
    struct state plain, packed;
    struct trained_factor a, b;
    double pack_ns;
    float *unpacked;
    struct kernel_runner runner;
    struct reference answers[ANSWER_COUNT];
};

struct call {
    const struct training *training;
    float *state;
};

static void lay_out_state(struct state *state, const struct setup *setup, struct arena *arena,
                          size_t count)
{
    state->count = count;
    state->half = ring_staggered_stride(count);
    const size_t bytes = 2 * state->half * sizeof(float);
    ring_lay_out(&state->ring, arena, bytes, ring_copies(setup, bytes));
}

static void lay_out_answers(struct training *training, struct arena *arena)
{
    const struct problem *const problem = training->setup->problem;
    struct reference_shape shapes[ANSWER_COUNT] = {
        [ANSWER_A] = gradient_shape(problem, GRADIENT_A),
        [ANSWER_B] = gradient_shape(problem, GRADIENT_B),
        [ANSWER_DX] = gradient_shape(problem, GRADIENT_X),
        [ANSWER_Y] = {problem->batch, problem->out, problem->in, problem->rank, .typical = 0.5},
    };
    if (training->is_cycle) {
        shapes[ANSWER_A].typical = 1 / sqrt((double)problem->in);
        shapes[ANSWER_B].typical =
            1 / ((double)problem_scale(problem) * sqrt((double)problem->rank));
    }
    for (enum answer answer = 0; answer < ANSWER_COUNT; answer++)
        reference_lay_out(&training->answers[answer], arena, shapes[answer]);
    training->unpacked = arena_take(arena, problem_parameters(problem), sizeof(float));
}

static void lay_out_backward(void *operands, const struct setup *setup, struct arena *arena)
{
    struct training *const training = operands;
    const struct problem *const problem = setup->problem;
    const size_t in = problem->in, out = problem->out, rank = problem->rank, batch = problem->batch;
    const struct loraprof_adapter shape = adapter_at(problem, NULL);
    const size_t b_offset = size_round_up(rank * in, 16);
    training->setup = setup;
    training->streams = problem->cache == CACHE_COLD && problem->threads == 1 && rank * batch > 2;
    ring_lay_out_floats(&training->x, arena, batch * in);
    ring_lay_out_floats(&training->dy, arena, batch * out);
    ring_lay_out_floats(&training->low_rank, arena, batch * rank);
    if (problem->details.with_dx)
        ring_lay_out_floats(&training->dx, arena, batch * in);
    if (training->is_cycle)
        ring_lay_out_floats(&training->y, arena, batch * out);
    lay_out_state(&training->plain, setup, arena, b_offset + rank * out);
    lay_out_state(&training->packed, setup, arena, loraprof_adapter_bytes(&shape) / sizeof(float));
    const size_t half = training->plain.half;
    training->a = (struct trained_factor){
        batch, rank, in, problem->details.with_dx, 0, .gradient_offset = half};
    training->b = (struct trained_factor){
        batch, rank, out, training->is_cycle, b_offset, .gradient_offset = half + b_offset};
    runner_lay_out(&training->runner, setup, arena, rank, false);
    lay_out_answers(training, arena);
}

static void lay_out_cycle(void *operands, const struct setup *setup, struct arena *arena)
{
    ((struct training *)operands)->is_cycle = true;
    lay_out_backward(operands, setup, arena);
}

static struct loraprof_matrix plain_at(const struct training *training,
                                       const struct trained_factor *factor, size_t offset)
{
    return trained_factor_matrix(factor, (float *)ring_first(&training->plain.ring) + offset);
}

/* Everything as it was at first: random, but for the gradients, which are zero. */
static void reset(struct training *training)
{
    const struct setup *const setup = training->setup;
    const struct problem *const problem = setup->problem;
    float *const plain = memset(ring_first(&training->plain.ring), 0, training->plain.ring.bytes);
    float *const packed =
        memset(ring_first(&training->packed.ring), 0, training->packed.ring.bytes);
    struct random random = {problem_seed(problem, OPERAND_A)};
    random_fill(&random, plain, problem->rank * problem->in, sqrtf(3 / (float)problem->in));
    random_fill(&random, plain + training->b.offset, problem->rank * problem->out,
                sqrtf(3 / (float)problem->rank) / problem_scale(problem));

    const struct loraprof_adapter adapter = adapter_at(problem, packed);
    const int64_t start = clock_now(setup->platform->clock);
    loraprof_adapter_pack(&adapter, plain_at(training, &training->a, 0),
                          transposed(plain_at(training, &training->b, training->b.offset)));
    training->pack_ns = (double)(clock_now(setup->platform->clock) - start);
    ring_replicate(&training->plain.ring);
    ring_replicate(&training->packed.ring);
    ring_fill(&training->x, setup_input_seed(setup, OPERAND_X), 1);
    ring_fill(&training->dy, setup_input_seed(setup, OPERAND_OTHER), 1);
    ring_fill(&training->dx, problem_seed(problem, OPERAND_W), 1);
    ring_fill(&training->y, problem_seed(problem, OPERAND_Y), 1);
}

/* A second pass shows that the gradients are added to, and not replaced. */
static int verified_calls(const struct training *training)
{
    return training->is_cycle ? 1 : 2;
}

static void draw_inputs(void *operands)
{
    struct training *const training = operands;
    reset(training);
    for (enum answer answer = 0; answer < ANSWER_COUNT; answer++)
        reference_clear(&training->answers[answer]);
    const struct problem *const problem = training->setup->problem;
    struct reference *const answers = training->answers;
    const struct loraprof_matrix a = plain_at(training, &training->a, 0);
    const struct loraprof_matrix b = plain_at(training, &training->b, training->b.offset);
    const struct loraprof_matrix x = row_major(ring_first(&training->x), problem->in);
    const struct loraprof_matrix dy = row_major(ring_first(&training->dy), problem->out);
    const double scale = (double)problem_scale(problem);
    const double calls = (double)verified_calls(training);
    double step = calls * (double)REWARD * scale;
    if (training->is_cycle) {
        step *= (double)-LEARNING_RATE / (double)problem->batch;
        reference_add_matrix(&answers[ANSWER_A], a);
        reference_add_matrix(&answers[ANSWER_B], b);
        reference_add_matrix(&answers[ANSWER_Y], row_major(ring_first(&training->y), problem->out));
        reference_add_adapter(&answers[ANSWER_Y], x,
                              &(struct reference_adapter){a, transposed(b), scale});
    }
    gradient_add_factors(answers, &(struct reference_adapter){a, transposed(b), step}, x, dy);
    if (problem->details.with_dx) {
        reference_add_matrix(&answers[ANSWER_DX],
                             row_major(ring_first(&training->dx), problem->in));
        reference_add_adapter(&answers[ANSWER_DX], dy,
                              &(struct reference_adapter){b, transposed(a), calls * scale});
    }
}

static struct mismatch compare_factors(const struct training *training, bool is_packed)
{
    const struct problem *const problem = training->setup->problem;
    const size_t half =
        training->is_cycle ? 0 : (is_packed ? training->packed : training->plain).half;
    struct loraprof_matrix a, b;
    if (is_packed) {
        const struct loraprof_adapter adapter =
            adapter_at(problem, (float *)ring_first(&training->packed.ring) + half);
        float *const unpacked_b = training->unpacked + problem->rank * problem->in;
        loraprof_adapter_unpack(&adapter, training->unpacked, unpacked_b);
        a = row_major(training->unpacked, problem->in);
        b = transposed(row_major(unpacked_b, problem->rank));
    } else {
        a = plain_at(training, &training->a, half);
        b = plain_at(training, &training->b, half + training->b.offset);
    }
    return mismatch_worse(
        reference_compare(&training->answers[ANSWER_A], training->is_cycle ? "A" : "dA", a),
        reference_compare(&training->answers[ANSWER_B], training->is_cycle ? "B^T" : "dB^T", b));
}

/* Cycles on one x and dy would blow up, unless each step is lost in rounding. */
static float idle_reward(const struct problem *problem)
{
    return TINY_SCALE / (problem_scale(problem) * (float)(problem->in * problem->out));
}

static bool verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    struct training *const training = operands;
    const struct problem *const problem = training->setup->problem;
    reset(training);
    training->reward = REWARD;
    const bool is_packed = variant_is_ours(variant);
    struct state *const state = is_packed ? &training->packed : &training->plain;
    for (int call = 0; call < verified_calls(training); call++) {
        state->ring.turn = 0;
        variant->implementation->call(training, variant);
    }
    *mismatch = compare_factors(training, is_packed);
    if (problem->details.with_dx)
        *mismatch = mismatch_worse(
            *mismatch, reference_compare(&training->answers[ANSWER_DX], "dx",
                                         row_major(ring_first(&training->dx), problem->in)));
    if (training->is_cycle) {
        *mismatch = mismatch_worse(
            *mismatch, reference_compare(&training->answers[ANSWER_Y], "y",
                                         row_major(ring_first(&training->y), problem->out)));
        training->reward = idle_reward(problem);
    }
    return !training->is_cycle ||
           reference_expect_cleared((float *)ring_first(&state->ring) + state->half, state->count,
                                    error);
}

void backward_count_work(const struct problem *problem, bool is_cycle, struct variant_facts *facts)
{
    const double batch = (double)problem->batch;
    const double x = batch * (double)problem->in, y = batch * (double)problem->out;
    const double dx = problem->details.with_dx ? x : 0, outputs = dx + (is_cycle ? y : 0);
    facts->parameters = (double)problem_parameters(problem);
    facts->flops =
        facts->parameters * (is_cycle ? 6 * batch + 2 : 4 * batch) + 2 * (double)problem->rank * dx;
    facts->weight_bytes = facts->gradient_bytes = facts->parameters * sizeof(float);
    facts->activation_bytes = (x + y + outputs) * sizeof(float);
    facts->read_bytes = 2 * facts->weight_bytes + facts->activation_bytes;
    facts->written_bytes = ((is_cycle ? 2 : 1) * facts->parameters + outputs) * sizeof(float);
}

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct training *const training = operands;
    const struct problem *const problem = training->setup->problem;
    const bool is_packed = variant_is_ours(variant);
    if (is_packed) {
        describe_our_kernel(variant, facts);
        facts->pack_ns = training->pack_ns;
    } else {
        blas_name_routine(&training->a.products[FACTOR_PROJECT], facts);
        blas_name_routine(&training->a.products[FACTOR_OUTER], facts);
    }
    backward_count_work(problem, training->is_cycle, facts);
    facts->weight_bytes = facts->gradient_bytes =
        (double)((is_packed ? training->packed : training->plain).count * sizeof(float));
}

static struct loraprof_update update_of(const struct training *training, const struct state *layout,
                                        float *state)
{
    return (struct loraprof_update){layout->count, state, state + layout->half, LEARNING_RATE,
                                    .rows = training->setup->problem->batch};
}

/* A cycle's forward and backward passes each project x, on both sides alike. */
static void call_openblas(void *operands, const struct variant *variant)
{
    (void)variant;
    struct training *const training = operands;
    const struct blas *const blas = training->setup->platform->blas;
    const float scale = problem_scale(training->setup->problem), step = training->reward * scale;
    const float *const x = ring_first(&training->x), *const dy = ring_first(&training->dy);
    float *const state = ring_next(&training->plain.ring), *const low_rank =
                                                               ring_first(&training->low_rank);
    if (training->is_cycle) {
        trained_factor_project(&training->a, blas, state, x, low_rank);
        trained_factor_expand(&training->b, blas, state, scale, low_rank, ring_first(&training->y));
    }
    trained_factor_project(&training->b, blas, state, dy, low_rank);
    if (training->a.expands)
        trained_factor_expand(&training->a, blas, state, scale, low_rank,
                              ring_first(&training->dx));
    trained_factor_add_gradient(&training->a, blas, state, step, low_rank, x);
    trained_factor_project(&training->a, blas, state, x, low_rank);
    trained_factor_add_gradient(&training->b, blas, state, step, low_rank, dy);
    if (training->is_cycle)
        blas_apply(blas, update_of(training, &training->plain, state));
}

static bool prepare(void *operands, struct error *error)
{
    (void)error;
    struct training *const training = operands;
    const struct platform *const platform = training->setup->platform;
    if (!setup_use(training->setup, &openblas_provider))
        return true;
    reset(training);
    training->reward = idle_reward(training->setup->problem);
    trained_factor_shortlist(&training->a, platform, &training->plain.ring, &training->low_rank,
                             &training->x);
    trained_factor_shortlist(&training->b, platform, &training->plain.ring, &training->low_rank,
                             &training->dy);
    const struct row_call row = {call_openblas, training, platform->clock};
    trained_factor_choose(&training->a, row);
    trained_factor_choose(&training->b, row);
    return true;
}

static void run_forward(const struct training *training, const struct loraprof_context *context,
                        const struct loraprof_adapter *adapter)
{
    const struct loraprof_low_rank step = {
        adapter, .batch = training->setup->problem->batch, ring_first(&training->x),
        runner_shared_h(&training->runner, true), .is_cached = true};
    if (!step.h) {
        loraprof_forward(context, adapter, step.batch, step.x, ring_first(&training->y));
        return;
    }
    runner_shrink(&training->runner, context, &step);
    loraprof_expand(context, &step, ring_first(&training->y));
    team_barrier(training->setup->team); /* the backward pass writes the same h */
}

static void run_passes(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    const struct training *const training = call->training;
    const struct problem *const problem = training->setup->problem;
    const struct loraprof_adapter adapter = adapter_at(problem, call->state);
    const struct loraprof_backward step = {call->state + training->packed.half,
                                           training->reward,
                                           problem->batch,
                                           ring_first(&training->x),
                                           ring_first(&training->dy),
                                           ring_first(&training->dx)};
    float *const h =
        training->streams ? training->runner.shared : runner_shared_h(&training->runner, false);
    if (training->is_cycle)
        run_forward(training, context, &adapter);
    if (!h) {
        loraprof_backward(context, &adapter, &step);
        return;
    }
    loraprof_backward_shrink(context, &adapter, &step, h);
    team_barrier(training->setup->team);
    loraprof_backward_expand(context, &adapter, &step, h);
}

static void run_apply(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    const struct loraprof_update update =
        update_of(call->training, &call->training->packed, call->state);
    loraprof_apply(context, &update);
}

static void call_tuned(void *operands, const struct variant *variant)
{
    struct training *const training = operands;
    const struct call call = {training, ring_next(&training->packed.ring)};
    runner_run(&training->runner, &variant->settings, run_passes, &call);
    if (training->is_cycle)
        runner_run(&training->runner, &variant->settings, run_apply, &call);
}

static const struct implementation implementations[] = {
    {"openblas", "OpenBLAS, a call per step", &openblas_provider, .call = call_openblas},
    ROW_TUNED(.call = call_tuned),
    ROWS_BY_ISA(.call = call_tuned),
};

#define BACKWARD_WORKLOAD(workload_name, text, lay_out_function)                                   \
    {                                                                                              \
        .name = (workload_name), .summary = (text), .varies = VARIES_LAYER | VARIES_DX,            \
        .dtypes = 1 << DTYPE_F32, .implementations = implementations,                              \
        .implementation_count = COUNT_OF(implementations),                                         \
        .operands_bytes = sizeof(struct training), .lay_out = (lay_out_function),                  \
        .prepare = prepare, .draw_inputs = draw_inputs, .verify = verify, .describe = describe     \
    }

const struct workload backward_workload = BACKWARD_WORKLOAD(
    "backward", "gradients, weighted by a reward; with --dx, the input's too", lay_out_backward);
const struct workload cycle_workload =
    BACKWARD_WORKLOAD("cycle", "forward, backward, then apply", lay_out_cycle);
