/* A or Bᵀ, with its gradient, as OpenBLAS trains it fastest. Both are rank x length. */
#ifndef WORKLOADS_PROVIDERS_OPENBLAS_TRAINED_FACTOR_H
#define WORKLOADS_PROVIDERS_OPENBLAS_TRAINED_FACTOR_H

#include "workloads/providers/openblas/search.h"

enum factor_use {
    FACTOR_PROJECT, /* low_rank = wide factorᵀ */
    FACTOR_EXPAND,  /* wide += scale low_rank factor */
    FACTOR_OUTER,   /* gradient += scale low_rankᵀ wide */
    FACTOR_USES
};

struct trained_factor {
    size_t batch, rank, length;
    bool expands;
    size_t offset, gradient_offset; /* floats into a copy of the state */
    bool transposed;                /* both are stored as length x rank */
    struct blas_product products[FACTOR_USES];
    struct candidates shortlists[2][FACTOR_USES]; /* by `transposed` */
};

/* A scale this small keeps the sums from growing during a search. */
#define TINY_SCALE 0x1p-40f

/*
 * The two steps of search.h, for both layouts and each use. They overwrite `low_rank`, `wide` and
 * the gradients.
 */
void trained_factor_shortlist(struct trained_factor *factor, const struct platform *platform,
                              struct ring *state, struct ring *low_rank, struct ring *wide);
void trained_factor_choose(struct trained_factor *factor, struct row_call row);

/* `values` is the factor or its gradient. */
struct loraprof_matrix trained_factor_matrix(const struct trained_factor *factor,
                                             const float *values);

void trained_factor_project(const struct trained_factor *factor, const struct blas *blas,
                            const float *state, const float *wide, float *low_rank);
void trained_factor_expand(const struct trained_factor *factor, const struct blas *blas,
                           const float *state, float scale, const float *low_rank, float *wide);
void trained_factor_add_gradient(const struct trained_factor *factor, const struct blas *blas,
                                 float *state, float scale, const float *low_rank,
                                 const float *wide);

#endif
