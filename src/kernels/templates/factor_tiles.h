/* Register tiles for the low-rank matmuls, with A or B in f32, f16 or bf16. */
#ifndef KERNELS_TEMPLATES_FACTOR_TILES_H
#define KERNELS_TEMPLATES_FACTOR_TILES_H

#include "kernels/templates/tile.h"

struct shallow_operands {
    vec lefts[SHALLOW_DEPTH][TILE_ROWS], rights[SHALLOW_DEPTH][ACCUMULATORS];
};

INLINE vec left_at(const struct product *product, size_t k, size_t row)
{
    return vec_splat(product->left[k * product->left_step + row * product->left_row]);
}

INLINE vec right_at(const struct product *product, size_t k, size_t vector)
{
    return vec_load(vector_at(product->right + k * product->right_step,
                              product->right_panel * sizeof(float), vector));
}

/* Updates the target one cache line at a time. The operand that advances is loaded on first use. */
INLINE void shallow_tile(size_t rows, size_t vectors, size_t depth, bool left_moves,
                         const struct update_strip *strip, size_t offset,
                         struct shallow_operands *held)
{
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++) {
        const size_t row = i / PANEL_VECTORS % rows;
        const size_t vector = i / (PANEL_VECTORS * rows) * PANEL_VECTORS + i % PANEL_VECTORS;
        float *const at = target_at(&strip->target, row, vector) + offset;
        vec sum = vec_load(at);
        UNROLLED
        for (size_t k = 0; k < depth; k++) {
            if (left_moves && vector == 0)
                held->lefts[k][row] = left_at(&strip->product, k, row);
            if (!left_moves && row == 0)
                held->rights[k][vector] = right_at(&strip->product, k, vector);
            sum = vec_fma(held->lefts[k][row], held->rights[k][vector], sum);
        }
        vec_store(at, sum);
    }
}

/* At a depth of 1 or 2, the operand that does not advance stays in registers, already scaled. */
INLINE void shallow_strip(size_t rows, size_t vectors, size_t depth, bool left_moves,
                          const struct update_strip *request)
{
    struct update_strip strip = *request;
    struct shallow_operands held;
    const size_t still = depth * (left_moves ? vectors : rows);
    UNROLLED
    for (size_t i = 0; i < still; i++) {
        if (left_moves)
            held.rights[i % depth][i / depth] =
                strip.scale * right_at(&strip.product, i % depth, i / depth);
        else
            held.lefts[i % depth][i / depth] =
                strip.scale * left_at(&strip.product, i % depth, i / depth);
    }
    for (size_t tile = 0; tile < strip.tiles; tile++) {
        shallow_tile(rows, vectors, depth, left_moves, &strip, tile * strip.target_advance, &held);
        strip.product.left += left_moves ? strip.left_advance : 0;
        strip.product.right += left_moves ? 0 : strip.right_advance;
    }
}

/* Otherwise compilers work out every vector's address before the strip, and spill them all. */
INLINE float *hidden(float *pointer)
{
    __asm__ volatile("" : "+r"(pointer));
    return pointer;
}

/* 64-byte vectors are fastest with all the stores last; narrower ones, with them interleaved. */
INLINE void add_to_target(vec *sums, size_t rows, size_t vectors, vec scale,
                          const struct target *target, size_t offset)
{
    const bool stores_last = PANEL_VECTORS == 1;
    struct target own = {.panel_stride = target->panel_stride};
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++) {
        if (i % vectors == 0)
            own.rows[i / vectors] = hidden(target->rows[i / vectors] + offset);
        float *const at = target_at(&own, i / vectors, i % vectors);
        sums[i] = vec_fma(scale, sums[i], vec_load(at));
        if (!stores_last)
            vec_store(at, sums[i]);
    }
    if (!stores_last)
        return;
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++) {
        if (i % vectors == 0)
            own.rows[i / vectors] = hidden(own.rows[i / vectors]);
        vec_store(target_at(&own, i / vectors, i % vectors), sums[i]);
    }
}

