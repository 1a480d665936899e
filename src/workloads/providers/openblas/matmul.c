#include "workloads/providers/openblas/matmul.h"

#include <math.h>

#include "base/sizes.h"
#include "workloads/verify/reference.h"

void baseline_lay_out(struct baseline *baseline, struct arena *arena, struct blas_product product,
                      size_t matrices, size_t copies)
{
    baseline->product = product;
    baseline->stride = size_round_up(product.outputs * product.depth, CACHE_LINE / sizeof(float));
    ring_lay_out(&baseline->ring, arena, matrices * baseline->stride * sizeof(float), copies);
}

void baseline_fill(struct baseline *baseline, uint64_t seed)
{
    ring_fill(&baseline->ring, seed,
              sqrtf(3 / (float)baseline->product.depth) / baseline->product.scale);
}

void baseline_heat(struct baseline *baseline, const struct platform *platform, struct ring *lefts,
                   struct ring *results)
{
    for (int layout = 0; layout < 2; layout++) {
        baseline->product.transposed = layout;
        race_enter(&baseline->shortlist, baseline->product);
    }
    race_heat(&baseline->shortlist, platform, (struct source){lefts, 0},
              (struct source){&baseline->ring, 0}, (struct source){results, 0});
    baseline->product = baseline->shortlist.products[0];
}

void baseline_choose_pair(struct baseline *a, struct baseline *b, const struct platform *platform,
                          struct ring *x, struct ring *narrow, struct ring *y, struct row_call row)
{
    baseline_heat(a, platform, x, narrow);
    baseline_heat(b, platform, narrow, y);
    baseline_final(a, row);
    baseline_final(b, row);
}

void baseline_set(struct baseline *baseline, struct loraprof_matrix m)
{
    const struct blas_product *const product = &baseline->product;
    if (product->transposed)
        matrix_copy(transposed(m), product->depth, product->outputs, ring_first(&baseline->ring));
    else
        matrix_copy(m, product->outputs, product->depth, ring_first(&baseline->ring));
    ring_replicate(&baseline->ring);
}

void baseline_describe(const struct baseline *baseline, struct variant_facts *facts)
{
    blas_name_routine(&baseline->product, facts);
    facts->weight_bytes += (double)baseline->ring.bytes;
}
