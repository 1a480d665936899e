#include "workloads/ops/linear.h"

#include <string.h>

#include "model/adapter.h"
#include "workloads/verify/rounding.h"

static bool is_rounded(const struct linear *linear, unsigned uses)
{
    return linear->setup->problem->dtype != DTYPE_F32 &&
           uses & (USES_PACKED_WEIGHTS | USES_MERGED_WEIGHTS);
}

static size_t dense_bytes(const struct problem *problem)
{
    return problem->in * problem->out * sizeof(float);
}

static void lay_out_weights(struct linear *linear, struct arena *arena)
{
    const struct setup *const setup = linear->setup;
    const struct problem *const problem = setup->problem;
    const struct blas_product dense = {problem->batch, problem->out, problem->in, .scale = 1};
    baseline_lay_out(&linear->w, arena, dense, 1,
                     linear->uses & USES_PLAIN_WEIGHTS ? ring_copies(setup, dense_bytes(problem))
                                                       : 1);
    if (linear->uses & USES_PACKED_WEIGHTS)
        weights_lay_out(&linear->weights, setup, arena);
    if (linear->uses & USES_MERGED_WEIGHTS) {
        weights_lay_out(&linear->merged, setup, arena);
        row_check_lay_out(&linear->merge_check, problem, arena);
    }
    if (linear->uses & USES_GAINS)
        ring_lay_out_floats(&linear->gains, arena, problem->out);
    if (dtype_is_quantised(problem->dtype))
        ring_lay_out_floats(&linear->rounded_x, arena, problem->batch * problem->in);
}

void linear_lay_out(void *operands, const struct setup *setup, struct arena *arena)
{
    struct linear *const linear = operands;
    const struct problem *const problem = setup->problem;
    linear->setup = setup;
    linear->uses = setup_uses(setup);
    /* These are made from the packed weights, or verified on them. */
    if (linear->uses & (USES_MERGED_WEIGHTS | USES_LONE_ADAPTER | USES_LONE_PLAIN_ADAPTER))
        linear->uses |= USES_PACKED_WEIGHTS;
    ring_lay_out_floats(&linear->x, arena, problem->batch * problem->in);
    ring_lay_out_floats(&linear->y, arena, problem->batch * problem->out);
    ring_lay_out_floats(&linear->narrow, arena, problem->batch * problem->rank);
    tuned_lay_out(&linear->tuned, setup, arena, problem->rank, linear->uses & USES_MERGED_WEIGHTS);
    linear_lay_out_adapter(linear, arena);
    if (linear->uses & USES_WEIGHTS)
        lay_out_weights(linear, arena);
    if (linear->uses & USES_PLUGIN_ADAPTER)
        plugins_lay_out(&linear->plugins, setup, arena, linear->uses & USES_PLUGIN_WEIGHTS);

    const struct reference_shape shape = {problem->batch, problem->out, problem->in, problem->rank,
                                          .typical = 0.5};
    for (enum linear_answer answer = 0; answer < ANSWER_COUNT; answer++)
        if (answer <= ANSWER_ADAPTED || is_rounded(linear, linear->uses))
            reference_lay_out(&linear->answers[answer], arena, shape);
}

struct mismatch linear_check_merge(struct linear *linear, const struct loraprof_settings *settings)
{
    const struct reference_adapter adapter = linear_plain_adapter(linear);
    const struct row_source w = {
        .packed = weights_at(linear->setup->problem, ring_first(&linear->merged.ring))};
    row_check_expect(&linear->merge_check, &w, &adapter, ring_first(&linear->gains));
    linear->merged.ring.turn = 0;
    linear_merge(linear, settings);
    return row_check_compare(&linear->merge_check, &w);
}

/* Timing the merge piles more onto these weights, so they are made anew for each verification. */
static void make_merged(struct linear *linear)
{
    const struct loraprof_settings settings = loraprof_default_settings(loraprof_isa_best());
    struct packed *const merged = &linear->merged;
    memcpy(ring_first(&merged->ring), ring_first(&linear->weights.ring), merged->ring.bytes);
    merged->pack_ns = linear->weights.pack_ns;
    linear->merge_mismatch = linear_check_merge(linear, &settings);
    ring_replicate(&merged->ring);
}

static bool verifies_merged_layer(const struct linear *linear)
{
    for (size_t i = 0; i < linear->setup->variant_count; i++)
        if (linear->setup->variants[i].implementation->uses == USES_MERGED_WEIGHTS)
            return true;
    return false;
}

