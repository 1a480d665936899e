/* The adapter by itself: down to the narrow intermediate, and up again into y. */
#include "kernels/low_rank.h"

#include <string.h>

enum {
    DOT_DEPTH = 1024,      /* a tile's rows of x then stay in L1 while A passes */
    DOT_RANKS = 64,        /* and that much of A stays in L2 while x passes */
    EXPAND_FLOATS = 16384, /* of B, kept in cache for all the rows */
};

static void project_block(const struct family *family, struct dot_tile block, struct split rows,
                          size_t rank_count)
{
    const size_t fitting = family->accumulators / split_largest(rows);
    const struct split ranks = split_at_most(rank_count, size_min(fitting, DOT_MAX_RANKS));
    struct dot_tile tile = block;
    for (size_t i = 0; i < rows.count; i++) {
        const struct span row = split_part(rows, i);
        tile.x = block.x + row.first * block.x_row;
        for (size_t j = 0; j < ranks.count; j++) {
            const struct span rank = split_part(ranks, j);
            tile.a = block.a + rank.first * block.a_row;
            tile.narrow = block.narrow + row.first * block.narrow_row + rank.first;
            family->dot[span_size(row) - 1][span_size(rank) - 1](&tile);
        }
    }
}

void low_rank_project(const struct family *family, const struct loraprof_adapter *adapter,
                      size_t rows, const float *x, float *narrow)
{
    const size_t a_row = pack_row_stride(adapter->in);
    const struct split row_tiles = split_at_most(rows, family->dot_rows);
    const bool reuses_x = rows > 1 && adapter->rank > 2;
    const size_t depth = reuses_x ? DOT_DEPTH : adapter->in;
    memset(narrow, 0, rows * adapter->rank * sizeof *narrow);
    for (size_t k = 0; k < adapter->in; k += depth) {
        for (size_t rank = 0; rank < adapter->rank; rank += DOT_RANKS) {
            const struct dot_tile block = {
                .x = x + k,
                .a = pack_a(adapter) + rank * a_row + k,
                .narrow = narrow + rank,
                .x_row = adapter->in,
                .a_row = a_row,
                .narrow_row = adapter->rank,
                .depth = size_min(depth, adapter->in - k),
                .scale = adapter->scale,
            };
            project_block(family, block, row_tiles, size_min(DOT_RANKS, adapter->rank - rank));
        }
    }
}

/* y += narrow Bᵀ, for the rows of one tile. */
static void expand_strip(const struct family *family, const struct loraprof_adapter *adapter,
                         size_t rows, const float *narrow, struct span panels, float *y)
{
    const size_t whole_end = size_min(panels.end, adapter->out / PANEL);
    for (size_t panel = panels.first; panel < panels.end;) {
        const bool at_edge = panel == whole_end;
        const size_t width = at_edge ? 1 : size_min(tiling_panels(family, rows), whole_end - panel);
        struct update_strip strip = {
            .product = low_rank_product(adapter, narrow, panel),
            .target = {y + panel * PANEL, adapter->out, PANEL},
            .scale = 1,
            .tiles = at_edge ? 1 : (whole_end - panel) / width,
            .panels_advance = width * adapter->rank * PANEL,
            .target_advance = width * PANEL,
        };
        const struct target target = strip.target;
        struct edge edge;
        if (at_edge)
            strip.target = edge_load(&edge, target, rows, adapter->out % PANEL);
        family->update[rows - 1][width - 1](&strip);
        if (at_edge)
            edge_store(&edge, target, rows, adapter->out % PANEL);
        panel += strip.tiles * width;
    }
}

static void expand(const struct family *family, const struct loraprof_adapter *adapter, size_t rows,
                   const float *narrow, struct span panels, float *y)
{
    const struct split row_tiles = split_at_most(rows, family->tile_rows);
    const size_t block =
        row_tiles.count == 1
            ? span_size(panels)
            : size_round_up(size_divide_up(EXPAND_FLOATS, adapter->rank * PANEL), TILE_MAX_PANELS);
    for (size_t panel = panels.first; panel < panels.end; panel += block) {
        for (size_t i = 0; i < row_tiles.count; i++) {
            const struct span row = split_part(row_tiles, i);
            expand_strip(family, adapter, span_size(row), narrow + row.first * adapter->rank,
                         (struct span){panel, size_min(panel + block, panels.end)},
                         y + row.first * adapter->out);
        }
    }
}

void loraprof_forward(const struct loraprof_context *context,
                      const struct loraprof_adapter *adapter, size_t batch, const float *x,
                      float *y)
{
    const struct family *const family = family_of(context->settings.isa);
    struct span rows = {0, batch}, panels = {0, pack_panel_count(adapter->out)};
    /* Threads that share rows each project them all, which spares them a barrier. */
    if (batch >= context->thread_count)
        rows = tiling_share(context, rows.end);
    else
        panels = tiling_share(context, panels.end);

    const struct split blocks = split_at_most(span_size(rows), context->settings.row_block);
    for (size_t i = 0; i < blocks.count; i++) {
        const struct span block = split_part(blocks, i);
        const size_t first = rows.first + block.first;
        low_rank_project(family, adapter, span_size(block), x + first * adapter->in,
                         context->scratch);
        expand(family, adapter, span_size(block), context->scratch, panels,
               y + first * adapter->out);
    }
}
