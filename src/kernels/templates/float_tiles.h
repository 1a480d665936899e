/* Register tiles for base weights of f32, f16 and bf16. */
#ifndef KERNELS_TEMPLATES_FLOAT_TILES_H
#define KERNELS_TEMPLATES_FLOAT_TILES_H

#include "kernels/templates/tile.h"

#define FLOAT_LIMITS                                                                               \
    {                                                                                              \
        TILE_ROWS, (size_t)ACCUMULATORS *VECTOR_FLOATS                                             \
    }

/* Takes two inputs at a time, which are read in these two ways. */
INLINE void float_tile(size_t rows, size_t panels, const struct dense_tile *tile,
                       enum reading first, enum reading second, bool prefetches)
{
    const size_t vectors = panels * PANEL_VECTORS, count = rows * vectors;
    const size_t sets = sets_for(count, 2, ACCUMULATORS);
    vec sums[ACCUMULATORS];
    vec_clear(sums, sets * count);

    const size_t x_row = tile->x_row / sizeof(float), panel_bytes = tile->panel_bytes;
    const size_t fetched_panels = prefetches ? panels : 0;
    const size_t to_second = first == READ_F32   ? LINE_BYTES
                             : first == READ_F16 ? LINE_BYTES / 2
                                                 : 0;
    const float *x = tile->x;
    const char *weights = tile->weights, *ahead = tile->prefetch.start;
    for (const float *const end = x + tile->depth / 2 * 2; x < end; x += 2) {
        ahead = prefetch_line(tile, fetched_panels, ahead);
        multiply_step(sums, rows, vectors, x, x_row, weights, panel_bytes, first);
        if (first == READ_F32)
            ahead = prefetch_line(tile, fetched_panels, ahead);
        multiply_step(sums + (sets - 1) * count, rows, vectors, x + 1, x_row, weights + to_second,
                      panel_bytes, second);
        weights += first == READ_F32 ? 2 * LINE_BYTES : LINE_BYTES;
    }
    if (tile->depth % 2)
        multiply_step(sums, rows, vectors, x, x_row, weights, panel_bytes, first);
    add_sets(sums, count, sets);
    store_sums(sums, rows, vectors, tile);
}

INLINE void f32_tile(size_t rows, size_t panels, const struct dense_tile *tile)
{
    if (rows == 1 && tile->prefetch.step == 0)
        float_tile(rows, panels, tile, READ_F32, READ_F32, false);
    else
        float_tile(rows, panels, tile, READ_F32, READ_F32, true);
}

INLINE void f16_tile(size_t rows, size_t panels, const struct dense_tile *tile)
{
    float_tile(rows, panels, tile, READ_F16, READ_F16, true);
}

INLINE void bf16_tile(size_t rows, size_t panels, const struct dense_tile *tile)
{
    float_tile(rows, panels, tile, READ_LOW_BF16, READ_HIGH_BF16, true);
}

UNINSTRUMENTED static size_t spin_floats(size_t iterations)
{
    volatile vec half = vec_splat(0.5f);
    const vec factor = half;
    vec sums[ACCUMULATORS];
    UNROLLED
    for (size_t i = 0; i < ACCUMULATORS; i++)
        sums[i] = half;
    for (size_t iteration = 0; iteration < iterations; iteration++) {
        UNROLLED
        for (size_t i = 0; i < ACCUMULATORS; i++)
            sums[i] = vec_fma(factor, factor, sums[i]);
    }
    UNROLLED
    for (size_t i = 0; i < ACCUMULATORS; i++)
        half = sums[i];
    return iterations * ACCUMULATORS * VECTOR_FLOATS;
}

#endif
