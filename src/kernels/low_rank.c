#include "kernels/low_rank.h"

enum {
    DOT_DEPTH = 1024,     /* a tile's rows of x then stay in L1 while the lines pass */
    PANELLED_DEPTH = 256, /* or with few rows, the panels of a factor that lies in panels */
    FEW_ROWS = 16,
    ROUND_STRIP = 16, /* streams that lie a multiple of so many panels apart collide in memory */
};

static size_t row_at(const struct rows *rows, size_t index)
{
    return rows->picks ? rows->picks[index] : rows->first + index;
}

size_t lines_add(struct lines *lines, const struct factor *factor, size_t first)
{
    const size_t count = size_min(MOST_LINES - lines->count, factor->rank - first);
    for (size_t i = 0; i < count; i++)
        lines->starts[lines->count + i] = factor->data + (first + i) * factor->rank_stride;
    lines->count += count;
    lines->length = factor->length;
    lines->chunk_stride = factor->chunk_stride;
    return count;
}

/* A tile skips from panel to panel, which not all hardware foresees. */
static void prefetch_chunks(const struct lines *lines, size_t first, struct span chunks)
{
    for (size_t chunk = first + chunks.first; chunk < first + chunks.end; chunk++)
        for (size_t line = 0; line < lines->count; line++)
            __builtin_prefetch(lines->starts[line] + chunk * lines->chunk_stride, 0, 2);
}

static inline __attribute__((always_inline)) void
project_lines(const struct family *family, const struct lines *lines, const struct rows *rows,
              const float *x, const struct narrow *narrow)
{
    const struct split row_tiles = split_at_most(rows->count, family->dot_rows);
    size_t fitting = DOT_MAX_RANKS;
    while (fitting * split_largest(row_tiles) > family->dot_sums)
        fitting--;
    const struct split rank_tiles = split_at_most(lines->count, fitting);
    const bool skips = family->blocking.prefetch_short_runs && lines->chunk_stride > PANEL &&
                       rank_tiles.count > 1 && rows->count <= FEW_ROWS;
    const size_t depth = skips                                     ? PANELLED_DEPTH
                         : rows->count > 1 && rank_tiles.count > 1 ? DOT_DEPTH
                                                                   : lines->length;

    struct dot_tile tile;
    tile.a_chunk = lines->chunk_stride;
    tile.narrow_row = narrow->row_stride;
    tile.scale = narrow->scale;
    for (tile.first = 0; tile.first < lines->length; tile.first = tile.end) {
        tile.end = size_min(tile.first + depth, lines->length);
        for (size_t i = 0; i < row_tiles.count; i++) {
            const struct span row = split_part(row_tiles, i);
            if (skips && row_tiles.count > 1 && tile.end < lines->length)
                prefetch_chunks(lines, tile.end / PANEL,
                                split_part(split_into(PANELLED_DEPTH / PANEL, row_tiles.count), i));
            for (size_t at = row.first; at < row.end; at++)
                tile.x[at - row.first] = x + row_at(rows, at) * lines->length;
            for (size_t j = 0; j < rank_tiles.count; j++) {
                const struct span rank = split_part(rank_tiles, j);
                tile.a = lines->starts + rank.first;
                tile.narrow = narrow->data + row.first * narrow->row_stride + rank.first;
                family->dot[span_size(row) - 1][span_size(rank) - 1](&tile);
            }
        }
    }
}

void low_rank_project_lines(const struct family *family, const struct lines *lines,
                            const struct rows *rows, const float *x, const struct narrow *narrow)
{
    project_lines(family, lines, rows, x, narrow);
}

void low_rank_project(const struct family *family, const struct factor *factor,
                      const struct rows *rows, const float *x, const struct narrow *narrow)
{
    for (size_t rank = 0; rank < factor->rank; rank += MOST_LINES) {
        struct lines lines;
        lines.count = 0;
        lines_add(&lines, factor, rank);
        project_lines(family, &lines, rows, x,
                      &(struct narrow){narrow->data + rank, narrow->row_stride, narrow->scale});
    }
}

/*
 * One tile's rows, across the panels. A lone strip takes one panel from each part of the factor,
 * which gives the hardware a few long streams to follow in place of many short ones.
 */
static void expand_strip(const struct family *family, const struct factor *factor,
                         const struct rows *rows, struct span tile_rows,
                         const struct narrow *narrow, struct span panels, float *y)
{
    const size_t count = span_size(tile_rows), widest = tiling_panels(family->f32.limits, count);
    const size_t whole_end = size_min(panels.end, factor->length / PANEL);
    const bool spreads = count == rows->count && factor->rank > SHALLOW_DEPTH;
    struct update_strip strip;
    strip.scale = narrow->scale;
    strip.left_advance = strip.prefetch_advance = 0;
    for (size_t panel = panels.first; panel < panels.end;) {
        const bool at_edge = panel == whole_end;
        const size_t width = at_edge ? 1 : size_min(widest, whole_end - panel);
        strip.product = low_rank_product(
            factor, narrow->data + tile_rows.first * narrow->row_stride, narrow->row_stride, panel);
        strip.tiles = at_edge ? 1 : (whole_end - panel) / width;
        if (spreads && strip.tiles % ROUND_STRIP == 0)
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
        family->update[count - 1][width - 1](&strip);
        if (at_edge)
            edge_leave(&edge);
        panel += strip.tiles * width;
    }
}

void low_rank_expand(const struct family *family, const struct factor *factor,
                     const struct rows *rows, const struct narrow *narrow, struct span panels,
                     float *y)
{
    const struct split row_tiles = tiling_strips(family, rows->count, factor->rank);
    const size_t block = row_tiles.count == 1
                             ? span_size(panels)
                             : tiling_block_panels(family->blocking.expand_floats, factor->rank);
    for (size_t panel = panels.first; panel < panels.end; panel += block)
        for (size_t i = 0; i < row_tiles.count; i++)
            expand_strip(family, factor, rows, split_part(row_tiles, i), narrow,
                         (struct span){panel, size_min(panel + block, panels.end)}, y);
}
