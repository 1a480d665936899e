/*
 * The register tiles, written once. A file for each instruction set defines the following,
 * includes this, and so defines FAMILY.
 *
 *   vec, VECTOR_FLOATS, ACCUMULATORS, TILE_ROWS, DOT_ROWS
 *   vec_splat, vec_load, vec_load_first (the rest zero), vec_store, vec_add, vec_fma (a b + c)
 *   vec_hold (its argument, kept in a register), vec_sum4 (the sums of four vectors' lanes)
 *
 * Every size of a tile is a constant once inlined, so its sums stay in registers.
 */
#include "kernels/family.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")

enum { PANEL_VECTORS = PANEL / VECTOR_FLOATS };

INLINE size_t vector_offset(size_t vector, size_t panel_stride)
{
    return vector / PANEL_VECTORS * panel_stride + vector % PANEL_VECTORS * VECTOR_FLOATS;
}

INLINE float *target_at(struct target target, size_t row, size_t vector)
{
    return target.data + row * target.row_stride + vector_offset(vector, target.panel_stride);
}

/* Compilers would rather load a vector again for each use, which makes a tile wait on loads. */
INLINE vec load_for(size_t uses, const float *from)
{
    return uses > 1 ? vec_hold(vec_load(from)) : vec_load(from);
}

INLINE void clear(vec *sums, size_t count)
{
    UNROLLED
    for (size_t i = 0; i < count; i++)
        sums[i] = vec_splat(0);
}

/* One k. The shorter side of the tile waits in registers while the longer one passes. */
INLINE void multiply_step(vec *sums, size_t rows, size_t vectors, const float *left,
                          size_t left_row, const float *panels, size_t panel_stride)
{
    vec lefts[TILE_ROWS], rights[ACCUMULATORS];
    const bool wide = vectors > rows;
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++) {
        const size_t row = wide ? i % rows : i / vectors, vector = wide ? i / rows : i % vectors;
        if (row == 0)
            rights[vector] = load_for(rows, panels + vector_offset(vector, panel_stride));
        if (vector == 0)
            lefts[row] = vec_splat(left[row * left_row]);
        sums[row * vectors + vector] =
            vec_fma(lefts[row], rights[vector], sums[row * vectors + vector]);
    }
}

INLINE void multiply(vec *sums, size_t rows, size_t vectors, struct product product)
{
    for (size_t k = 0; k < product.depth; k++)
        multiply_step(sums, rows, vectors, product.left + k * product.left_step, product.left_row,
                      product.panels + k * PANEL, product.panel_stride);
}

INLINE void dense_tile(size_t rows, size_t panels, const struct dense_tile *tile)
{
    const size_t vectors = panels * PANEL_VECTORS;
    if (rows > TILE_ROWS || rows * vectors > ACCUMULATORS)
        return;
    vec sums[ACCUMULATORS];
    clear(sums, rows * vectors);

    const struct product dense = tile->dense;
    const char *prefetch = tile->prefetch;
    _Pragma("GCC unroll 2") for (size_t k = 0; k < dense.depth;
                                 k++, prefetch += tile->prefetch_step)
    {
        UNROLLED
        for (size_t panel = 0; panel < panels; panel++)
            __builtin_prefetch(prefetch + panel * dense.panel_stride * sizeof(float), 0, 2);
        multiply_step(sums, rows, vectors, dense.left + k, dense.left_row, dense.panels + k * PANEL,
                      dense.panel_stride);
    }
    multiply(sums, rows, vectors, tile->low_rank);

    const struct target target = tile->target;
    if (tile->accumulate) {
        UNROLLED
        for (size_t i = 0; i < rows * vectors; i++)
            sums[i] = vec_add(sums[i], vec_load(target_at(target, i / vectors, i % vectors)));
    }
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++)
        vec_store(target_at(target, i / vectors, i % vectors), sums[i]);
}

INLINE void update_strip(size_t rows, size_t panels, const struct update_strip *request)
{
    const size_t vectors = panels * PANEL_VECTORS;
    if (rows > TILE_ROWS || rows * vectors > ACCUMULATORS)
        return;
    struct update_strip strip = *request;
    for (size_t tile = 0; tile < strip.tiles; tile++) {
        vec sums[ACCUMULATORS];
        clear(sums, rows * vectors);
        multiply(sums, rows, vectors, strip.product);
        const vec scale = vec_splat(request->scale);
        UNROLLED
        for (size_t i = 0; i < rows * vectors; i++) {
            float *const at = target_at(strip.target, i / vectors, i % vectors);
            vec_store(at, vec_fma(scale, sums[i], vec_load(at)));
        }
        strip.product.left += strip.left_advance;
        strip.product.panels += strip.panels_advance;
        strip.target.data += strip.target_advance;
    }
}

