#include "workloads/trained_factor.h"

static void enter(struct race *race, const struct trained_factor *factor, bool transposed,
                  struct ring *state, struct source narrow, struct source wide)
{
    const size_t batch = factor->batch, rank = factor->rank, length = factor->length;
    const struct source weights = {state, factor->offset},
                        gradient = {state, factor->gradient_offset};
    const unsigned heat = transposed ? FACTOR_USES : 0;
    race_enter(race, heat + FACTOR_PROJECT,
               (struct blas_product){batch, rank, length, 1, .transposed = transposed}, wide,
               weights, narrow);
    /* A scale this small keeps the race's repeated sums from growing. */
    const float scale = 0x1p-40f;
    if (factor->expands)
        race_enter(
            race, heat + FACTOR_EXPAND,
            (struct blas_product){batch, length, rank, scale, true, .transposed = !transposed},
            narrow, weights, wide);
    race_enter(race, heat + FACTOR_OUTER,
               (struct blas_product){transposed ? length : rank, transposed ? rank : length, batch,
                                     scale, true, .transposed = true, .left_transposed = true},
               transposed ? wide : narrow, transposed ? narrow : wide, gradient);
}

void trained_factor_choose(struct trained_factor *factor, const struct platform *platform,
                           struct ring *state, struct ring *narrow, struct ring *wide)
{
    struct race race = {0};
    for (int layout = 0; layout < 2; layout++)
        enter(&race, factor, layout, state, (struct source){narrow, 0}, (struct source){wide, 0});
    race_run(&race, platform);

    double total_ns[2] = {0};
    for (unsigned heat = 0; heat < 2 * FACTOR_USES; heat++)
        if (race_winner(&race, heat))
            total_ns[heat / FACTOR_USES] += race_winner(&race, heat)->best_ns;
    factor->transposed = total_ns[1] < total_ns[0];
    for (unsigned use = 0; use < FACTOR_USES; use++) {
        const struct entrant *const winner =
            race_winner(&race, (factor->transposed ? FACTOR_USES : 0) + use);
        if (winner)
            factor->products[use] = winner->product;
    }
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
