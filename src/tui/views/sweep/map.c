#include "base/text.h"
#include "report/axes.h"
#include "tui/views/sweep/tiles.h"
#include "tui/widgets/box.h"

enum { WIDE_WIDTH = 15, WIDEST_TILE = 18, TALLEST_TILE = 5 };

/* The part of an axis that is in sight, and the cells that each of its places gets. */
struct band {
    int first, count, total, size;
};

struct grid {
    struct band across, down;
    int width; /* of all the tiles in a row, which share what does not divide evenly */
    int left;  /* the column at which the tiles start */
};

static struct band band_of(const struct sweep_state *sweep, enum axis_name axis, int room, int most)
{
    struct band band = {.total = (int)sweep_extent(sweep, axis)};
    band.size = int_clamp(room / band.total, 1, most);
    band.count = int_clamp(room / band.size, 0, band.total);
    if (axis != AXIS_COUNT)
        band.first = scroll_start((int)sweep->at.position[axis], band.total, band.count);
    return band;
}

static int left_of(const struct grid *grid, int column)
{
    return grid->left + column * grid->width / grid->across.count;
}

static size_t case_at(const struct sweep_state *sweep, int row, int column)
{
    struct grid_index at = sweep->at;
    at.position[sweep->columns] = (size_t)column;
    if (sweep->rows != AXIS_COUNT)
        at.position[sweep->rows] = (size_t)row;
    return sweep_case_number(&sweep->results, &at);
}

static bool is_selected(const struct sweep_state *sweep, enum axis_name axis, int place)
{
    return axis == AXIS_COUNT || sweep->at.position[axis] == (size_t)place;
}

static unsigned label_style(const struct sweep_state *sweep, enum axis_name axis, int place)
{
    return is_selected(sweep, axis, place) ? STYLE_ACCENT | STYLE_BOLD : STYLE_TEXT;
}

/* A tall tile ends half a row early, to separate it from the next. */
static void fill_tile(const struct canvas *part, unsigned style, uint32_t glyph, bool has_text)
{
    for (int y = 0; y < part->height; y++)
        canvas_repeat(part, 0, y, part->width, style, glyph);
    if (has_text && part->height > 1 && style & STYLE_REVERSE)
        canvas_repeat(part, 0, part->height - 1, part->width, style & STYLE_ROLE_MASK, U'▀');
}

static int text_row(int height)
{
    return height > 2 ? height / 2 - (height % 2 == 0) : 0;
}

/* Without room for its figure a tile shows a shade, so that it can be read without colour. */
static void draw_tile(const struct canvas *part, struct tile tile, bool is_chosen)
{
    const unsigned style = is_chosen ? STYLE_TEXT | STYLE_BOLD | STYLE_REVERSE : tile.style;
    const bool has_text = part->width >= TILE_TEXT_WIDTH;
    const int y = text_row(part->height);
    if (!has_text && tile.is_shade && !is_chosen) {
        fill_tile(part, style & STYLE_ROLE_MASK, tile.glyph, false);
        return;
    }
    fill_tile(part, style, ' ', has_text);
    if (!has_text) {
        canvas_put(part, part->width / 2, y, style, tile.is_shade ? '+' : tile.glyph);
        return;
    }
    const bool is_wide =
        part->width >= WIDE_WIDTH && canvas_text_width(tile.wide.text) <= part->width;
    const char *const text = is_wide ? tile.wide.text : tile.text.text;
    const int spare = part->width - canvas_text_width(text);
    canvas_text(part, int_max(0, (spare + 1) / 2), y, style, text);
    if (is_chosen && spare >= 2) {
        canvas_put(part, 0, y, style, '[');
        canvas_put(part, part->width - 1, y, style, ']');
    }
}

static void draw_tiles(const struct canvas *area, const struct grid *grid,
                       const struct palette *palette)
{
    const struct sweep_state *const sweep = sweep_of(palette->pane);
    const struct band across = grid->across, down = grid->down;
    for (int y = 0, row = down.first; y < down.count; y++, row++) {
        canvas_text_right(area, grid->left - 1, y * down.size + text_row(down.size),
                          label_style(sweep, sweep->rows, row),
                          sweep_label(sweep, sweep->rows, (size_t)row).text);
        for (int x = 0, column = across.first; x < across.count; x++, column++) {
            const int width =
                left_of(grid, x + 1) - left_of(grid, x) - (across.size > TILE_TEXT_WIDTH);
            const struct rect place = {left_of(grid, x), y * down.size, width, down.size};
            const struct canvas part = canvas_part(area, place);
            draw_tile(&part, palette_tile(palette, case_at(sweep, row, column)),
                      is_selected(sweep, sweep->rows, row) &&
                          is_selected(sweep, sweep->columns, column));
            canvas_mark(area, place, HIT_CELL, (size_t)row * (size_t)across.total + (size_t)column);
        }
    }
}

