/* Weight matrices as OpenBLAS likes them best. They are also the source of our packed copies. */
#ifndef WORKLOADS_PROVIDERS_OPENBLAS_MATMUL_H
#define WORKLOADS_PROVIDERS_OPENBLAS_MATMUL_H

#include "workloads/providers/openblas/selection.h"

struct baseline {
    struct blas_product product;
    struct entrants shortlist;
    struct ring ring;
    size_t stride; /* floats from one matrix to the next within a copy */
};

void baseline_lay_out(struct baseline *baseline, struct arena *arena, struct blas_product product,
                      size_t matrices, size_t copies);

/* Random weights, of a size that makes the product's outputs as large as its inputs. */
void baseline_fill(struct baseline *baseline, uint64_t seed);

/*
 * Races the routines on both layouts, in a heat and then a final (see race.h). Run the heats of all
 * a row's products before its finals. Random weights are as random when read transposed, so nothing
 * moves: finish both before baseline_matrix().
 */
void baseline_heat(struct baseline *baseline, const struct platform *platform, struct ring *lefts,
                   struct ring *results);

static inline void baseline_final(struct baseline *baseline, struct row_call row)
{
    race_final(&baseline->shortlist, &baseline->product, row);
}

/* Both steps, for a row whose call goes down through `a` into `narrow`, and up through `b`. */
void baseline_choose_pair(struct baseline *a, struct baseline *b, const struct platform *platform,
                          struct ring *x, struct ring *narrow, struct ring *y, struct row_call row);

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
