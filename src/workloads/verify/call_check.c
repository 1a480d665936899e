#include "workloads/verify/call_check.h"

#include <float.h>

#include "base/sizes.h"

#define TYPICAL_OUTPUT 0.5

void call_check_lay_out(struct call_check *check, const struct problem *problem,
                        struct arena *arena)
{
    const size_t in = problem->in, out = problem->out, rank = problem->rank;
    check->problem = problem;
    check->u = arena_take(arena, out, sizeof(float));
    check->wide_u = arena_take(arena, out, sizeof(double));
    check->sums = arena_take(arena, in, sizeof(double));
    check->x_sum = arena_take(arena, in, sizeof(float));
    reference_lay_out(&check->back, arena,
                      (struct reference_shape){1, in, out, rank, .by_row = true});
    reference_lay_out(
        &check->row, arena,
        (struct reference_shape){1, out, in, rank, .by_row = true, .typical = TYPICAL_OUTPUT});
}

void call_check_prepare(struct call_check *check, struct reference_adapter adapter,
                        struct loraprof_matrix w)
{
    const size_t out = check->problem->out;
    check->adapter = adapter;
    check->w = w;
    reference_draw_weights(check->u, out, problem_seed(check->problem, OPERAND_OTHER));
    for (size_t j = 0; j < out; j++)
        check->wide_u[j] = (double)check->u[j];
    const struct loraprof_matrix u = row_major(check->u, out);
    if (w.data)
        reference_add_product(&check->back, u, transposed(w), out, 1);
    reference_add_adapter(
        &check->back, u,
        &(struct reference_adapter){transposed(adapter.b), transposed(adapter.a), adapter.scale});
}

double call_check_limit(size_t count)
{
    return ERROR_LIMIT + (double)(count - 1) * (double)FLT_EPSILON;
}

/* Adds `count` windows in a row. Sums that are one step apart differ by two terms only. */
static void add_windows(const float *first, size_t count, size_t length, double *sums)
{
    for (size_t lane = 0; lane < size_min(WINDOW_STEP, length); lane++) {
        double sum = 0;
        for (size_t window = 0; window < count; window++)
            sum += (double)first[lane + window * WINDOW_STEP];
        sums[lane] += sum;
        for (size_t i = lane; i + WINDOW_STEP < length; i += WINDOW_STEP) {
            sum += (double)first[i + count * WINDOW_STEP] - (double)first[i];
            sums[i + WINDOW_STEP] += sum;
        }
    }
}

/* One row of the sum of the calls' inputs. */
static const float *summed_input(struct call_check *check, struct checked_calls calls, size_t row)
{
    const size_t in = check->problem->in;
    const float *const inputs = calls.inputs + row * in;
    if (calls.count == 1)
        return inputs + calls.first_window * WINDOW_STEP;
    for (size_t i = 0; i < in; i++)
        check->sums[i] = 0;
    for (size_t first = calls.first_window, left = calls.count; left > 0; first = 0) {
        const size_t run = size_min(left, INPUT_WINDOWS - first);
        add_windows(inputs + first * WINDOW_STEP, run, in, check->sums);
        left -= run;
    }
    for (size_t i = 0; i < in; i++)
        check->x_sum[i] = (float)check->sums[i];
    return check->x_sum;
}

static struct mismatch compare_row(struct call_check *check, const float *x, const float *y)
{
    const struct problem *const problem = check->problem;
    reference_clear(&check->row);
    if (check->w.data)
        reference_add_product(&check->row, row_major(x, problem->in), check->w, problem->in, 1);
    reference_add_adapter(&check->row, row_major(x, problem->in), &check->adapter);
    return reference_compare(&check->row, "y", row_major(y, problem->out));
}

struct mismatch call_check_run(struct call_check *check, struct checked_calls calls, double *slack)
{
    const struct problem *const problem = check->problem;
    const double limit = call_check_limit(calls.count);
    /* One element that is wrong by the limit moves the dot product by about this much. */
    const double least_gap = limit * TYPICAL_OUTPUT * sqrt((double)calls.count);
    for (size_t row = 0; row < problem->batch; row++) {
        const float *const x = summed_input(check, calls, row), *const y =
                                                                    calls.y + row * problem->out;
        const double gap = fabs(reference_dot(check->wide_u, y, problem->out) -
                                reference_dot(check->back.expected, x, problem->in));
        if (gap <= (1 + *slack) * least_gap)
            continue;
        struct mismatch mismatch = compare_row(check, x, y);
        mismatch.row = row;
        if (mismatch.rel_error > limit)
            return mismatch;
        *slack = 2 * gap / least_gap;
    }
    return (struct mismatch){0};
}
