/* The heat map: a tile for each case, and the line where the adapter stops being cheap. */
#include "base/text.h"
#include "report/axes.h"
#include "tui/views/sweep/palette.h"
#include "tui/widgets/box.h"

enum { WIDE_WIDTH = 15, WIDEST_TILE = 44, TALLEST_TILE = 5 };

/* The part of an axis that is in sight, and the cells that each of its places gets. */
struct band {
    int first, count, total, size;
};

struct grid {
    struct band across, down;
    int width;      /* of all the tiles in a row, which share what does not divide evenly */
    int left;       /* the column at which the tiles start */
    int spare_rows; /* that tiles of one row leave, for the line to run between them */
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

static int text_row(int height)
{
    return (height - 1) / 2;
}

static void fill(struct canvas part, unsigned style, uint32_t glyph)
{
    for (int y = 0; y < part.height; y++)
        canvas_repeat(part, 0, y, part.width, style, glyph);
}

#define CHOSEN_STYLE (STYLE_TEXT | STYLE_BOLD | STYLE_REVERSE)

/* Without room for its figure a tile shows a shade, so that it can be read without colour. */
static void draw_small_tile(struct canvas part, struct tile tile, bool is_chosen)
{
    const unsigned style = is_chosen ? CHOSEN_STYLE : tile.style;
    const bool is_only_shade = tile.glyph == tile.shade;
    if (is_only_shade && !is_chosen) {
        fill(part, style & STYLE_ROLE_MASK, tile.shade);
        return;
    }
    fill(part, style, ' ');
    canvas_put(part, part.width / 2, text_row(part.height), style,
               is_only_shade ? '+' : tile.glyph);
}

/* The shade surrounds the figure. The lowest heat may be a dark blue, too dark to read black on. */
static void draw_tile(struct canvas part, struct tile tile, bool is_chosen)
{
    const unsigned own = (tile.style & STYLE_ROLE_MASK) == STYLE_HEAT ? STYLE_TEXT : tile.style;
    const unsigned style = is_chosen ? CHOSEN_STYLE : own;
    const bool is_wide =
        part.width >= WIDE_WIDTH && canvas_text_width(tile.wide.text) <= part.width;
    const char *const text = is_wide ? tile.wide.text : tile.text.text;
    const int spare = part.width - canvas_text_width(text);
    const int x = int_max(0, (spare + 1) / 2), y = text_row(part.height);
    if (tile.shade && spare > 2)
        fill(part, tile.style & STYLE_ROLE_MASK, tile.shade);
    else
        fill(part, style, ' ');
    const int end = canvas_text(part, x, y, style, text);
    if (spare >= 2) {
        canvas_put(part, x - 1, y, style, is_chosen ? '[' : ' ');
        canvas_put(part, end, y, style, is_chosen ? ']' : ' ');
    }
}

/* NaN for a place that is out of sight. */
static double overhead_at(const struct grid *grid, const struct palette *palette, int y, int x)
{
    const struct sweep_state *const sweep = sweep_of(palette->pane);
    if (y >= grid->down.count || x >= grid->across.count || !palette->has_cheap ||
        !palette->has_costly)
        return NAN;
    const size_t index = case_at(sweep, grid->down.first + y, grid->across.first + x);
    return figure_overhead(sweep_case(&sweep->results, index), palette->basis).value;
}

enum edge { EDGE_RIGHT, EDGE_BELOW };

/* Whether the limit lies between this tile and its neighbour. */
static bool has_line(const struct grid *grid, const struct palette *palette, int y, int x,
                     enum edge edge)
{
    const double own = overhead_at(grid, palette, y, x), limit = palette->basis.limit;
    const double next =
        overhead_at(grid, palette, y + (edge == EDGE_BELOW), x + (edge == EDGE_RIGHT));
    return fmin(own, next) < limit && fmax(own, next) >= limit;
}

static bool has_line_below(const struct grid *grid, const struct palette *palette, int y)
{
    for (int x = 0; x < grid->across.count; x++)
        if (has_line(grid, palette, y, x, EDGE_BELOW))
            return true;
    return false;
}

/* Where four tiles meet, below and to the right of this one. 0 if the line does not pass. */
static uint32_t corner_glyph(const struct grid *grid, const struct palette *palette, int y, int x)
{
    const bool up = has_line(grid, palette, y, x, EDGE_RIGHT),
               down = has_line(grid, palette, y + 1, x, EDGE_RIGHT);
    const bool left = has_line(grid, palette, y, x, EDGE_BELOW),
               right = has_line(grid, palette, y, x + 1, EDGE_BELOW);
    if (up && down)
        return left || right ? U'╬' : U'║';
    if (left == right)
        return left ? U'═' : 0;
    if (up)
        return left ? U'╝' : U'╚';
    if (down)
        return left ? U'╗' : U'╔';
    return 0;
}

/* `strip` has a row of tiles, and then any row that parts it from the next. True if it drew. */
static bool draw_line(struct canvas strip, int height, const struct grid *grid,
                      const struct palette *palette, int y)
{
    bool has_drawn = false;
    for (int x = 0; x < grid->across.count; x++) {
        const int left = left_of(grid, x), right = left_of(grid, x + 1) - 1;
        const uint32_t corner = corner_glyph(grid, palette, y, x);
        const bool is_right = grid->across.size > 1 && has_line(grid, palette, y, x, EDGE_RIGHT);
        const bool is_below = strip.height > height && has_line(grid, palette, y, x, EDGE_BELOW);
        for (int row = 0; is_right && row < height; row++)
            canvas_put(strip, right, row, LIMIT_LINE_STYLE, U'║');
        if (is_below)
            canvas_repeat(strip, left, height, int_max(1, right - left), LIMIT_LINE_STYLE, U'═');
        if (corner && grid->across.size > 1)
            canvas_put(strip, right, height, LIMIT_LINE_STYLE, corner);
        has_drawn |= is_right || is_below;
    }
    return has_drawn;
}

static void draw_tiles(struct canvas area, const struct grid *grid, struct palette *palette)
{
    const struct sweep_state *const sweep = sweep_of(palette->pane);
    const struct band across = grid->across, down = grid->down;
    const int height = int_max(1, down.size - 1);
    int top = 0, spare_rows = grid->spare_rows;
    for (int y = 0, row = down.first; y < down.count; y++, row++) {
        const bool has_gap = down.size > 1 || (spare_rows > 0 && has_line_below(grid, palette, y));
        const struct canvas strip = canvas_rows(area, top, height + has_gap);
        canvas_text_right(strip, grid->left - 1, text_row(height),
                          label_style(sweep, sweep->rows, row),
                          sweep_label(sweep, sweep->rows, (size_t)row).text);
        for (int x = 0, column = across.first; x < across.count; x++, column++) {
            const int width =
                left_of(grid, x + 1) - left_of(grid, x) - (across.size > TILE_TEXT_WIDTH);
            const struct rect place = {left_of(grid, x), 0, width, height};
            const struct tile tile = palette_tile(palette, case_at(sweep, row, column));
            const bool is_chosen =
                is_selected(sweep, sweep->rows, row) && is_selected(sweep, sweep->columns, column);
            if (width >= TILE_TEXT_WIDTH)
                draw_tile(canvas_part(strip, place), tile, is_chosen);
            else
                draw_small_tile(canvas_part(strip, place), tile, is_chosen);
            canvas_mark(strip, place, HIT_CELL,
                        (size_t)row * (size_t)across.total + (size_t)column);
        }
        palette->has_line |= draw_line(strip, height, grid, palette, y);
        top += height + has_gap;
        spare_rows -= has_gap;
    }
}

/* Skips a heading that would touch the one before. */
static void draw_headings(struct canvas line, const struct grid *grid,
                          const struct sweep_state *sweep)
{
    const struct band across = grid->across;
    int free_x = grid->left;
    for (int i = 0; i < across.count; i++) {
        const int column = across.first + i;
        const struct quantity label = sweep_label(sweep, sweep->columns, (size_t)column);
        const int width = canvas_text_width(label.text);
        const int x = left_of(grid, i) + int_max(0, (across.size - width) / 2);
        if (x >= free_x && x + width <= line.width)
            free_x =
                canvas_text(line, x, 0, label_style(sweep, sweep->columns, column), label.text) + 1;
    }
    if (across.first > 0)
        canvas_put(line, grid->left - 1, 0, STYLE_FAINT, U'‹');
    if (across.first + across.count < across.total)
        canvas_put(line, line.width - 1, 0, STYLE_FAINT, U'›');
}

static struct canvas draw_box(struct canvas canvas, const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const struct sweep_results *const results = &sweep->results;
    const struct sweep_case selected = sweep_case_at(results, &sweep->at);
    const struct sweep_selection *const selection = selected.selection;
    const struct case_title slice =
        sweep_case_title(results, &sweep->at, 1U << sweep->rows | 1U << sweep->columns);
    const bool has_workloads = (sweep->rows == AXIS_WORKLOAD || sweep->columns == AXIS_WORKLOAD) &&
                               sweep_varies(results, AXIS_WORKLOAD);
    char title[256];
    text_copy(title, sizeof title, figures[sweep->metric].title);
    if (sweep->metric == FIGURE_WINNER && results->has_decisions)
        text_copy(title, sizeof title, "Winner, and its estimated lead");
    else if (sweep->metric == FIGURE_WINNER && results->is_from_export && selection->has_unfused)
        text_copy(title, sizeof title, "Winner without merging, and its lead");
    if (figures[sweep->metric].is_of_variant && has_workloads)
        text_append(title, sizeof title, " of %s or its equivalent",
                    sweep_variant_name(results, sweep->variant));
    else if (figures[sweep->metric].is_of_variant)
        text_append(title, sizeof title, " of %s",
                    sweep->variant == FASTER_VARIANT && selection->has_unfused
                        ? sweep_variant_name(results, sweep->variant)
                        : sweep_variant_in(selected, sweep->variant));
    if (sweep->metric == FIGURE_SPEEDUP && !has_workloads)
        text_append(title, sizeof title, " over %s", results->names[selection->names[0]]);
    if (*slice.text)
        text_append(title, sizeof title, " at %s", slice.text);
    const struct canvas inside = box_draw(canvas, title, "");
    box_footnote(canvas, STYLE_TEXT, sweep_cell_line(pane).text);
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

void sweep_map(struct canvas canvas, const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const struct canvas inside = draw_box(canvas, pane);
    struct rect room = canvas_rect(inside);
    const struct canvas headings = canvas_part(inside, rect_take_top(&room, 1));
    const int spare = room.height - (int)sweep_extent(sweep, sweep->rows);
    const int legend_height = (room.height > 3) + (sweep->metric == FIGURE_OVERHEAD && spare >= 3);
    const struct canvas legend = canvas_part(inside, rect_take_bottom(&room, legend_height));
    const struct quantity corner =
        sweep->rows == AXIS_COUNT
            ? quantity_format("%s", axis_word(sweep->columns))
            : quantity_format("%s\\%s", axis_word(sweep->rows), axis_word(sweep->columns));

    struct grid grid = {.down = band_of(sweep, sweep->rows, room.height, TALLEST_TILE),
                        .left = canvas_text(headings, 0, 0, STYLE_FAINT, corner.text) + 1};
    /* The last row of tiles needs no gap below it. */
    if (grid.down.size == 1 && room.height + 1 == 2 * grid.down.total && grid.down.total > 1)
        grid.down.size = 2;
    grid.spare_rows = room.height - grid.down.count;
    if (sweep->rows != AXIS_COUNT)
        grid.left = int_max(grid.left, sweep->table_columns[sweep->rows].width + 1);
    const int width = room.width - grid.left;
    grid.across = band_of(sweep, sweep->columns, width, WIDEST_TILE);
    const bool stretches = grid.across.size >= TILE_TEXT_WIDTH && grid.across.size < WIDEST_TILE;
    grid.width = stretches ? width : grid.across.count * grid.across.size;
    struct palette palette = palette_of_map(pane, &grid);

    const struct canvas area = canvas_part(inside, room);
    draw_headings(headings, &grid, sweep);
    draw_tiles(area, &grid, &palette);
    if (grid.down.first > 0)
        canvas_put(area, 0, 0, STYLE_FAINT, U'▴');
    if (grid.down.first + grid.down.count < grid.down.total)
        canvas_put(area, 0, area.height - 1, STYLE_FAINT, U'▾');
    palette_legend(legend, &palette, grid.across.size >= TILE_TEXT_WIDTH);
}