static void prepare_weights(struct linear *linear)
{
    const struct setup *const setup = linear->setup;
    ring_fill(&linear->gains, problem_seed(setup->problem, OPERAND_OTHER), 2);
    baseline_fill(&linear->w, problem_seed(setup->problem, OPERAND_W));
    if (linear->uses & USES_PLAIN_WEIGHTS) {
        baseline_heat(&linear->w, setup->platform, &linear->x, &linear->y);
        baseline_final(&linear->w,
                       (struct row_call){linear_call_dense, linear, setup->platform->clock});
    }
    if (linear->uses & USES_PACKED_WEIGHTS)
        weights_pack(&linear->weights, setup, baseline_matrix(&linear->w, 0));
}

static void add_adapter_answer(const struct linear *linear, struct reference *answer)
{
    const struct reference_adapter adapter = linear_plain_adapter(linear);
    reference_add_adapter(answer, row_major(ring_first(&linear->x), linear->setup->problem->in),
                          &adapter);
    if (linear->uses & USES_GAINS)
        reference_scale_columns(answer, ring_first(&linear->gains));
}

/* The plain W lends its memory, and must be filled again afterwards. */
static void add_rounded_answer(struct linear *linear, const struct packed *packed,
                               struct reference *answer)
{
    const struct problem *const problem = linear->setup->problem;
    const struct loraprof_weights weights = weights_at(problem, ring_first(&packed->ring));
    const struct ring *const x =
        dtype_is_quantised(problem->dtype) ? &linear->rounded_x : &linear->x;
    float *const w = ring_first(&linear->w.ring);
    loraprof_weights_unpack(&weights, 0, problem->out, w);
    reference_add_product(answer, row_major(ring_first(x), problem->in), row_major(w, problem->in),
                          problem->in, 1);
}

static void work_out_rounded_answers(struct linear *linear)
{
    const struct problem *const problem = linear->setup->problem;
    struct reference *const answers = linear->answers;
    const float *const x = ring_first(&linear->x);
    float *const rounded_x = ring_first(&linear->rounded_x);
    for (size_t row = 0; rounded_x && row < problem->batch; row++)
        rounding_round_inputs(x + row * problem->in, problem->in, rounded_x + row * problem->in);
    add_rounded_answer(linear, &linear->weights, &answers[ANSWER_ROUNDED_BARE]);
    reference_copy(&answers[ANSWER_ROUNDED_ADAPTED], &answers[ANSWER_ROUNDED_BARE]);
    add_adapter_answer(linear, &answers[ANSWER_ROUNDED_ADAPTED]);
    if (verifies_merged_layer(linear))
        add_rounded_answer(linear, &linear->merged, &answers[ANSWER_ROUNDED_MERGED]);
    baseline_fill(&linear->w, problem_seed(problem, OPERAND_W));
}

bool linear_prepare(void *operands, struct error *error)
{
    struct linear *const linear = operands;
    ring_fill(&linear->x, problem_seed(linear->setup->problem, OPERAND_X), 1);
    if (!linear_prepare_adapter(linear, error))
        return false;
    if (linear->uses & USES_WEIGHTS)
        prepare_weights(linear);
    return !(linear->uses & USES_PLUGIN_ADAPTER) ||
           plugins_open(
               &linear->plugins, baseline_matrix(&linear->a, 0), baseline_matrix(&linear->b, 0),
               linear->adds_to_y ? (struct loraprof_matrix){0} : baseline_matrix(&linear->w, 0),
               error);
}

void linear_release(void *operands)
{
    plugins_close(&((struct linear *)operands)->plugins);
}

void linear_draw_inputs(void *operands)
{
    struct linear *const linear = operands;
    const struct problem *const problem = linear->setup->problem;
    struct reference *const bare = &linear->answers[ANSWER_BARE];
    struct reference *const adapted = &linear->answers[ANSWER_ADAPTED];
    ring_fill(&linear->x, setup_input_seed(linear->setup, OPERAND_X), 1);
    for (enum linear_answer answer = 0; answer < ANSWER_COUNT; answer++)
        if (linear->answers[answer].expected)
            reference_clear(&linear->answers[answer]);
    if (linear->uses & USES_MERGED_WEIGHTS)
        make_merged(linear);
    if (linear->uses & USES_WEIGHTS)
        reference_add_product(bare, row_major(ring_first(&linear->x), problem->in),
                              baseline_matrix(&linear->w, 0), problem->in, 1);
    if (linear->adds_to_y) {
        ring_fill(&linear->y, problem_seed(problem, OPERAND_Y), 1);
        reference_add_matrix(adapted, row_major(ring_first(&linear->y), problem->out));
    } else {
        reference_copy(adapted, bare);
    }
    add_adapter_answer(linear, adapted);
    if (is_rounded(linear, linear->uses))
        work_out_rounded_answers(linear);
    if (linear->uses & USES_PLUGIN_ADAPTER)
        plugins_draw_inputs(&linear->plugins, ring_first(&linear->x));
}

