/* A weight matrix as OpenBLAS likes it best. It is also the source of our packed copies. */
#ifndef WORKLOADS_BASELINE_H
#define WORKLOADS_BASELINE_H

#include "base/random.h"
#include "workloads/blas.h"
#include "workloads/ring.h"

struct baseline {
    struct blas_product product;
    struct ring ring;
    float limit; /* of the random weights' magnitude */
};

/* The weights will be random, of a size that makes the product's outputs as large as its inputs. */
void baseline_lay_out(struct baseline *baseline, struct arena *arena, struct blas_product product,
                      size_t copies);
void baseline_fill(struct baseline *baseline, struct random *random);

/*
 * Times each routine that suits the shape on both layouts, and keeps the fastest. Random weights
 * are as random when read transposed, so nothing moves: call this before baseline_matrix().
 */
void baseline_choose(struct baseline *baseline, const struct platform *platform, const float *left,
                     struct ring *results);

static inline struct loraprof_matrix baseline_matrix(const struct baseline *baseline)
{
    return blas_matrix(&baseline->product, ring_first(&baseline->ring));
}

static inline void baseline_multiply(struct baseline *baseline, const struct platform *platform,
                                     const float *left, float *result)
{
    blas_multiply(platform->blas, &baseline->product, left, ring_next(&baseline->ring), result);
}

/* Adds the routine's name to the kernel, and the weights to the bytes. */
void baseline_describe(const struct baseline *baseline, struct variant_facts *facts);

#endif
