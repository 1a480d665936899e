#include "kernels/low_rank.h"

enum {
    DOT_DEPTH = 1024,     /* a tile's rows of x then stay in L1 for all the factor's rows */
    PANELLED_DEPTH = 256, /* or, for a small batch, the panels of a packed B do */
    FEW_ROWS = 16,
    L1_INPUTS = 8192, /* of x, that stay in L1 beside a stream */
    ROUND_STRIP = 16, /* streams a multiple of this many panels apart conflict in memory */
};

static size_t row_at(const struct rows *rows, size_t index)
{
    return rows->picks ? rows->picks[index] : rows->first + index;
}

size_t factor_rows_add(struct factor_rows *factor_rows, const struct factor *factor, size_t first)
{
    const size_t count = size_min(MAX_FACTOR_ROWS - factor_rows->count, factor->rank - first);
    for (size_t i = 0; i < count; i++)
        factor_rows->starts[factor_rows->count + i] =
            factor->data + (first + i) * factor->rank_stride;
    factor_rows->count += count;
    factor_rows->length = factor->length;
    factor_rows->dtype = factor->dtype;
    factor_rows->streaming = factor->streaming;
    factor_rows->chunk_stride = factor->chunk_stride;
    return count;
}

static size_t floats_ahead(const struct streaming *streaming, size_t streams)
{
    return streaming->ahead_bytes / sizeof(float) / size_max(streams, 1);
}

/* A tile jumps from panel to panel, which some hardware prefetchers do not predict. */
static inline __attribute__((always_inline)) void
prefetch_chunks(const struct factor_rows *factor_rows, size_t first, struct span chunks)
{
    for (size_t chunk = first + chunks.first; chunk < first + chunks.end; chunk++)
        for (size_t row = 0; row < factor_rows->count; row++)
            __builtin_prefetch(factor_rows->starts[row] + chunk * factor_rows->chunk_stride, 0, 2);
}

/* One stream would take too long to get under way. */
static inline __attribute__((always_inline)) void
prefetch_start(const struct factor_rows *factor_rows)
{
    for (size_t at = 0; at < floats_ahead(factor_rows->streaming, 1); at += PANEL)
        __builtin_prefetch(factor_rows->starts[0] + at);
}

static inline size_t dot_depth(const struct factor_rows *factor_rows, bool skips, bool rereads_x)
{
    return skips ? PANELLED_DEPTH : rereads_x ? DOT_DEPTH : factor_rows->length;
}

static inline size_t ranks_that_fit(const struct family *family, size_t rows)
{
    size_t ranks = DOT_MAX_RANKS;
    while (ranks * rows > family->dot_sums)
        ranks--;
    return ranks;
}

static inline __attribute__((always_inline)) void
project_rows(const struct family *family, const struct factor_rows *factor_rows,
             const struct rows *rows, const float *x, const struct bottleneck *bottleneck)
{
    const struct split row_tiles = split_at_most(rows->count, family->dot_rows);
    size_t fitting = ranks_that_fit(family, split_largest(row_tiles));
    const bool is_panelled = factor_rows->chunk_stride > PANEL;
    const struct streaming *const streaming = is_panelled ? NULL : factor_rows->streaming;
    const bool streams = streaming && row_tiles.count == 1;
    if (streams && rows->count * factor_rows->length <= L1_INPUTS)
        fitting = size_min(fitting, streaming->factor_streams);
    const struct split rank_tiles = split_at_most(factor_rows->count, fitting);
    const bool skips = family->blocking.prefetch_short_runs && is_panelled &&
                       rank_tiles.count > 1 && rows->count <= FEW_ROWS;
    const size_t depth =
        dot_depth(factor_rows, skips, rows->count > 1 && rank_tiles.count > 1 && !streams);
    if (streams && fitting == 1)
        prefetch_start(factor_rows);
    struct dot_tile tile;
    tile.a_chunk = factor_rows->chunk_stride;
    tile.bottleneck_row = bottleneck->row_stride;
    tile.scale = bottleneck->scale;
    for (tile.first = 0; tile.first < factor_rows->length; tile.first = tile.end) {
        tile.end = size_min(tile.first + depth, factor_rows->length);
        for (size_t i = 0; i < row_tiles.count; i++) {
            const struct span row = split_part(row_tiles, i);
            if (skips && row_tiles.count > 1 && tile.end < factor_rows->length)
                prefetch_chunks(factor_rows, tile.end / PANEL,
                                split_part(split_into(PANELLED_DEPTH / PANEL, row_tiles.count), i));
            tile.ahead = streaming && i == 0 ? floats_ahead(streaming, fitting) : 0;
            for (size_t at = row.first; at < row.end; at++)
                tile.x[at - row.first] = x + row_at(rows, at) * factor_rows->length;
            for (size_t j = 0; j < rank_tiles.count; j++) {
                const struct span rank = split_part(rank_tiles, j);
                tile.a = factor_rows->starts + rank.first;
                tile.bottleneck =
                    bottleneck->data + row.first * bottleneck->row_stride + rank.first;
                family->factors[factor_rows->dtype]->dot[span_size(row) - 1][span_size(rank) - 1](
                    &tile);
            }
        }
    }
}

void low_rank_project_stacked(const struct family *family, const struct factor_rows *factor_rows,
                              const struct rows *rows, const float *x,
                              const struct bottleneck *bottleneck)
{
    project_rows(family, factor_rows, rows, x, bottleneck);
}

