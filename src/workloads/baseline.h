/* Weight matrices as OpenBLAS likes them best. They are also the source of our packed copies. */
#ifndef WORKLOADS_BASELINE_H
#define WORKLOADS_BASELINE_H

#include "workloads/blas.h"
#include "workloads/ring.h"

struct baseline {
    struct blas_product product;
    struct ring ring;
    size_t stride; /* floats from one matrix to the next within a copy */
};

void baseline_lay_out(struct baseline *baseline, struct arena *arena, struct blas_product product,
                      size_t matrices, size_t copies);

/* Random weights, of a size that makes the product's outputs as large as its inputs. */
void baseline_fill(struct baseline *baseline, uint64_t seed);

/*
 * Races the routines on both layouts, and keeps the fastest. Random weights are as random when
 * read transposed, so nothing moves: call this before baseline_matrix().
 */
void baseline_choose(struct baseline *baseline, const struct platform *platform, struct ring *lefts,
                     struct ring *results);

/* Gives every copy these weights, in the layout that was chosen. */
void baseline_set(struct baseline *baseline, struct loraprof_matrix m);

static inline struct loraprof_matrix baseline_matrix(const struct baseline *baseline, size_t index)
{
    const float *const first = ring_first(&baseline->ring);
    return blas_matrix(&baseline->product, first + index * baseline->stride);
}

/* With the first matrix of the next copy. */
static inline void baseline_multiply(struct baseline *baseline, const struct platform *platform,
                                     const float *left, float *result)
{
    blas_multiply(platform->blas, &baseline->product, left, ring_next(&baseline->ring), result);
}

/* Adds the routine's name to the kernel, and the weights to the bytes. */
void baseline_describe(const struct baseline *baseline, struct variant_facts *facts);

#endif