INLINE void prefetch_right(const struct product *product, size_t panels, size_t ahead)
{
    for (size_t at = 0; at < product->depth * product->right_step; at += PANEL) {
        UNROLLED
        for (size_t panel = 0; panel < panels; panel++)
            __builtin_prefetch(product->right + panel * product->right_panel + at + ahead);
    }
}

INLINE void update_strip(size_t rows, size_t panels, const struct update_strip *strip,
                         enum reading reading)
{
    const size_t vectors = panels * PANEL_VECTORS;
    if (reading == READ_F32 && rows <= SHALLOW_ROWS && strip->product.depth <= SHALLOW_DEPTH) {
        UNROLLED
        for (size_t kind = 0; kind < 2 * (size_t)SHALLOW_DEPTH; kind++)
            if (strip->product.depth == 1 + kind / 2 && (strip->left_advance > 0) == kind % 2)
                shallow_strip(rows, vectors, 1 + kind / 2, kind % 2, strip);
        return;
    }
    struct product product = strip->product;
    const struct target target = strip->target;
    const size_t tiles = strip->tiles, prefetch_advance = strip->prefetch_advance;
    const size_t right_ahead = strip->right_ahead;
    for (size_t tile = 0, offset = 0; tile < tiles; tile++) {
        vec sums[ACCUMULATORS];
        vec_clear(sums, rows * vectors);
        if (__builtin_expect(prefetch_advance > 0, false)) {
            UNROLLED
            for (size_t i = 0; i < rows * vectors; i += PANEL_VECTORS)
                __builtin_prefetch(
                    target_at(&target, i / vectors, i % vectors) + offset + prefetch_advance, 1);
        }
        if (__builtin_expect(right_ahead > 0, false) &&
            right_ahead < (tiles - tile) * strip->right_advance)
            prefetch_right(&product, panels, right_ahead);
        for (size_t k = 0; k < product.depth; k++)
            multiply_step(sums, rows, vectors, product.left + k * product.left_step,
                          product.left_row, product.right + k * product.right_step,
                          product.right_panel * sizeof(float), reading);
        add_to_target(sums, rows, vectors, vec_splat(strip->scale), &target, offset);
        product.left += strip->left_advance;
        product.right += strip->right_advance;
        offset += strip->target_advance;
    }
}

struct dot_operands {
    const float *x[DOT_MAX_ROWS], *a[DOT_MAX_RANKS];
    enum reading reading; /* of a */
};

/* `count` floats, from x_at and a_at on. */
INLINE void dot_step(vec *sums, size_t rows, size_t ranks, const struct dot_operands *operands,
                     size_t x_at, size_t a_at, size_t count)
{
    vec xs[DOT_MAX_ROWS], as[DOT_MAX_RANKS];
    UNROLLED
    for (size_t i = 0; i < rows * ranks; i++) {
        const struct place at = place_of(i, rows, ranks);
        const float *const x = operands->x[at.row] + x_at;
        vec *const sum = &sums[at.row * ranks + at.column];
        if (at.row == 0)
            as[at.column] =
                held_for(rows, read_vector(operands->reading, operands->a[at.column] + a_at, 0, 0));
        if (at.column == 0)
            xs[at.row] =
                count >= VECTOR_FLOATS ? held_for(ranks, vec_load(x)) : vec_load_first(x, count);
        *sum = add_product(rows, ranks, xs[at.row], as[at.column], *sum);
    }
}

INLINE void dot_store(const vec *sums, size_t rows, size_t ranks, const struct dot_tile *tile,
                      bool adds)
{
    float *const bottleneck = tile->bottleneck;
    const size_t bottleneck_row = tile->bottleneck_row;
    const float scale = tile->scale;
    UNROLLED
    for (size_t first = 0; first < rows * ranks; first += 4) {
        quad totals =
            scale * vec_sum4(sums[first], sums[first + 1], sums[first + 2], sums[first + 3]);
        float *const start = bottleneck + first / ranks * bottleneck_row + first % ranks;
        if (first % ranks + 4 <= ranks) {
            if (adds)
                totals += (quad){start[0], start[1], start[2], start[3]};
            memcpy(start, &totals, sizeof totals);
            continue;
        }
        UNROLLED
        for (size_t i = first; i < first + 4; i++) {
            if (i >= rows * ranks)
                break;
            float *const at = bottleneck + i / ranks * bottleneck_row + i % ranks;
            *at = adds ? *at + totals[i % 4] : totals[i % 4];
        }
    }
}