void low_rank_project(const struct family *family, const struct factor *factor,
                      const struct rows *rows, const float *x, const struct bottleneck *bottleneck)
{
    for (size_t rank = 0; rank < factor->rank; rank += MAX_FACTOR_ROWS) {
        struct factor_rows factor_rows;
        factor_rows.count = 0;
        factor_rows_add(&factor_rows, factor, rank);
        project_rows(family, &factor_rows, rows, x,
                     &(struct bottleneck){bottleneck->data + rank, bottleneck->row_stride,
                                          bottleneck->scale});
    }
}

/* How many parts to cut the rows into. The slowest thread decides, by its dots and its reads. */
static size_t row_parts_for(size_t threads, size_t rows, size_t rank)
{
    size_t best = 1, least = SIZE_MAX;
    for (size_t parts = 1; parts <= size_min(threads, rows); parts++) {
        const size_t own_rows = size_divide_up(rows, parts);
        const size_t own_ranks = size_divide_up(rank, threads / parts);
        const size_t cost = own_rows * own_ranks + own_rows + own_ranks;
        best = cost < least ? parts : best;
        least = size_min(least, cost);
    }
    return best;
}

void low_rank_project_share(const struct loraprof_context *context, const struct factor *factor,
                            const struct rows *rows, const float *x,
                            const struct bottleneck *bottleneck)
{
    const size_t row_parts = row_parts_for(context->thread_count, rows->count, factor->rank);
    const size_t rank_parts = context->thread_count / row_parts;
    if (context->thread_index >= row_parts * rank_parts)
        return;
    const struct span ranks =
        split_part(split_into(factor->rank, rank_parts), context->thread_index % rank_parts);
    const struct factor part = factor_ranks(*factor, ranks.first, ranks.end);
    for (struct span left =
             split_part(split_into(rows->count, row_parts), context->thread_index / rank_parts);
         left.first < left.end;) {
        const struct span block = span_take(&left, context->settings.row_block);
        const struct rows own = rows_part(rows, block);
        low_rank_project(family_of(context->settings.isa), &part, &own, x,
                         &(struct bottleneck){bottleneck->data + ranks.first +
                                                  block.first * bottleneck->row_stride,
                                              bottleneck->row_stride, bottleneck->scale});
    }
}

/*
 * A strip is one tile's rows, across the panels. The only strip of a batch takes one panel from
 * each part of the factor, which gives the hardware a few long streams to follow in place of many
 * short ones.
 */
static void expand_strip(const struct family *family, const struct factor *factor,
                         const struct rows *rows, struct span tile_rows,
                         const struct bottleneck *bottleneck, struct span panels, float *y)
{
    const struct streaming *const streaming = tile_rows.first == 0 ? factor->streaming : NULL;
    const size_t count = span_size(tile_rows);
    size_t widest = tiling_panels(family->limits, count);
    if (streaming && count == rows->count && factor->rank > SHALLOW_DEPTH)
        widest = size_min(widest, streaming->factor_streams);
    const size_t whole_end = size_min(panels.end, factor->length / PANEL);
    const bool spreads = count == rows->count && factor->rank > SHALLOW_DEPTH;
    struct update_strip strip;
    strip.scale = bottleneck->scale;
    strip.left_advance = strip.prefetch_advance = 0;
    strip.right_ahead = streaming ? floats_ahead(streaming, spreads ? widest : 1) : 0;
    for (size_t panel = panels.first; panel < panels.end;) {
        const bool at_edge = panel == whole_end;
        const size_t width = at_edge ? 1 : size_min(widest, whole_end - panel);
        strip.product =
            low_rank_product(factor, bottleneck->data + tile_rows.first * bottleneck->row_stride,
                             bottleneck->row_stride, panel);
        strip.tiles = at_edge ? 1 : (whole_end - panel) / width;
        if (spreads && width > 1 && strip.tiles % ROUND_STRIP == 0)
            strip.tiles--;
        const size_t apart = spreads ? strip.tiles : 1, advance = spreads ? 1 : width;
        strip.product.right_panel *= apart;
        strip.target.panel_stride = apart * PANEL;
        strip.right_advance = advance * factor->chunk_stride;
        strip.target_advance = advance * PANEL;
        for (size_t i = 0; i < count; i++)
            strip.target.rows[i] =
                y + row_at(rows, tile_rows.first + i) * factor->length + panel * PANEL;

        struct edge edge;
        if (at_edge)
            edge_enter(&edge, &strip.target, count, factor->length % PANEL);
        family->factors[factor->dtype]->update[count - 1][width - 1](&strip);
        if (at_edge)
            edge_leave(&edge);
        panel += strip.tiles * width;
    }
}

void low_rank_expand(const struct family *family, const struct factor *factor,
                     const struct rows *rows, const struct bottleneck *bottleneck,
                     struct span panels, float *y)
{
    const struct split row_tiles = tiling_strips(family, rows->count, factor->rank);
    const size_t block = row_tiles.count == 1
                             ? span_size(panels)
                             : tiling_block_panels(family->blocking.expand_floats, factor->rank);
    for (size_t panel = panels.first; panel < panels.end; panel += block)
        for (size_t i = 0; i < row_tiles.count; i++)
            expand_strip(family, factor, rows, split_part(row_tiles, i), bottleneck,
                         (struct span){panel, size_min(panel + block, panels.end)}, y);
}
