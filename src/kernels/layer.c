/* The dense product, with or without an adapter in the same tiles. */
#include <string.h>

#include "kernels/low_rank.h"

/* How far ahead a tile prefetches in its own panels, when no other tile will read them. */
enum { STREAM_AHEAD_BYTES = 1024 };

/* Some rows of x, over some of the inputs, against this thread's panels. */
struct block {
    const struct family *family;
    const struct loraprof_weights *weights;
    const struct loraprof_adapter *adapter; /* NULL but for the last inputs */
    const float *narrow;
    struct split row_tiles;
    struct span inputs, panels;
    const float *x; /* from inputs.first on */
    size_t x_row;
    float *y;
    bool prefetch;
};

size_t loraprof_scratch_bytes(const struct loraprof_settings *settings, size_t rank)
{
    return settings->row_block * (pack_row_stride(settings->depth_block + PANEL) + rank) *
           sizeof(float);
}

/*
 * The row tiles of a block each fetch their part of the next panels, so that memory is kept busy
 * for as long as the arithmetic lasts.
 */
static void aim_prefetch(const struct block *block, size_t row_tile, struct span panels,
                         struct dense_tile *tile)
{
    const size_t tile_count = block->row_tiles.count;
    const size_t line_bytes = PANEL * sizeof(float);
    tile->prefetch = (const char *)tile->dense.panels;
    tile->prefetch_step = 0;
    if (!block->prefetch)
        return;
    if (tile_count == 1) {
        tile->prefetch += STREAM_AHEAD_BYTES;
        tile->prefetch_step = line_bytes;
    } else if (panels.end < block->panels.end) {
        tile->prefetch += span_size(panels) * tile->dense.panel_stride * sizeof(float) +
                          row_tile * tile->dense.depth / tile_count * line_bytes;
        tile->prefetch_step = size_divide_up(line_bytes, tile_count);
    }
}

static void run_tile(const struct block *block, size_t row_tile, struct span panels)
{
    const struct loraprof_weights *const weights = block->weights;
    const struct span rows = split_part(block->row_tiles, row_tile);
    const struct target y = {block->y + rows.first * weights->out + panels.first * PANEL,
                             weights->out, PANEL};
    const float *const packed = weights->packed;
    struct dense_tile tile = {
        .dense = {.left = block->x + rows.first * block->x_row,
                  .left_row = block->x_row,
                  .left_step = 1,
                  .panels = packed + (panels.first * weights->in + block->inputs.first) * PANEL,
                  .panel_stride = weights->in * PANEL,
                  .depth = span_size(block->inputs)},
        .target = y,
        .accumulate = block->inputs.first > 0,
    };
    if (block->adapter)
        tile.low_rank = low_rank_product(
            block->adapter, block->narrow + rows.first * block->adapter->rank, panels.first);
    aim_prefetch(block, row_tile, panels, &tile);

    const bool at_edge = panels.end * PANEL > weights->out;
    struct edge edge;
    if (at_edge)
        tile.target = edge_load(&edge, y, span_size(rows), weights->out % PANEL);
    block->family->dense[span_size(rows) - 1][span_size(panels) - 1](&tile);
    if (at_edge)
        edge_store(&edge, y, span_size(rows), weights->out % PANEL);
}

static void run_block(const struct block *block)
{
    const size_t widest = tiling_panels(block->family, split_largest(block->row_tiles));
    const size_t whole_end = size_min(block->panels.end, block->weights->out / PANEL);
    for (size_t panel = block->panels.first; panel < block->panels.end;) {
        const size_t end = panel == whole_end ? panel + 1 : size_min(panel + widest, whole_end);
        for (size_t row_tile = 0; row_tile < block->row_tiles.count; row_tile++)
            run_tile(block, row_tile, (struct span){panel, end});
        panel = end;
    }
}

/* Rows of x often lie a power of two apart, and then evict each other. A padded copy does not. */
static void gather_inputs(struct block *block, size_t rows, float *copy)
{
    const size_t length = span_size(block->inputs), stride = pack_row_stride(length);
    for (size_t row = 0; row < rows; row++)
        memcpy(copy + row * stride, block->x + row * block->x_row, length * sizeof(float));
    block->x = copy;
    block->x_row = stride;
}

static void run_rows(const struct loraprof_context *context, const struct loraprof_weights *weights,
                     const struct loraprof_adapter *adapter, size_t rows, const float *x, float *y)
{
    const struct loraprof_settings *const settings = &context->settings;
    const struct family *const family = family_of(settings->isa);
    float *const narrow = context->scratch + loraprof_scratch_bytes(settings, 0) / sizeof(float);
    if (adapter)
        low_rank_project(family, adapter, rows, x, narrow);

    /* One row tile reads each weight once, so there is nothing to keep in the cache. */
    const struct split row_tiles = split_at_most(rows, family->tile_rows);
    const struct split depths =
        split_at_most(weights->in, row_tiles.count == 1 ? weights->in : settings->depth_block);
    for (size_t i = 0; i < depths.count; i++) {
        const struct span inputs = split_part(depths, i);
        struct block block = {
            .family = family,
            .weights = weights,
            .adapter = inputs.end == weights->in ? adapter : NULL,
            .narrow = narrow,
            .row_tiles = row_tiles,
            .inputs = inputs,
            .panels = tiling_share(context, pack_panel_count(weights->out)),
            .x = x + inputs.first,
            .x_row = weights->in,
            .prefetch = settings->prefetch,
        };
        block.y = y;
        if (row_tiles.count > 1)
            gather_inputs(&block, rows, context->scratch);
        run_block(&block);
    }
}

void loraprof_layer(const struct loraprof_context *context, const struct loraprof_weights *weights,
                    const struct loraprof_adapter *adapter, size_t batch, const float *x, float *y)
{
    const struct split blocks = split_at_most(batch, context->settings.row_block);
    for (size_t i = 0; i < blocks.count; i++) {
        const struct span rows = split_part(blocks, i);
        run_rows(context, weights, adapter, span_size(rows), x + rows.first * weights->in,
                 y + rows.first * weights->out);
    }
}

void loraprof_linear(const struct loraprof_context *context, const struct loraprof_weights *weights,
                     size_t batch, const float *x, float *y)
{
    loraprof_layer(context, weights, NULL, batch, x, y);
}
