/* Weight matrices in the layout, and with the routine, that OpenBLAS is fastest on. */
#ifndef WORKLOADS_PROVIDERS_OPENBLAS_WEIGHTS_H
#define WORKLOADS_PROVIDERS_OPENBLAS_WEIGHTS_H

#include "workloads/providers/openblas/search.h"

struct blas_weights {
    struct blas_product product;
    struct candidates shortlist;
    struct ring ring;
    size_t stride; /* floats from one matrix to the next within a copy */
};

void blas_weights_lay_out(struct blas_weights *weights, struct arena *arena,
                          struct blas_product product, size_t matrices, size_t copies);

/* Random weights, of a size that makes the product's outputs as large as its inputs. */
void blas_weights_fill(struct blas_weights *weights, uint64_t seed);

/*
 * The two steps of search.h, over both layouts. Shortlist all of a row's matmuls before choosing
 * any. The weights must be random: they are then as good when read transposed, so nothing is moved.
 * blas_weights_matrix() is valid only afterwards.
 */
void blas_weights_shortlist(struct blas_weights *weights, const struct platform *platform,
                            struct ring *lefts, struct ring *results);

static inline void blas_weights_choose(struct blas_weights *weights, struct row_call row)
{
    search_in_row(&weights->shortlist, &weights->product, row);
}

/* Both steps, for a row that multiplies x by `a` into `low_rank`, and that by `b` into y. */
void blas_weights_choose_pair(struct blas_weights *a, struct blas_weights *b,
                              const struct platform *platform, struct ring *x,
                              struct ring *low_rank, struct ring *y, struct row_call row);

/* Gives every copy these weights, in the layout that was chosen. */
void blas_weights_set(struct blas_weights *weights, struct loraprof_matrix m);

static inline struct loraprof_matrix blas_weights_matrix(const struct blas_weights *weights,
                                                         size_t index)
{
    const float *const first = ring_first(&weights->ring);
    return blas_matrix(&weights->product, first + index * weights->stride);
}

/* With the first matrix of the next copy. */
static inline void blas_weights_multiply(struct blas_weights *weights,
                                         const struct platform *platform, const float *left,
                                         float *result)
{
    blas_multiply(platform->blas, &weights->product, left, ring_next(&weights->ring), result);
}

/* Adds the routine's name to the kernel, and the weights to the bytes. */
void blas_weights_describe(const struct blas_weights *weights, struct variant_facts *facts);

#endif