INLINE void prefetch_factor(const struct dot_operands *operands, size_t ranks, size_t first,
                            size_t floats)
{
    UNROLLED
    for (size_t i = 0; i < ranks * size_divide_up(floats, PANEL); i++)
        __builtin_prefetch(operands->a[i % ranks] + first + i / ranks * PANEL);
}

INLINE size_t chunked(size_t k, size_t chunk_stride, enum reading reading)
{
    return k / PANEL * chunk_stride + k % PANEL / (reading == READ_F32 ? 1 : 2);
}

INLINE void dot_tile(size_t rows, size_t ranks, const struct dot_tile *tile, enum reading reading)
{
    const size_t count = rows * ranks;
    struct dot_operands operands;
    operands.reading = reading;
    UNROLLED
    for (size_t row = 0; row < rows; row++)
        operands.x[row] = tile->x[row];
    UNROLLED
    for (size_t rank = 0; rank < ranks; rank++)
        operands.a[rank] = tile->a[rank];
    vec sums[ACCUMULATORS];
    vec_clear(sums, ACCUMULATORS);

    /* A small tile keeps several sets of sums, or each step would wait for the last. */
    const size_t sets = count <= 2 ? 4 : 1 + (2 * count <= ACCUMULATORS);
    const size_t a_chunk = tile->a_chunk, end = tile->end, ahead = tile->ahead;
    const size_t length = sets * VECTOR_FLOATS;
    size_t k = tile->first, a_at = k / PANEL * a_chunk;
    for (; k + length <= end; k += length) {
        if (ahead)
            prefetch_factor(&operands, ranks, a_at + ahead, length / (reading == READ_F32 ? 1 : 2));
        UNROLLED
        for (size_t set = 0; set < sets; set++)
            dot_step(sums + set * count, rows, ranks, &operands, k + set * VECTOR_FLOATS,
                     a_at + chunked(set * VECTOR_FLOATS, a_chunk, reading), VECTOR_FLOATS);
        if (length >= PANEL)
            a_at += chunked(length, a_chunk, reading);
        else
            a_at = chunked(k + length, a_chunk, reading);
    }
    for (; k < end; k += VECTOR_FLOATS)
        dot_step(sums, rows, ranks, &operands, k, chunked(k, a_chunk, reading), end - k);
    UNROLLED
    for (size_t i = sets * count - 1; i >= count; i--)
        sums[i % count] += sums[i];
    if (tile->first > 0)
        dot_store(sums, rows, ranks, tile, true);
    else
        dot_store(sums, rows, ranks, tile, false);
}

#define DEFINE_FACTOR_FAMILY(name, reading)                                                        \
    INLINE void name##_update(size_t rows, size_t panels, const struct update_strip *strip)        \
    {                                                                                              \
        update_strip(rows, panels, strip, reading);                                                \
    }                                                                                              \
    INLINE void name##_dot(size_t rows, size_t ranks, const struct dot_tile *tile)                 \
    {                                                                                              \
        dot_tile(rows, ranks, tile, reading);                                                      \
    }                                                                                              \
    DEFINE_TILES(name##_update, update_strip, TILE_ROWS, ACCUMULATORS)                             \
    DEFINE_DOTS(name##_dot)                                                                        \
    static const struct factor_family name##_factors = {LIST_TILES(name##_update),                 \
                                                        LIST_DOTS(name##_dot)};

DEFINE_FACTOR_FAMILY(f32, READ_F32)
DEFINE_FACTOR_FAMILY(f16, READ_F16)
DEFINE_FACTOR_FAMILY(bf16, READ_BF16)

#endif
