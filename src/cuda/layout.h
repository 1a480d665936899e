/* The layouts of matrices in GPU memory. Pure host code. */
#ifndef CUDA_LAYOUT_H
#define CUDA_LAYOUT_H

#include "cuda/module.h"

/* A view of `count` host matrices of one shape, one after the other. */
struct matrix {
    const float *values;
    size_t count, rows, columns;
    size_t row_step, column_step;
};

/*
 * A matrix padded with zeros to `rows` x `columns`: row-major, or else in the fragments of
 * arithmetic.cuh, with `depth` fragments of inputs and `height` tiles of outputs interleaved so
 * that a lane's share of them is adjacent.
 */
struct layout {
    enum cuda_type type;
    size_t rows, columns;
    size_t depth, height; /* 0 for row-major */
};

struct matrix matrix_dense(const float *values, size_t count, size_t rows, size_t columns);
struct matrix matrix_transposed(struct matrix matrix);

/* Row-major, with rows that start on a multiple of `pitch_bytes`. */
struct layout layout_rows(enum cuda_type type, const struct matrix *matrix, size_t pitch_bytes);

/* In fragments, with a multiple of `tiles` tiles of outputs. */
struct layout layout_fragments(enum cuda_type type, const struct matrix *matrix, size_t depth,
                               size_t height, size_t tiles);

/* Of one matrix. */
size_t layout_bytes(const struct layout *layout);

/* Writes all of the view's matrices into zeroed memory, rounding to the nearest. */
void layout_write(const struct layout *layout, const struct matrix *matrix, void *memory);

/* Reads a row-major matrix back. */
void layout_read(const struct layout *layout, const void *memory, size_t columns, float *values);

#endif
