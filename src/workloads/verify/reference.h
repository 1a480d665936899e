/* The right answer, in double precision, built up as a sum of terms. */
#ifndef WORKLOADS_VERIFY_REFERENCE_H
#define WORKLOADS_VERIFY_REFERENCE_H

#include <loraprof/kernels.h>

#include "base/arena.h"
#include "workloads/verify/mismatch.h"

struct reference_shape {
    size_t rows, columns; /* of the result */
    size_t depth;         /* the most columns that a left operand has */
    size_t rank;          /* of the adapters, or 0 */
    bool by_row;          /* terms may be added to single rows */
    /*
     * The usual size of an element. A result of a few elements can cancel to almost nothing, so
     * errors are never taken relative to less than this.
     */
    double typical;
};

/*
 * A large result is checked through a random vector: its rows are summed with random weights, and
 * so are the left operands' rows, which costs one row's work. A wrong element still shows.
 */
struct reference {
    struct reference_shape shape;
    bool sums_rows;
    double *expected;
    double *left, *low_rank, *actual; /* scratch for one row */
};

void reference_lay_out(struct reference *reference, struct arena *arena,
                       struct reference_shape shape);

/* Sets every element to zero. */
void reference_clear(struct reference *reference);

/* Both must have the same shape. */
void reference_copy(struct reference *to, const struct reference *from);

/* += m, which is rows x columns */
void reference_add_matrix(struct reference *reference, struct loraprof_matrix m);

/* += scale x left Mᵀ, where left is rows x depth and M is columns x depth */
void reference_add_product(struct reference *reference, struct loraprof_matrix left,
                           struct loraprof_matrix m, size_t depth, double scale);

/* The same for `count` columns from `first` on, where M has only their rows. */
void reference_add_to_columns(struct reference *reference, size_t first, size_t count,
                              struct loraprof_matrix left, struct loraprof_matrix m, size_t depth,
                              double scale);

struct reference_adapter {
    struct loraprof_matrix a, b;
    double scale;
};

/* += s (x Aᵀ) Bᵀ. Adding to one row needs `by_row`; x is still the whole matrix. */
void reference_add_adapter(struct reference *reference, struct loraprof_matrix x,
                           const struct reference_adapter *adapter);
void reference_add_adapter_to_row(struct reference *reference, size_t row, struct loraprof_matrix x,
                                  const struct reference_adapter *adapter);

/* Multiplies each column by its gain. */
void reference_scale_columns(struct reference *reference, const float *gains);

/* `name` is the result's, and must be a constant. */
struct mismatch reference_compare(const struct reference *reference, const char *name,
                                  struct loraprof_matrix actual);

/* Random weights for a checksum. None is near zero, so that no wrong element can hide. */
void reference_draw_weights(float *weights, size_t count, uint64_t seed);

double reference_dot(const double *left, const float *right, size_t length);

bool reference_expect_cleared(const float *gradients, size_t count, struct error *error);

/* Fills an output with NaN, so that whatever a kernel fails to write shows. */
void reference_poison(float *values, size_t count);

/* Into dense rows. */
void matrix_copy(struct loraprof_matrix from, size_t rows, size_t columns, float *to);

static inline struct loraprof_matrix row_major(const float *data, size_t columns)
{
    return (struct loraprof_matrix){data, columns, 1};
}

static inline struct loraprof_matrix from_row(struct loraprof_matrix m, size_t row)
{
    return (struct loraprof_matrix){m.data + row * m.row_stride, m.row_stride, m.column_stride};
}

static inline struct loraprof_matrix transposed(struct loraprof_matrix m)
{
    return (struct loraprof_matrix){m.data, m.column_stride, m.row_stride};
}

#endif
