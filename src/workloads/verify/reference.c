#include "workloads/verify/reference.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"

/* Above this many multiplications or elements, only a weighted sum of the rows is checked. */
#define MOST_EXACT_WORK ((size_t)1 << 25)
#define MOST_EXACT_ELEMENTS ((size_t)1 << 20)

/* Loops of this fixed length are vectorised even at -O2. */
enum { LANES = 8 };

static size_t kept_rows(const struct reference *reference)
{
    return reference->sums_rows ? 1 : reference->shape.rows;
}

void reference_lay_out(struct reference *reference, struct arena *arena,
                       struct reference_shape shape)
{
    const size_t elements = shape.rows * shape.columns;
    const size_t row_work = shape.depth * (shape.columns + shape.rank) + shape.rank * shape.columns;
    const bool large =
        size_multiply(shape.rows, row_work) > MOST_EXACT_WORK || elements > MOST_EXACT_ELEMENTS;
    *reference = (struct reference){.shape = shape, .sums_rows = large && !shape.by_row};
    reference->expected = arena_take(arena, kept_rows(reference) * shape.columns, sizeof(double));
    reference->left = arena_take(arena, shape.depth, sizeof(double));
    reference->low_rank = arena_take(arena, shape.rank, sizeof(double));
    reference->actual = arena_take(arena, shape.columns, sizeof(double));
}

void reference_clear(struct reference *reference)
{
    memset(reference->expected, 0,
           kept_rows(reference) * reference->shape.columns * sizeof(double));
}

void reference_copy(struct reference *to, const struct reference *from)
{
    memcpy(to->expected, from->expected, kept_rows(from) * from->shape.columns * sizeof(double));
}

static void add_row(struct loraprof_matrix m, size_t row, size_t length, double weight, double *sum)
{
    const float *const values = m.data + row * m.row_stride;
    size_t i = 0;
    for (; m.column_stride == 1 && i + LANES <= length; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sum[i + lane] += weight * (double)values[i + lane];
    for (; i < length; i++)
        sum[i] += weight * (double)values[i * m.column_stride];
}

/* A row of `m` to check: that row itself, or the weighted sum of all rows. */
static void read_row(const struct reference *reference, struct loraprof_matrix m, size_t row,
                     size_t length, double *values)
{
    memset(values, 0, length * sizeof *values);
    if (!reference->sums_rows) {
        add_row(m, row, length, 1, values);
        return;
    }
    struct random random = {0};
    for (size_t i = 0; i < reference->shape.rows; i++) {
        const double weight = 0.5 + random_unit(&random);
        add_row(m, i, length, random_below(&random, 2) ? weight : -weight, values);
    }
}

void reference_draw_weights(float *weights, size_t count, uint64_t seed)
{
    random_fill(&(struct random){seed}, weights, count, 1);
    for (size_t i = 0; i < count; i++)
        weights[i] += copysignf(0.5f, weights[i]);
}

double reference_dot(const double *left, const float *right, size_t length)
{
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= length; i += LANES)
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += left[i + lane] * (double)right[i + lane];
    for (; i < length; i++)
        sum += left[i] * (double)right[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

/* sum += scale x left Mᵀ, along whichever way M lies in memory. */
static void add_row_product(const double *left, struct loraprof_matrix m, size_t outputs,
                            size_t depth, double scale, double *sum)
{
    if (m.column_stride != 1) {
        for (size_t k = 0; k < depth; k++)
            add_row(transposed(m), k, outputs, scale * left[k], sum);
    } else {
        for (size_t j = 0; j < outputs; j++)
            sum[j] += scale * reference_dot(left, m.data + j * m.row_stride, depth);
    }
}

void reference_add_matrix(struct reference *reference, struct loraprof_matrix m)
{
    const size_t columns = reference->shape.columns;
    for (size_t row = 0; row < kept_rows(reference); row++) {
        read_row(reference, m, row, columns, reference->actual);
        for (size_t j = 0; j < columns; j++)
            reference->expected[row * columns + j] += reference->actual[j];
    }
}

void reference_add_to_columns(struct reference *reference, size_t first, size_t count,
                              struct loraprof_matrix left, struct loraprof_matrix m, size_t depth,
                              double scale)
{
    for (size_t row = 0; row < kept_rows(reference); row++) {
        read_row(reference, left, row, depth, reference->left);
        add_row_product(reference->left, m, count, depth, scale,
                        reference->expected + row * reference->shape.columns + first);
    }
}

void reference_add_product(struct reference *reference, struct loraprof_matrix left,
                           struct loraprof_matrix m, size_t depth, double scale)
{
    reference_add_to_columns(reference, 0, reference->shape.columns, left, m, depth, scale);
}

void reference_add_adapter_to_row(struct reference *reference, size_t row, struct loraprof_matrix x,
                                  const struct reference_adapter *adapter)
{
    const struct reference_shape *const shape = &reference->shape;
    read_row(reference, x, row, shape->depth, reference->left);
    memset(reference->low_rank, 0, shape->rank * sizeof(double));
    add_row_product(reference->left, adapter->a, shape->rank, shape->depth, 1, reference->low_rank);
    add_row_product(reference->low_rank, adapter->b, shape->columns, shape->rank, adapter->scale,
                    reference->expected + row * shape->columns);
}

void reference_add_adapter(struct reference *reference, struct loraprof_matrix x,
                           const struct reference_adapter *adapter)
{
    for (size_t row = 0; row < kept_rows(reference); row++)
        reference_add_adapter_to_row(reference, row, x, adapter);
}

void reference_scale_columns(struct reference *reference, const float *gains)
{
    const size_t columns = reference->shape.columns;
    for (size_t i = 0; i < kept_rows(reference) * columns; i++)
        reference->expected[i] *= (double)gains[i % columns];
}

struct mismatch reference_compare(const struct reference *reference, const char *name,
                                  struct loraprof_matrix actual)
{
    const struct reference_shape *const shape = &reference->shape;
    struct mismatch worst = {.name = name};
    double magnitude = shape->typical * (reference->sums_rows ? sqrt((double)shape->rows) : 1);
    for (size_t row = 0; row < kept_rows(reference); row++) {
        read_row(reference, actual, row, shape->columns, reference->actual);
        for (size_t j = 0; j < shape->columns; j++) {
            const double expected = reference->expected[row * shape->columns + j];
            const double value = reference->actual[j];
            const double error = isnan(value) ? HUGE_VAL : fabs(value - expected);
            if (error > worst.rel_error)
                worst = (struct mismatch){error, name,     reference->sums_rows ? SUMMED_ROWS : row,
                                          j,     expected, value};
            if (fabs(expected) > magnitude)
                magnitude = fabs(expected);
        }
    }
    worst.rel_error /= magnitude;
    return worst;
}

void reference_poison(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
}

bool reference_expect_cleared(const float *gradients, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (gradients[i] != 0)
            return FAIL(error, "wrong result: it did not clear the gradients");
    return true;
}

/* In strips, so that a transposed matrix is read by whole cache lines. */
void matrix_copy(struct loraprof_matrix from, size_t rows, size_t columns, float *to)
{
    enum { STRIP = 64 };
    for (size_t first = 0; first < columns; first += STRIP)
        for (size_t row = 0; row < rows; row++)
            for (size_t column = first; column < first + STRIP && column < columns; column++)
                to[row * columns + column] =
                    from.data[row * from.row_stride + column * from.column_stride];
}