/* `count` floats from k on. As in multiply_step, the shorter side waits in registers. */
INLINE void dot_step(vec *sums, size_t rows, size_t ranks, const struct dot_tile *tile, size_t k,
                     size_t count)
{
    vec xs[DOT_ROWS], as[DOT_MAX_RANKS];
    const bool wide = ranks > rows;
    UNROLLED
    for (size_t i = 0; i < rows * ranks; i++) {
        const size_t row = wide ? i % rows : i / ranks, rank = wide ? i / rows : i % ranks;
        const float *const x = tile->x + row * tile->x_row + k;
        if (row == 0)
            as[rank] = load_for(rows, tile->a + rank * tile->a_row + k);
        if (rank == 0)
            xs[row] = count == VECTOR_FLOATS ? load_for(ranks, x) : vec_load_first(x, count);
        sums[row * ranks + rank] = vec_fma(xs[row], as[rank], sums[row * ranks + rank]);
    }
}

INLINE void dot_tile(size_t rows, size_t ranks, const struct dot_tile *request)
{
    const size_t count = rows * ranks;
    if (rows > DOT_ROWS || count > ACCUMULATORS)
        return;
    const struct dot_tile tile = *request;
    vec sums[ACCUMULATORS];
    clear(sums, ACCUMULATORS);

    /* A small tile keeps several sets of sums, or each step would wait for the last. */
    const size_t sets = count <= 4 ? 8 / count : 1;
    size_t k = 0;
    for (; k + sets * VECTOR_FLOATS <= tile.depth; k += sets * VECTOR_FLOATS) {
        UNROLLED
        for (size_t set = 0; set < sets; set++)
            dot_step(sums + set * count, rows, ranks, &tile, k + set * VECTOR_FLOATS,
                     VECTOR_FLOATS);
    }
    for (; sets > 1 && k + VECTOR_FLOATS <= tile.depth; k += VECTOR_FLOATS)
        dot_step(sums, rows, ranks, &tile, k, VECTOR_FLOATS);
    if (k < tile.depth)
        dot_step(sums, rows, ranks, &tile, k, tile.depth - k);
    UNROLLED
    for (size_t i = sets * count - 1; i >= count; i--)
        sums[i % count] = vec_add(sums[i % count], sums[i]);

    float totals[ACCUMULATORS];
    UNROLLED
    for (size_t i = 0; i < count; i += 4)
        vec_sum4(sums[i], sums[i + 1], sums[i + 2], sums[i + 3], totals + i);
    UNROLLED
    for (size_t i = 0; i < count; i++)
        tile.narrow[i / ranks * tile.narrow_row + i % ranks] += tile.scale * totals[i];
}

/* clang-format off */
#define FOUR(item, kind, i) item(kind, i, 1) item(kind, i, 2) item(kind, i, 3) item(kind, i, 4)
#define SIX(item, kind, i) FOUR(item, kind, i) item(kind, i, 5) item(kind, i, 6)
#define FOUR_ROWS(row, kind) row(kind, 1) row(kind, 2) row(kind, 3) row(kind, 4)
#define SIX_ROWS(row, kind) FOUR_ROWS(row, kind) row(kind, 5) row(kind, 6)

#define DEFINE(kind, i, j) static void kind##_##i##x##j(const struct kind *tile) { kind(i, j, tile); }
#define DEFINE_FOUR(kind, i) FOUR(DEFINE, kind, i)
#define DEFINE_SIX(kind, i) SIX(DEFINE, kind, i)
SIX_ROWS(DEFINE_FOUR, dense_tile)
SIX_ROWS(DEFINE_FOUR, update_strip)
FOUR_ROWS(DEFINE_SIX, dot_tile)

#define LIST(kind, i, j) kind##_##i##x##j,
#define LIST_FOUR(kind, i) {FOUR(LIST, kind, i)},
#define LIST_SIX(kind, i) {SIX(LIST, kind, i)},
const struct family FAMILY = {
    .tile_rows = TILE_ROWS,
    .dot_rows = DOT_ROWS,
    .vector_floats = VECTOR_FLOATS,
    .accumulators = ACCUMULATORS,
    .dense = {SIX_ROWS(LIST_FOUR, dense_tile)},
    .update = {SIX_ROWS(LIST_FOUR, update_strip)},
    .dot = {FOUR_ROWS(LIST_SIX, dot_tile)},
};
/* clang-format on */
