#include "workloads/providers/openblas/trained_factor.h"

static void shortlist_for(struct trained_factor *factor, enum factor_use use,
                          struct blas_product product, const struct platform *platform,
                          const struct ring_part operands[3])
{
    struct candidates *const shortlist = &factor->shortlists[factor->transposed][use];
    candidates_add(shortlist, product);
    search_shortlist(shortlist, platform, operands[0], operands[1], operands[2]);
}

static void use_layout(struct trained_factor *factor, bool transposed)
{
    factor->transposed = transposed;
    for (enum factor_use use = 0; use < FACTOR_USES; use++)
        factor->products[use] = factor->shortlists[transposed][use].products[0];
}

void trained_factor_shortlist(struct trained_factor *factor, const struct platform *platform,
                              struct ring *state, struct ring *low_rank_ring,
                              struct ring *wide_ring)
{
    const size_t batch = factor->batch, rank = factor->rank, length = factor->length;
    const struct ring_part weights = {state, factor->offset},
                           gradient = {state, factor->gradient_offset};
    const struct ring_part low_rank = {low_rank_ring, 0}, wide = {wide_ring, 0};
    for (int layout = 0; layout < 2; layout++) {
        const bool transposed = factor->transposed = layout;
        shortlist_for(factor, FACTOR_PROJECT,
                      (struct blas_product){batch, rank, length, 1, .transposed = transposed},
                      platform, (struct ring_part[]){wide, weights, low_rank});
        if (factor->expands)
            shortlist_for(factor, FACTOR_EXPAND,
                          (struct blas_product){batch, length, rank, TINY_SCALE, true,
                                                .transposed = !transposed},
                          platform, (struct ring_part[]){low_rank, weights, wide});
        shortlist_for(factor, FACTOR_OUTER,
                      (struct blas_product){transposed ? length : rank, transposed ? rank : length,
                                            batch, TINY_SCALE, true, .transposed = true,
                                            .left_transposed = true},
                      platform,
                      (struct ring_part[]){transposed ? wide : low_rank,
                                           transposed ? low_rank : wide, gradient});
    }
    use_layout(factor, false);
}

struct layout_trial {
    struct trained_factor *factor;
    struct row_call row;
};

static void call_in_layout(void *context, size_t layout)
{
    const struct layout_trial *const trial = context;
    use_layout(trial->factor, layout);
    trial->row.call(trial->row.operands, NULL);
}

void trained_factor_choose(struct trained_factor *factor, struct row_call row)
{
    use_layout(factor,
               search_fastest(row.clock, 2, call_in_layout, &(struct layout_trial){factor, row}));
    for (enum factor_use use = 0; use < FACTOR_USES; use++)
        search_in_row(&factor->shortlists[factor->transposed][use], &factor->products[use], row);
}

struct loraprof_matrix trained_factor_matrix(const struct trained_factor *factor,
                                             const float *values)
{
    return factor->transposed ? (struct loraprof_matrix){values, 1, factor->rank}
                              : (struct loraprof_matrix){values, factor->length, 1};
}

void trained_factor_project(const struct trained_factor *factor, const struct blas *blas,
                            const float *state, const float *wide, float *low_rank)
{
    blas_multiply(blas, &factor->products[FACTOR_PROJECT], wide, state + factor->offset, low_rank);
}

void trained_factor_expand(const struct trained_factor *factor, const struct blas *blas,
                           const float *state, float scale, const float *low_rank, float *wide)
{
    struct blas_product product = factor->products[FACTOR_EXPAND];
    product.scale = scale;
    blas_multiply(blas, &product, low_rank, state + factor->offset, wide);
}

void trained_factor_add_gradient(const struct trained_factor *factor, const struct blas *blas,
                                 float *state, float scale, const float *low_rank,
                                 const float *wide)
{
    struct blas_product product = factor->products[FACTOR_OUTER];
    product.scale = scale;
    blas_multiply(blas, &product, factor->transposed ? wide : low_rank,
                  factor->transposed ? low_rank : wide, state + factor->gradient_offset);
}
