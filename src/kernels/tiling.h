/* Cutting work into tiles, blocks and threads' shares. */
#ifndef KERNELS_TILING_H
#define KERNELS_TILING_H

#include "kernels/pack.h"

struct span {
    size_t first, end;
};

/* Parts whose sizes differ by one at most, so that the last is never tiny. */
struct split {
    size_t count;
    size_t smaller; /* the size of a smaller part */
    size_t larger_count;
};

static inline struct split split_into(size_t total, size_t count)
{
    return count <= 1 ? (struct split){1, total, 0}
                      : (struct split){count, total / count, total % count};
}

static inline struct split split_at_most(size_t total, size_t largest)
{
    return split_into(total, total <= largest ? 1 : size_divide_up(total, size_max(largest, 1)));
}

static inline struct span split_part(struct split split, size_t index)
{
    const size_t first = index * split.smaller + size_min(index, split.larger_count);
    return (struct span){first, first + split.smaller + (index < split.larger_count)};
}

static inline size_t span_size(struct span span)
{
    return span.end - span.first;
}

static inline size_t split_largest(struct split split)
{
    return span_size(split_part(split, 0));
}

/* Splits `left` evenly into parts of at most `largest`, and removes and returns the first. */
static inline struct span span_take(struct span *left, size_t largest)
{
    const size_t first = left->first;
    left->first += split_largest(split_at_most(span_size(*left), largest));
    return (struct span){first, left->first};
}

/* The calling thread's part of `total`. */
static inline struct span tiling_share(const struct loraprof_context *context, size_t total)
{
    return split_part(split_into(total, context->thread_count), context->thread_index);
}

/* The same, of an array of floats: each part starts on a cache line. */
static inline struct span tiling_share_floats(const struct loraprof_context *context, size_t count)
{
    const struct span lines = tiling_share(context, pack_panel_count(count));
    return (struct span){lines.first * PANEL, size_min(lines.end * PANEL, count)};
}

/* How many panels fit in the registers beside this many rows. */
static inline size_t tiling_panels(struct tile_limits limits, size_t rows)
{
    size_t panels = TILE_MAX_PANELS;
    while (panels > 1 && rows * panels * PANEL > limits.floats)
        panels--;
    return panels;
}

/*
 * The fewest row tiles for a matmul with W, within the settings' cap. Shorter, wider ones may fill
 * the registers better, but each of them loads and widens the weights again, which costs more.
 */
static inline struct split tiling_dense_rows(const struct loraprof_settings *settings,
                                             struct tile_limits limits, size_t rows)
{
    const size_t cap = settings->tile_rows ? settings->tile_rows : limits.rows;
    return split_at_most(rows, size_min(cap, limits.rows));
}

static inline size_t tiling_dense_panels(const struct loraprof_settings *settings,
                                         struct tile_limits limits, struct split row_tiles,
                                         bool is_cached)
{
    const size_t fitting = tiling_panels(limits, split_largest(row_tiles));
    if (settings->tile_columns)
        return size_min(fitting, pack_panel_count(settings->tile_columns));
    return row_tiles.count == 1
               ? size_min(fitting, streaming_for(settings->isa, is_cached)->streams)
               : fitting;
}

/* What the kernels that take no hint assume. It is small enough for any recent core's L2. */
static inline bool tiling_may_be_cached(size_t bytes)
{
    return bytes <= 400 * KIB;
}

/* Splits a target's rows into tiles, for a matmul of this depth. */
static inline struct split tiling_strips(const struct family *family, size_t rows, size_t depth)
{
    return split_at_most(
        rows, size_min(family->limits.rows,
                       depth <= family->blocking.short_tile_depth ? SHALLOW_ROWS : TILE_MAX_ROWS));
}

/* The panels of a block that holds about `floats` in so many rows: whole tiles of any width. */
static inline size_t tiling_block_panels(size_t floats, size_t rows)
{
    return size_round_up(size_divide_up(floats / PANEL, rows), 12);
}

/* Merging streams through W, and goes fastest on few rows of three panels or more. */
static inline size_t tiling_merge_rows(const struct family *family, size_t depth)
{
    size_t rows = size_min(family->limits.rows, depth <= SHALLOW_DEPTH ? SHALLOW_ROWS : 6);
    while (rows > 2 && tiling_panels(family->limits, rows) < 3)
        rows--;
    return rows;
}

/* A thread's scratch: copies of inputs, a tile's decoded weights, then the bottleneck (x Aᵀ). */
static inline size_t tiling_input_floats(const struct loraprof_settings *settings)
{
    return settings->row_block *
           (size_round_up(settings->depth_block, LARGEST_BLOCK) + 2 * (size_t)PANEL);
}

static inline size_t tiling_spare_floats(const struct loraprof_settings *settings)
{
    return tiling_input_floats(settings) +
           (size_round_up(settings->depth_block, LARGEST_BLOCK) + 1) * TILE_MAX_PANELS * PANEL;
}

static inline float *tiling_bottleneck(const struct loraprof_context *context)
{
    return (float *)context->scratch + tiling_spare_floats(&context->settings);
}

/* Tiles store whole panels, so the last, narrower one of y is written to this buffer first. */
struct edge {
    float values[TILE_MAX_ROWS][PANEL];
    struct target y;
    size_t rows, columns;
};

/* Points the target at a copy of itself, until edge_leave() copies that back. */
void edge_enter(struct edge *edge, struct target *target, size_t rows, size_t columns);
void edge_leave(const struct edge *edge);

#endif
