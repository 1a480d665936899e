/* Register tiles for NF4 weights, which are looked up and then multiplied in f32. */
#ifndef KERNELS_TEMPLATES_NF4_TILES_H
#define KERNELS_TEMPLATES_NF4_TILES_H

#include "kernels/block_layout.h"
#include "kernels/templates/tile.h"

/* Eight inputs. With `scales`, each weight is scaled before it is used. */
INLINE void nf4_line(vec *sums, size_t rows, size_t vectors, size_t sets,
                     const struct dense_tile *tile, const float *x, const char *line,
                     const char *scales)
{
    const size_t x_row = tile->x_row / sizeof(float);
    UNROLLED
    for (unsigned k = 0; k < 8; k++) {
        vec inputs[TILE_ROWS], weights[ACCUMULATORS];
        UNROLLED
        for (size_t i = 0; i < rows * vectors; i++) {
            const struct place at = place_of(i, rows, vectors);
            vec *const sum = &sums[(k % sets * rows + at.row) * vectors + at.column];
            if (at.row == 0) {
                const uvec levels = (uvec)read_vector(READ_F32, line, tile->panel_bytes, at.column);
                weights[at.column] = vec_look_up(nf4_values, levels >> 4 * k);
                if (scales)
                    weights[at.column] *=
                        read_vector(READ_F32, scales, tile->panel_bytes, at.column);
            }
            if (at.column == 0)
                inputs[at.row] = vec_splat(x[at.row * x_row + k]);
            *sum = add_product(rows, vectors, inputs[at.row], weights[at.column], *sum);
        }
    }
}

/* Where the registers hold a second set of sums, those are scaled in place of the weights. */
INLINE void nf4_tile(size_t rows, size_t panels, const struct dense_tile *tile)
{
    const size_t vectors = panels * PANEL_VECTORS, count = rows * vectors;
    const bool scales_sums = 2 * count <= ACCUMULATORS;
    const size_t sets = scales_sums ? sets_for(count, 4, ACCUMULATORS - count) : 1;
    vec sums[ACCUMULATORS], unscaled[ACCUMULATORS];
    vec_clear(sums, count);
    const float *x = tile->x;
    const char *block = tile->weights, *ahead = tile->prefetch.start;
    for (size_t left = tile->depth; left > 0; left--, block += NF4_BLOCK_BYTES) {
        vec_clear(unscaled, sets * count);
        ahead = prefetch_line(tile, panels, ahead);
        ROLLED
        for (size_t line = 0; line < NF4_LINES; line++, x += 8) {
            ahead = prefetch_line(tile, panels, ahead);
            nf4_line(scales_sums ? unscaled : sums, rows, vectors, sets, tile, x,
                     block + line * LINE_BYTES, scales_sums ? NULL : block + NF4_SCALES);
        }
        if (!scales_sums)
            continue;
        add_sets(unscaled, count, sets);
        UNROLLED
        for (size_t i = 0; i < count; i++)
            sums[i] = vec_fma(
                unscaled[i],
                read_vector(READ_F32, block + NF4_SCALES, tile->panel_bytes, i % vectors), sums[i]);
    }
    store_sums(sums, rows, vectors, tile);
}

static void pad_for_nf4(const float *x, size_t count, void *to)
{
    memcpy(to, x, count * sizeof *x);
    memset((float *)to + count, 0, (size_round_up(count, NF4_BLOCK) - count) * sizeof *x);
}

#endif
