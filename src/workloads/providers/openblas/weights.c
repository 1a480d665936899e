#include "workloads/providers/openblas/weights.h"

#include <math.h>

#include "base/sizes.h"
#include "workloads/verify/reference.h"

void blas_weights_lay_out(struct blas_weights *weights, struct arena *arena,
                          struct blas_product product, size_t matrices, size_t copies)
{
    weights->product = product;
    weights->stride = size_round_up(product.outputs * product.depth, CACHE_LINE / sizeof(float));
    ring_lay_out(&weights->ring, arena, matrices * weights->stride * sizeof(float), copies);
}

void blas_weights_fill(struct blas_weights *weights, uint64_t seed)
{
    ring_fill(&weights->ring, seed, weight_limit(weights->product.depth) / weights->product.scale);
}

void blas_weights_shortlist(struct blas_weights *weights, const struct platform *platform,
                            struct ring *lefts, struct ring *results)
{
    for (int layout = 0; layout < 2; layout++) {
        weights->product.transposed = layout;
        candidates_add(&weights->shortlist, weights->product);
    }
    search_shortlist(&weights->shortlist, platform, (struct ring_part){lefts, 0},
                     (struct ring_part){&weights->ring, 0}, (struct ring_part){results, 0});
    weights->product = weights->shortlist.products[0];
}

void blas_weights_choose_pair(struct blas_weights *a, struct blas_weights *b,
                              const struct platform *platform, struct ring *x,
                              struct ring *low_rank, struct ring *y, struct row_call row)
{
    blas_weights_shortlist(a, platform, x, low_rank);
    blas_weights_shortlist(b, platform, low_rank, y);
    blas_weights_choose(a, row);
    blas_weights_choose(b, row);
}

void blas_weights_set(struct blas_weights *weights, struct loraprof_matrix m)
{
    const struct blas_product *const product = &weights->product;
    if (product->transposed)
        matrix_copy(transposed(m), product->depth, product->outputs, ring_first(&weights->ring));
    else
        matrix_copy(m, product->outputs, product->depth, ring_first(&weights->ring));
    ring_replicate(&weights->ring);
}

void blas_weights_describe(const struct blas_weights *weights, struct variant_facts *facts)
{
    blas_name_routine(&weights->product, facts);
    facts->weight_bytes += (double)weights->ring.bytes;
}
