/* The heat map: a tile for each case, and the legend that explains them. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "report/axes.h"
#include "tui/views/sweep/sweep.h"
#include "tui/widgets/box.h"
#include "tui/widgets/scale.h"

enum { TILE_TEXT_WIDTH = 7 }; /* the least that holds a figure */

/* What the tiles and the legend need to know about all the cases on the map. */
struct palette {
    const struct pane *pane;
    char letters[MAX_SWEEP_NAMES];
    bool has_won[MAX_SWEEP_NAMES], has_best_kind[BEST_COUNT];
    bool has_noise, has_failure, has_disturbance;
    double least, most; /* of a metric's finite values, or NaN */
};

struct tile {
    struct quantity wide, text; /* the first where there is room */
    uint32_t glyph;             /* where there is none for either */
    bool is_shade;
    unsigned style; /* reversed for a case that has a figure */
};

#define FAR_APART 4.0

static const uint32_t shades[HEAT_COLOURS] = {U'∙', U'░', U'▒', U'▓', U'█'};

static const struct {
    char sign;
    const char *text;
} kinds[BEST_COUNT] = {
    [BEST_LOSSY_MERGE] = {'*', "lossy"}, [BEST_NO_MERGE] = {'u', "F or S"},
    [BEST_TIE] = {'=', "tie"},           [BEST_TOO_CLOSE] = {'?', "close"},
    [BEST_UNKNOWN] = {'-', "-"},
};

/* The first letter of its name that no other has taken, or else of the alphabet. */
static char letter_for(const char *name, const char *taken, size_t count)
{
    const struct formatted letters = formatted("%sABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", name);
    const char *letter = letters.text;
    while (!isalnum((unsigned char)*letter) ||
           memchr(taken, toupper((unsigned char)*letter), count))
        letter++;
    return (char)toupper((unsigned char)*letter);
}

static struct palette palette_open(const struct pane *pane)
{
    const struct sweep_results *const results = &sweep_of(pane)->results;
    struct palette palette = {pane, .least = NAN, .most = NAN};
    for (size_t i = 0; i < results->name_count; i++)
        palette.letters[i] = letter_for(results->names[i], palette.letters, i);
    return palette;
}

static void palette_add(struct palette *palette, size_t index)
{
    const struct sweep_state *const sweep = sweep_of(palette->pane);
    const struct figure_basis basis = sweep_basis(palette->pane);
    const struct sweep_case measured = sweep_case(&sweep->results, index);
    if (!measured.cell->is_measured)
        return;
    palette->has_failure |= measured.cell->stop == STOP_ERROR;
    palette->has_disturbance |= measured.cell->disturbances != 0;
    if (sweep->metric == FIGURE_WINNER) {
        const struct best_variant best = best_variant_of(measured, basis.calls);
        palette->has_best_kind[best.kind] = true;
        palette->has_won[best.winner] |= best_variant_has_winner(best);
        return;
    }
    const double value = figure_value(sweep->metric, measured, basis);
    if (figure_may_be_noise(sweep->metric, measured, basis)) {
        palette->has_noise = true;
    } else if (isfinite(value)) {
        palette->least = fmin(palette->least, value);
        palette->most = fmax(palette->most, value);
    }
}

static struct scale scale_of(const struct palette *palette)
{
    return (struct scale){palette->least, palette->most,
                          palette->least > 0 && palette->most > FAR_APART * palette->least,
                          figures[sweep_of(palette->pane)->metric].format};
}

static struct tile plain_tile(const char *text, uint32_t glyph, unsigned style)
{
    const struct quantity words = quantity_format("%s", text);
    return (struct tile){words, words, glyph, .style = style};
}

static struct tile tile_of_winner(const struct palette *palette, struct sweep_case measured)
{
    const struct best_variant best = best_variant_of(measured, sweep_basis(palette->pane).calls);
    const uint32_t sign = (uint32_t)kinds[best.kind].sign;
    if (!best_variant_has_winner(best))
        return plain_tile(kinds[best.kind].text, sign, STYLE_FAINT);
    const char letter = palette->letters[best.winner];
    const char *const mark = best.kind == BEST_LOSSY_MERGE ? "*" : "";
    const struct quantity lead = quantity_format(" %.*f%%", best.lead < 0.0995, 100 * best.lead);
    return (struct tile){
        quantity_format("%s%s%s", measured.results->names[best.winner], mark, lead.text),
        quantity_format("%c%s%s", letter, mark, lead.text + (*mark != 0)),
        sign ? sign : (uint32_t)letter, .style = sweep_winner_style(best) | STYLE_REVERSE};
}

