#include "workloads/ops/linear_answers.h"

#include "base/sizes.h"

/* A provider's quantised weights are read back so many rows at a time. */
enum { STRIP_ROWS = 256 };

enum linear_answer linear_answer_of(const struct linear *linear, enum row_role role)
{
    if (!linear_reads_w(linear, 1u << role))
        return ANSWER_ADDED;
    if (role == RUNS_MERGED || role == RUNS_MERGE)
        return ANSWER_MERGED;
    return linear_reads_adapter(1u << role) ? ANSWER_WHOLE : ANSWER_BASE;
}

static bool has_rounded_w(const struct linear *linear, const struct provider_use *use)
{
    return linear_reads_w(linear, use->roles) &&
           linear_dtype(linear, use->provider->linear) != DTYPE_F32;
}

void linear_lay_out_answers(struct linear *linear, struct arena *arena)
{
    const struct setup *const setup = linear->setup;
    const struct problem *const problem = setup->problem;
    const struct reference_shape shape = {problem->batch, problem->out, problem->in, problem->rank,
                                          .typical = 0.5};
    bool adds = false, any_rounds = false;
    for (size_t i = 0; i < setup->use_count; i++) {
        const struct provider_use *const use = &setup->uses[i];
        adds |= linear->op == IN_FORWARD || use->roles & 1u << RUNS_ADAPTER;
        any_rounds |= has_rounded_w(linear, use);
        for (enum linear_answer answer = 0; has_rounded_w(linear, use) && answer < ANSWER_ADDED;
             answer++)
            if (answer != ANSWER_MERGED || use->roles & 1u << RUNS_MERGED)
                reference_lay_out(&linear->progress[i].rounded[answer], arena, shape);
    }
    if (linear->w.bytes > 0)
        reference_lay_out(&linear->answers[ANSWER_BASE], arena, shape);
    if (linear->w.bytes > 0 && linear->op != IN_FORWARD)
        reference_lay_out(&linear->answers[ANSWER_WHOLE], arena, shape);
    if (adds)
        reference_lay_out(&linear->answers[ANSWER_ADDED], arena, shape);
    if (any_rounds) {
        linear->rounded_x = arena_take(arena, problem->batch * problem->in, sizeof(float));
        linear->rounded_rows =
            arena_take(arena, size_min(STRIP_ROWS, problem->out) * problem->in, sizeof(float));
    }
}

static void add_adapter(const struct linear *linear, struct reference *answer)
{
    const struct reference_adapter adapter = linear_adapter(linear);
    reference_add_adapter(answer, row_major(linear->x, linear->problem->in), &adapter);
}

static void work_out_whole(const struct linear *linear, struct reference *answers)
{
    reference_copy(&answers[ANSWER_WHOLE], &answers[ANSWER_BASE]);
    add_adapter(linear, &answers[ANSWER_WHOLE]);
    if (linear->gains)
        reference_scale_columns(&answers[ANSWER_WHOLE], linear->gains);
}

void linear_fill_y(const struct linear *linear)
{
    const struct problem *const problem = linear->problem;
    operand_fill(linear->y, problem->batch * problem->out, problem_seed(problem, OPERAND_Y), 1);
}

void linear_work_out_answers(struct linear *linear)
{
    const struct problem *const problem = linear->problem;
    struct reference *const answers = linear->answers;
    if (answers[ANSWER_BASE].expected) {
        reference_clear(&answers[ANSWER_BASE]);
        reference_add_product(&answers[ANSWER_BASE], row_major(linear->x, problem->in),
                              linear_w(linear), problem->in, 1);
    }
    if (answers[ANSWER_WHOLE].expected)
        work_out_whole(linear, answers);
    if (answers[ANSWER_ADDED].expected) {
        linear_fill_y(linear);
        reference_clear(&answers[ANSWER_ADDED]);
        reference_add_matrix(&answers[ANSWER_ADDED], row_major(linear->y, problem->out));
        add_adapter(linear, &answers[ANSWER_ADDED]);
    }
}

static void multiply_rounded(const struct linear *linear, const struct provider_use *use,
                             bool is_merged, struct reference *answer)
{
    const size_t in = linear->problem->in, out = linear->problem->out;
    reference_clear(answer);
    for (size_t first = 0; first < out; first += STRIP_ROWS) {
        const size_t count = size_min(STRIP_ROWS, out - first);
        use->provider->linear->read_weights(use->state, is_merged, first, count,
                                            linear->rounded_rows);
        reference_add_to_columns(answer, first, count, row_major(linear->rounded_x, in),
                                 row_major(linear->rounded_rows, in), in, 1);
    }
}

void linear_work_out_rounded_answers(struct linear *linear, size_t index)
{
    const struct provider_use *const use = &linear->setup->uses[index];
    const struct problem *const problem = linear->problem;
    struct reference *const answers = linear->progress[index].rounded;
    if (!has_rounded_w(linear, use))
        return;
    for (size_t at = 0; at < problem->batch * problem->in; at += problem->in)
        use->provider->linear->round_inputs(use->state, linear->x + at, problem->in,
                                            linear->rounded_x + at);
    multiply_rounded(linear, use, false, &answers[ANSWER_BASE]);
    work_out_whole(linear, answers);
    if (answers[ANSWER_MERGED].expected)
        multiply_rounded(linear, use, true, &answers[ANSWER_MERGED]);
}

struct mismatch linear_compare(const struct linear *linear, size_t use, enum row_role role)
{
    const enum linear_answer answer = linear_answer_of(linear, role);
    const struct reference *expected =
        &linear->answers[answer == ANSWER_MERGED ? ANSWER_WHOLE : answer];
    if (use != UNROUNDED && answer != ANSWER_ADDED &&
        linear->progress[use].rounded[answer].expected)
        expected = &linear->progress[use].rounded[answer];
    return reference_compare(expected, "y", row_major(linear->y, linear->problem->out));
}