/* Skips a heading that would touch the one before. */
static void draw_headings(const struct canvas *line, const struct grid *grid,
                          const struct sweep_state *sweep)
{
    const struct band across = grid->across;
    int free_x = grid->left;
    for (int i = 0; i < across.count; i++) {
        const int column = across.first + i;
        const struct quantity label = sweep_label(sweep, sweep->columns, (size_t)column);
        const int width = canvas_text_width(label.text);
        const int x = left_of(grid, i) + int_max(0, (across.size - width) / 2);
        if (x >= free_x && x + width <= line->width)
            free_x =
                canvas_text(line, x, 0, label_style(sweep, sweep->columns, column), label.text) + 1;
    }
    if (across.first > 0)
        canvas_put(line, grid->left - 1, 0, STYLE_FAINT, U'‹');
    if (across.first + across.count < across.total)
        canvas_put(line, line->width - 1, 0, STYLE_FAINT, U'›');
}

static struct canvas draw_box(const struct canvas *canvas, const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const struct sweep_results *const results = &sweep->results;
    const struct sweep_selection *const selection = sweep_case_at(results, &sweep->at).selection;
    const struct case_title slice =
        sweep_case_title(results, &sweep->at, 1U << sweep->rows | 1U << sweep->columns);
    const bool has_workloads = (sweep->rows == AXIS_WORKLOAD || sweep->columns == AXIS_WORKLOAD) &&
                               sweep_varies(results, AXIS_WORKLOAD);
    char title[256], line[512];
    text_copy(title, sizeof title, figures[sweep->metric].title);
    if (sweep->metric == FIGURE_WINNER && results->has_decisions)
        text_copy(title, sizeof title, "Winner, and its estimated lead");
    if (sweep->metric == FIGURE_WINNER && selection->compares_with_unfused)
        text_copy(title, sizeof title, "Winner without merging, and its lead");
    if (figures[sweep->metric].is_of_variant && has_workloads)
        text_append(title, sizeof title, " of %s or its equivalent",
                    results->names[sweep->variant]);
    else if (figures[sweep->metric].is_of_variant)
        text_append(title, sizeof title, " of %s",
                    results->names[selection->names[sweep_row_named(selection, sweep->variant)]]);
    if (*slice.text)
        text_append(title, sizeof title, " at %s", slice.text);
    const struct canvas inside = box_draw(canvas, title, "");
    sweep_cell_line(pane, line, sizeof line);
    box_footnote(canvas, STYLE_TEXT, line);
    return inside;
}

/* A file may have far fewer cases than its map has places. */
static struct palette palette_of_map(const struct pane *pane, const struct grid *grid)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const size_t columns = (size_t)grid->across.total, places = (size_t)grid->down.total * columns;
    struct palette palette = palette_open(pane);
    if (places <= 2 * sweep->results.count) {
        for (size_t i = 0; i < places; i++)
            palette_add(&palette, case_at(sweep, (int)(i / columns), (int)(i % columns)));
        return palette;
    }
    for (size_t i = 0; i < sweep->results.count; i++) {
        const struct grid_index at = sweep_locate_case(&sweep->results, i);
        const size_t row = sweep->rows == AXIS_COUNT ? 0 : at.position[sweep->rows];
        if (case_at(sweep, (int)row, (int)at.position[sweep->columns]) == i)
            palette_add(&palette, i);
    }
    return palette;
}

void sweep_map(const struct canvas *canvas, const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const struct canvas inside = draw_box(canvas, pane);
    struct rect room = canvas_rect(&inside);
    const struct canvas headings = canvas_part(&inside, rect_take_top(&room, 1));
    const struct canvas legend = canvas_part(&inside, rect_take_bottom(&room, room.height > 3));
    char corner[32];
    text_format(corner, sizeof corner, "%s%s%s",
                sweep->rows == AXIS_COUNT ? "" : axis_word(sweep->rows),
                sweep->rows == AXIS_COUNT ? "" : "\\", axis_word(sweep->columns));

    struct grid grid = {.down = band_of(sweep, sweep->rows, room.height, TALLEST_TILE),
                        .left = canvas_text(&headings, 0, 0, STYLE_FAINT, corner) + 1};
    if (sweep->rows != AXIS_COUNT)
        grid.left = int_max(grid.left, sweep->table_columns[sweep->rows].width + 1);
    const int width = room.width - grid.left;
    grid.across = band_of(sweep, sweep->columns, width, WIDEST_TILE);
    const bool stretches = grid.across.size >= TILE_TEXT_WIDTH && grid.across.size < WIDEST_TILE;
    grid.width = stretches ? width : grid.across.count * grid.across.size;
    const struct palette palette = palette_of_map(pane, &grid);

    const struct canvas area = canvas_part(&inside, room);
    draw_headings(&headings, &grid, sweep);
    draw_tiles(&area, &grid, &palette);
    if (grid.down.first > 0)
        canvas_put(&area, 0, 0, STYLE_FAINT, U'▴');
    if (grid.down.first + grid.down.count < grid.down.total)
        canvas_put(&area, 0, area.height - 1, STYLE_FAINT, U'▾');
    palette_legend(&legend, &palette, grid.across.size >= TILE_TEXT_WIDTH);
}
