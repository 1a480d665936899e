#include "workloads/verify/row_check.h"

#include <math.h>

#include "base/sizes.h"
#include "workloads/verify/rounding.h"

#define MOST_WORK ((size_t)1 << 23)

enum { FEWEST_ROWS = 17, MOST_USUAL_GAIN = 8 };

void row_check_lay_out(struct row_check *check, const struct problem *problem, struct arena *arena)
{
    const size_t affordable = MOST_WORK / (problem->in * (problem->rank + 16));
    check->problem = problem;
    check->count = size_min(problem->out, size_max(FEWEST_ROWS, affordable));
    check->expected = arena_take(arena, check->count * problem->in, sizeof(double));
    check->weights = arena_take(arena, check->count, sizeof(double));
    check->row = arena_take(arena, problem->in, sizeof(float));
}

/* One from each even stretch of rows: the very last, and otherwise lane after lane of a panel. */
static size_t row_at(const struct row_check *check, size_t index)
{
    const size_t out = check->problem->out;
    const size_t first = index * out / check->count, end = (index + 1) * out / check->count;
    return end - 1 - (check->count - 1 - index) % (end - first);
}

static const float *read_row(const struct row_check *check, const struct row_source *source,
                             size_t row)
{
    if (!source->packed.packed)
        return source->plain + row * check->problem->in;
    loraprof_weights_unpack(&source->packed, row, 1, check->row);
    return check->row;
}

/* Returns how far its errors count: a row that nearly cancelled has its rounding blown up. */
static double normalise(double *row, size_t length, double magnitude)
{
    double squares = 0;
    for (size_t k = 0; k < length; k++)
        squares += row[k] * row[k];
    const double gain = magnitude / sqrt(squares);
    for (size_t k = 0; k < length; k++)
        row[k] *= gain;
    return fmin(1, MOST_USUAL_GAIN / fabs(gain));
}

void row_check_expect(struct row_check *check, const struct row_source *before,
                      const struct reference_adapter *adapter, const float *magnitudes)
{
    const struct loraprof_matrix a = adapter->a, b = adapter->b;
    const size_t in = check->problem->in;
    for (size_t i = 0; i < check->count; i++) {
        const size_t row = row_at(check, i);
        const float *const values = read_row(check, before, row);
        double *const expected = check->expected + i * in;
        for (size_t k = 0; k < in; k++)
            expected[k] = (double)values[k];
        for (size_t r = 0; r < check->problem->rank; r++) {
            const double weight =
                adapter->scale * (double)b.data[row * b.row_stride + r * b.column_stride];
            for (size_t k = 0; k < in; k++)
                expected[k] += weight * (double)a.data[r * a.row_stride + k * a.column_stride];
        }
        check->weights[i] = magnitudes ? normalise(expected, in, (double)magnitudes[row]) : 1;
    }
}

struct mismatch row_check_compare(const struct row_check *check, const struct row_source *after)
{
    const size_t in = check->problem->in;
    struct mismatch worst = {.name = "W"};
    double largest = 0;
    for (size_t i = 0; i < check->count; i++) {
        const size_t row = row_at(check, i);
        const float *const actual = read_row(check, after, row);
        const double *const expected = check->expected + i * in;
        const struct excess excess = rounding_excess(after->packed.dtype, actual, expected, in);
        worst = mismatch_worse(worst, (struct mismatch){check->weights[i] * excess.error, "W", row,
                                                        excess.index, expected[excess.index],
                                                        (double)actual[excess.index]});
    }
    for (size_t i = 0; i < check->count * in; i++)
        largest = fmax(largest, fabs(check->expected[i]));
    worst.rel_error /= largest;
    return worst;
}