static struct tile tile_of_figure(const struct palette *palette, struct sweep_case measured)
{
    const struct scale scale = scale_of(palette);
    const struct figure_basis basis = sweep_basis(palette->pane);
    const enum figure figure = sweep_of(palette->pane)->metric;
    const double value = figure_value(figure, measured, basis);
    if (isnan(value))
        return plain_tile("-", '-', STYLE_FAINT);
    if (figure_may_be_noise(figure, measured, basis))
        return plain_tile(figure_text(figure, measured, basis).text, '?', STYLE_FAINT);
    int heat = isinf(value) ? HEAT_COLOURS - 1 : HEAT_COLOURS / 2;
    if (scale.high > scale.low)
        heat = scale_step(&scale, value, HEAT_COLOURS);
    struct tile tile = plain_tile(scale.format(value).text, shades[heat],
                                  (STYLE_HEAT + (unsigned)heat) | STYLE_REVERSE);
    tile.is_shade = true;
    return tile;
}

static struct tile palette_tile(const struct palette *palette, size_t index)
{
    const struct sweep_state *const sweep = sweep_of(palette->pane);
    const struct sweep_case measured = sweep_case(&sweep->results, index);
    if (case_queue_is_running(&palette->pane->queue, index))
        return plain_tile("…", U'…', STYLE_ACCENT | STYLE_BOLD);
    if (!measured.cell->is_measured)
        return plain_tile(".", ' ', STYLE_BORDER);
    if (measured.cell->stop == STOP_ERROR)
        return plain_tile("failed", U'×', STYLE_BAD);
    struct tile tile = sweep->metric == FIGURE_WINNER ? tile_of_winner(palette, measured)
                                                      : tile_of_figure(palette, measured);
    if (measured.cell->disturbances != 0) {
        text_append(tile.text.text, sizeof tile.text.text, "%s",
                    canvas_text_width(tile.text.text) + 2 <= TILE_TEXT_WIDTH ? " !" : "!");
        text_append(tile.wide.text, sizeof tile.wide.text, " !");
        tile.glyph = '!';
        tile.is_shade = false;
    }
    return tile;
}

static int explain(struct canvas canvas, int x, unsigned style, uint32_t glyph, const char *meaning)
{
    canvas_put(canvas, x, 0, style | STYLE_BOLD, glyph);
    return canvas_text(canvas, x + 2, 0, STYLE_FAINT, meaning) + 2;
}

static int explain_winners(struct canvas canvas, const struct palette *palette, bool has_text)
{
    const struct sweep_results *const results = &sweep_of(palette->pane)->results;
    int x = 0;
    for (size_t i = 0; i < results->name_count; i++)
        if (palette->has_won[i])
            x = explain(canvas, x, style_of_variant(i), (uint32_t)palette->letters[i],
                        results->names[i]);
    for (enum best_kind kind = BEST_LOSSY_MERGE; kind < BEST_UNKNOWN; kind++)
        if (palette->has_best_kind[kind] && (!has_text || kind == BEST_LOSSY_MERGE))
            x = explain(canvas, x, STYLE_TEXT, (uint32_t)kinds[kind].sign,
                        best_variant_name(results, (struct best_variant){.kind = kind}));
    if (palette->has_best_kind[BEST_NO_MERGE] && has_text)
        x = canvas_text(canvas, x, 0, STYLE_FAINT, "F or S: unmerged") + 2;
    if (palette->has_best_kind[BEST_TIE] && has_text)
        x = canvas_text(canvas, x, 0, STYLE_FAINT, "tie: no practical difference") + 2;
    if (palette->has_best_kind[BEST_TOO_CLOSE] && has_text)
        x = canvas_text(canvas, x, 0, STYLE_FAINT, "close: undecided") + 2;
    return x;
}

static int explain_heat(struct canvas canvas, const struct palette *palette, bool has_text)
{
    const struct scale scale = scale_of(palette);
    if (!(scale.high > scale.low))
        return 0;
    int x = canvas_text(canvas, 0, 0, STYLE_FAINT, scale.format(scale.low).text) + 1;
    for (unsigned heat = 0; heat < HEAT_COLOURS; heat++, x += 3)
        canvas_repeat(canvas, x, 0, 3, STYLE_HEAT + heat, has_text ? U'█' : shades[heat]);
    return canvas_print(canvas, x + 1, 0, STYLE_FAINT, "%s%s", scale.format(scale.high).text,
                        scale.logarithmic ? ", log scale" : "") +
           2;
}