static struct mismatch compare_with(const struct linear *linear, enum linear_answer answer)
{
    return reference_compare(&linear->answers[answer], "y",
                             row_major(ring_first(&linear->y), linear->setup->problem->out));
}

static struct mismatch compare_unrounded(const struct linear *linear, unsigned uses)
{
    return compare_with(linear,
                        uses & (USES_ADAPTER | USES_MERGED_WEIGHTS) ? ANSWER_ADAPTED : ANSWER_BARE);
}

struct mismatch linear_compare(const struct linear *linear, unsigned uses)
{
    if (!is_rounded(linear, uses))
        return compare_unrounded(linear, uses);
    if (uses & USES_MERGED_WEIGHTS)
        return mismatch_worse(linear->merge_mismatch, compare_with(linear, ANSWER_ROUNDED_MERGED));
    return compare_with(linear, uses & USES_ADAPTER ? ANSWER_ROUNDED_ADAPTED : ANSWER_ROUNDED_BARE);
}

bool linear_verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    struct linear *const linear = operands;
    const unsigned uses = variant->implementation->uses;
    if (uses & USES_WEIGHTS)
        reference_poison(ring_first(&linear->y), linear->y.bytes / sizeof(float));
    else
        ring_fill(&linear->y, problem_seed(linear->setup->problem, OPERAND_Y), 1);
    if (!variant->plugin.path)
        variant->implementation->call(linear, variant);
    else if (!plugins_try(&linear->plugins, variant, ring_first(&linear->y), error))
        return false;
    *mismatch = linear_compare(linear, uses);
    return true;
}

static void describe_weights(const struct linear *linear, unsigned uses,
                             struct variant_facts *facts)
{
    if (uses & USES_PLAIN_WEIGHTS)
        baseline_describe(&linear->w, facts);
    if (uses & USES_PLAIN_ADAPTER) {
        baseline_describe(&linear->a, facts);
        baseline_describe(&linear->b, facts);
    }
    if (uses & USES_LONE_PLAIN_ADAPTER) {
        baseline_describe(&linear->lone_a, facts);
        baseline_describe(&linear->lone_b, facts);
    }
    if (uses & USES_PACKED_WEIGHTS)
        packed_describe(&linear->weights, facts);
    if (uses & USES_MERGED_WEIGHTS)
        packed_describe(&linear->merged, facts);
    if (uses & (USES_PACKED_ADAPTER | USES_LONE_ADAPTER))
        packed_describe(&linear->adapter, facts);
    if (uses & USES_GAINS)
        facts->weight_bytes += (double)linear->gains.bytes;
}

void linear_describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct linear *const linear = operands;
    const struct problem *const problem = linear->setup->problem;
    const unsigned uses = variant->implementation->uses;
    if (is_rounded(linear, uses))
        facts->rounding_error = compare_unrounded(linear, uses).rel_error;
    else
        facts->dtype = DTYPE_F32;
    if (variant->plugin.path)
        plugins_describe(&linear->plugins, variant, facts);
    else if (!(uses & (USES_PLAIN_LAYER | USES_LONE_PLAIN_ADAPTER)))
        tuned_describe(variant, facts->dtype, uses & USES_WEIGHTS ? problem->batch : 0, facts);
    describe_weights(linear, uses, facts);
    if (uses & USES_WEIGHTS)
        facts->weights_id = uses & USES_WEIGHTS;
    facts->lacks_gains = linear->setup->real->module.is_dora && !(linear->uses & USES_GAINS);
    facts->has_real_adapter = linear->is_real && uses & (USES_ADAPTER | USES_MERGED_WEIGHTS);

    const double parameters = uses & USES_ADAPTER ? (double)problem_parameters(problem) : 0;
    const double base = uses & USES_WEIGHTS ? (double)(problem->in * problem->out) : 0;
    facts->parameters = parameters + (uses & USES_GAINS ? (double)problem->out : 0);
    facts->flops = 2 * (double)problem->batch * (base + parameters);
    facts->integer_flops = dtype_is_quantised(facts->dtype) ? 2 * (double)problem->batch * base : 0;
    facts->activation_bytes = (double)(linear->x.bytes + linear->y.bytes);
    facts->written_bytes = (double)linear->y.bytes;
    facts->read_bytes = base * dtype_bytes(facts->dtype) + facts->parameters * sizeof(float) +
                        (double)(linear->x.bytes + (uses & USES_WEIGHTS ? 0 : linear->y.bytes));
}
