#ifndef KERNELS_TEMPLATES_FLOAT_TILES_H
#define KERNELS_TEMPLATES_FLOAT_TILES_H

#include "kernels/templates/tile.h"

INLINE void float_tile(size_t rows, size_t panels, const struct dense_tile *tile, bool is_bf16)
{
    const size_t vectors = panels * PANEL_VECTORS;
    if (rows > TILE_ROWS || rows * vectors > ACCUMULATORS)
        return;
    vec sums[ACCUMULATORS];
    vec_clear(sums, rows * vectors);

    const size_t x_row = tile->x_row, panel_bytes = tile->panel_bytes;
    const enum lane first = is_bf16 ? LOW_HALF : WHOLE_LANE;
    const enum lane second = is_bf16 ? HIGH_HALF : WHOLE_LANE;
    const float *x = tile->x;
    const char *weights = tile->weights, *ahead = tile->prefetch;
    for (const float *const end = x + tile->depth / 2 * 2; x < end; x += 2) {
        ahead = prefetch_line(tile, panels, ahead);
        multiply_step(sums, rows, vectors, x, x_row, weights, panel_bytes, first);
        if (!is_bf16) {
            ahead = prefetch_line(tile, panels, ahead);
            weights += LINE_BYTES;
        }
        multiply_step(sums, rows, vectors, x + 1, x_row, weights, panel_bytes, second);
        weights += LINE_BYTES;
    }
    if (tile->depth % 2)
        multiply_step(sums, rows, vectors, x, x_row, weights, panel_bytes, first);
    finish_dense(sums, rows, vectors, tile);
}

INLINE void f32_tile(size_t rows, size_t panels, const struct dense_tile *tile)
{
    float_tile(rows, panels, tile, false);
}

INLINE void bf16_tile(size_t rows, size_t panels, const struct dense_tile *tile)
{
    float_tile(rows, panels, tile, true);
}

INLINE void update_strip(size_t rows, size_t panels, const struct update_strip *strip)
{
    const size_t vectors = panels * PANEL_VECTORS;
    if (rows > TILE_ROWS || rows * vectors > ACCUMULATORS)
        return;
    struct product product = strip->product;
    const struct target target = strip->target;
    for (size_t tile = 0, offset = 0; tile < strip->tiles; tile++) {
        vec sums[ACCUMULATORS];
        vec_clear(sums, rows * vectors);
        multiply(sums, rows, vectors, product);
        const vec scale = vec_splat(strip->scale);
        UNROLLED
        for (size_t i = 0; i < rows * vectors; i++) {
            float *const at = target_at(&target, i / vectors, i % vectors) + offset;
            vec_store(at, vec_fma(scale, sums[i], vec_load(at)));
        }
        product.left += strip->left_advance;
        product.right += strip->right_advance;
        offset += strip->target_advance;
    }
}

struct dot_lines {
    const float *x[DOT_MAX_ROWS], *a[DOT_MAX_RANKS];
};

/* `count` floats, from x_at and a_at on. */
INLINE void dot_step(vec *sums, size_t rows, size_t ranks, const struct dot_lines *lines,
                     size_t x_at, size_t a_at, size_t count)
{
    vec xs[DOT_MAX_ROWS], as[DOT_MAX_RANKS];
    UNROLLED
    for (size_t i = 0; i < rows * ranks; i++) {
        const struct place at = place_of(i, rows, ranks);
        const float *const x = lines->x[at.row] + x_at;
        vec *const sum = &sums[at.row * ranks + at.column];
        if (at.row == 0)
            as[at.column] = held_for(rows, vec_load(lines->a[at.column] + a_at));
        if (at.column == 0)
            xs[at.row] =
                count >= VECTOR_FLOATS ? held_for(ranks, vec_load(x)) : vec_load_first(x, count);
        *sum = vec_fma(xs[at.row], as[at.column], *sum);
    }
}

INLINE void dot_store(const vec *sums, size_t rows, size_t ranks, const struct dot_tile *tile)
{
    float totals[ACCUMULATORS];
    UNROLLED
    for (size_t i = 0; i < rows * ranks; i += 4)
        vec_sum4(sums[i], sums[i + 1], sums[i + 2], sums[i + 3], totals + i);
    UNROLLED
    for (size_t i = 0; i < rows * ranks; i++) {
        float *const narrow = tile->narrow + i / ranks * tile->narrow_row + i % ranks;
        *narrow = tile->scale * totals[i] + (tile->first > 0 ? *narrow : 0);
    }
}

INLINE void dot_tile(size_t rows, size_t ranks, const struct dot_tile *tile)
{
    const size_t count = rows * ranks;
    if (rows > DOT_ROWS || count > ACCUMULATORS)
        return;
    struct dot_lines lines;
    memcpy(lines.x, tile->x, rows * sizeof lines.x[0]);
    memcpy(lines.a, tile->a, ranks * sizeof lines.a[0]);
    vec sums[ACCUMULATORS];
    vec_clear(sums, ACCUMULATORS);

    /* A small tile keeps several sets of sums, or each step would wait for the last. */
    const size_t sets = count <= 2 ? 4 : 1 + (2 * count <= ACCUMULATORS);
    const size_t steps = sets > PANEL_VECTORS ? sets : PANEL_VECTORS;
    const size_t a_chunk = tile->a_chunk, end = tile->end;
    size_t k = tile->first, chunk = k / PANEL * a_chunk;
    for (; k + steps * VECTOR_FLOATS <= end; k += steps * VECTOR_FLOATS) {
        UNROLLED
        for (size_t step = 0; step < steps; step++)
            dot_step(sums + step % sets * count, rows, ranks, &lines, k + step * VECTOR_FLOATS,
                     chunk + step / PANEL_VECTORS * a_chunk + step % PANEL_VECTORS * VECTOR_FLOATS,
                     VECTOR_FLOATS);
        chunk += steps / PANEL_VECTORS * a_chunk;
    }
    for (; k < end; k += VECTOR_FLOATS)
        dot_step(sums, rows, ranks, &lines, k, k / PANEL * a_chunk + k % PANEL, end - k);
    UNROLLED
    for (size_t i = sets * count - 1; i >= count; i--)
        sums[i % count] += sums[i];
    dot_store(sums, rows, ranks, tile);
}

DEFINE_TILES(f32_tile, dense_tile)
DEFINE_TILES(bf16_tile, dense_tile)
DEFINE_TILES(update_strip, update_strip)
DEFINE_DOTS(dot_tile, dot_tile)

#endif