/* One row. With `has_text`, the tiles show their figures and not only their glyphs. */
static void palette_legend(struct canvas canvas, const struct palette *palette, bool has_text)
{
    int x = sweep_of(palette->pane)->metric == FIGURE_WINNER
                ? explain_winners(canvas, palette, has_text)
                : explain_heat(canvas, palette, has_text);
    if (palette->has_noise)
        x = explain(canvas, x, STYLE_TEXT, '?', "may be noise");
    if (palette->has_disturbance)
        x = explain(canvas, x, STYLE_BAD, '!', "disturbed");
    if (palette->has_failure && !has_text)
        explain(canvas, x, STYLE_BAD, U'×', "failed");
}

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
static void fill_tile(struct canvas part, unsigned style, uint32_t glyph, bool has_text)
{
    for (int y = 0; y < part.height; y++)
        canvas_repeat(part, 0, y, part.width, style, glyph);
    if (has_text && part.height > 1 && style & STYLE_REVERSE)
        canvas_repeat(part, 0, part.height - 1, part.width, style & STYLE_ROLE_MASK, U'▀');
}

static int text_row(int height)
{
    return height > 2 ? height / 2 - (height % 2 == 0) : 0;
}

/* Without room for its figure a tile shows a shade, so that it can be read without colour. */
static void draw_tile(struct canvas part, struct tile tile, bool is_chosen)
{
    const unsigned style = is_chosen ? STYLE_TEXT | STYLE_BOLD | STYLE_REVERSE : tile.style;
    const bool has_text = part.width >= TILE_TEXT_WIDTH;
    const int y = text_row(part.height);
    if (!has_text && tile.is_shade && !is_chosen) {
        fill_tile(part, style & STYLE_ROLE_MASK, tile.glyph, false);
        return;
    }
    fill_tile(part, style, ' ', has_text);
    if (!has_text) {
        canvas_put(part, part.width / 2, y, style, tile.is_shade ? '+' : tile.glyph);
        return;
    }
    const bool is_wide =
        part.width >= WIDE_WIDTH && canvas_text_width(tile.wide.text) <= part.width;
    const char *const text = is_wide ? tile.wide.text : tile.text.text;
    const int spare = part.width - canvas_text_width(text);
    canvas_text(part, int_max(0, (spare + 1) / 2), y, style, text);
    if (is_chosen && spare >= 2) {
        canvas_put(part, 0, y, style, '[');
        canvas_put(part, part.width - 1, y, style, ']');
    }
}

static void draw_tiles(struct canvas area, const struct grid *grid, const struct palette *palette)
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
            draw_tile(part, palette_tile(palette, case_at(sweep, row, column)),
                      is_selected(sweep, sweep->rows, row) &&
                          is_selected(sweep, sweep->columns, column));
            canvas_mark(area, place, HIT_CELL, (size_t)row * (size_t)across.total + (size_t)column);
        }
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
    const struct sweep_selection *const selection = sweep_case_at(results, &sweep->at).selection;
    const struct case_title slice =
        sweep_case_title(results, &sweep->at, 1U << sweep->rows | 1U << sweep->columns);
    const bool has_workloads = (sweep->rows == AXIS_WORKLOAD || sweep->columns == AXIS_WORKLOAD) &&
                               sweep_varies(results, AXIS_WORKLOAD);
    char title[256];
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
    const struct canvas legend = canvas_part(inside, rect_take_bottom(&room, room.height > 3));
    const struct quantity corner =
        sweep->rows == AXIS_COUNT
            ? quantity_format("%s", axis_word(sweep->columns))
            : quantity_format("%s\\%s", axis_word(sweep->rows), axis_word(sweep->columns));

    struct grid grid = {.down = band_of(sweep, sweep->rows, room.height, TALLEST_TILE),
                        .left = canvas_text(headings, 0, 0, STYLE_FAINT, corner.text) + 1};
    if (sweep->rows != AXIS_COUNT)
        grid.left = int_max(grid.left, sweep->table_columns[sweep->rows].width + 1);
    const int width = room.width - grid.left;
    grid.across = band_of(sweep, sweep->columns, width, WIDEST_TILE);
    const bool stretches = grid.across.size >= TILE_TEXT_WIDTH && grid.across.size < WIDEST_TILE;
    grid.width = stretches ? width : grid.across.count * grid.across.size;
    const struct palette palette = palette_of_map(pane, &grid);

    const struct canvas area = canvas_part(inside, room);
    draw_headings(headings, &grid, sweep);
    draw_tiles(area, &grid, &palette);
    if (grid.down.first > 0)
        canvas_put(area, 0, 0, STYLE_FAINT, U'▴');
    if (grid.down.first + grid.down.count < grid.down.total)
        canvas_put(area, 0, area.height - 1, STYLE_FAINT, U'▾');
    palette_legend(legend, &palette, grid.across.size >= TILE_TEXT_WIDTH);
}
