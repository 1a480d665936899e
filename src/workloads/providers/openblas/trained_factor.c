#include "workloads/providers/openblas/trained_factor.h"

static void run_heat(struct trained_factor *factor, enum factor_use use,
                     struct blas_product product, const struct platform *platform,
                     const struct source operands[3])
{
    struct entrants *const shortlist = &factor->shortlists[factor->transposed][use];
    race_enter(shortlist, product);
    race_heat(shortlist, platform, operands[0], operands[1], operands[2]);
}

static void use_layout(struct trained_factor *factor, bool transposed)
{
    factor->transposed = transposed;
    for (enum factor_use use = 0; use < FACTOR_USES; use++)
        factor->products[use] = factor->shortlists[transposed][use].products[0];
}

void trained_factor_heats(struct trained_factor *factor, const struct platform *platform,
                          struct ring *state, struct ring *narrow_ring, struct ring *wide_ring)
{
    const size_t batch = factor->batch, rank = factor->rank, length = factor->length;
    const struct source weights = {state, factor->offset},
                        gradient = {state, factor->gradient_offset};
    const struct source narrow = {narrow_ring, 0}, wide = {wide_ring, 0};
    for (int layout = 0; layout < 2; layout++) {
        const bool transposed = factor->transposed = layout;
        run_heat(factor, FACTOR_PROJECT,
                 (struct blas_product){batch, rank, length, 1, .transposed = transposed}, platform,
                 (struct source[]){wide, weights, narrow});
        if (factor->expands)
            run_heat(factor, FACTOR_EXPAND,
                     (struct blas_product){batch, length, rank, RACE_SCALE, true,
                                           .transposed = !transposed},
                     platform, (struct source[]){narrow, weights, wide});
        run_heat(
            factor, FACTOR_OUTER,
            (struct blas_product){transposed ? length : rank, transposed ? rank : length, batch,
                                  RACE_SCALE, true, .transposed = true, .left_transposed = true},
            platform,
            (struct source[]){transposed ? wide : narrow, transposed ? narrow : wide, gradient});
    }
    use_layout(factor, false);
}

struct layout_final {
    struct trained_factor *factor;
    struct row_call row;
};

static void call_in_layout(void *context, size_t layout)
{
    const struct layout_final *const final = context;
    use_layout(final->factor, layout);
    final->row.call(final->row.operands, NULL);
}

void trained_factor_finals(struct trained_factor *factor, struct row_call row)
{
    use_layout(factor,
               race_winner(row.clock, 2, call_in_layout, &(struct layout_final){factor, row}));
    for (enum factor_use use = 0; use < FACTOR_USES; use++)
        race_final(&factor->shortlists[factor->transposed][use], &factor->products[use], row);
}

struct loraprof_matrix trained_factor_matrix(const struct trained_factor *factor,
                                             const float *values)
{
    return factor->transposed ? (struct loraprof_matrix){values, 1, factor->rank}
                              : (struct loraprof_matrix){values, factor->length, 1};
}

void trained_factor_project(const struct trained_factor *factor, const struct blas *blas,
                            const float *state, const float *wide, float *narrow)
{
    blas_multiply(blas, &factor->products[FACTOR_PROJECT], wide, state + factor->offset, narrow);
}

void trained_factor_expand(const struct trained_factor *factor, const struct blas *blas,
                           const float *state, float scale, const float *narrow, float *wide)
{
    struct blas_product product = factor->products[FACTOR_EXPAND];
    product.scale = scale;
    blas_multiply(blas, &product, narrow, state + factor->offset, wide);
}

void trained_factor_add_gradient(const struct trained_factor *factor, const struct blas *blas,
                                 float *state, float scale, const float *narrow, const float *wide)
{
    struct blas_product product = factor->products[FACTOR_OUTER];
    product.scale = scale;
    blas_multiply(blas, &product, factor->transposed ? wide : narrow,
                  factor->transposed ? narrow : wide, state + factor->gradient_offset);
}
