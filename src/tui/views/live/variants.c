#include "tui/views/live/live.h"

#include <string.h>

#include "base/text.h"
#include "report/case_table.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

#define WIDTH_PER_GAP 87.0 /* a wider table sets its columns farther apart */

enum { MARKER_WIDTH = 2, WIDEST_GAP = 8, LAST_DETAIL_ORDER = 12 };

struct grid {
    struct table table; /* its first column, the name, is drawn apart */
    struct table_cell cells[MAX_VARIANTS][MAX_TABLE_COLUMNS];
    int name_end;
    int widths[MAX_TABLE_COLUMNS]; /* 0 where no row has an entry */
    int x[MAX_TABLE_COLUMNS];      /* 0 where there is no room */
};

static void fill(struct grid *grid, const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count; row++) {
        for (size_t column = 1; column < grid->table.column_count; column++) {
            struct table_cell cell = table_cell_at(&grid->table, row, column);
            if (!*cell.text)
                cell = cell_styled(cell_text("-"), STYLE_FAINT);
            grid->cells[row][column] = cell;
            const int width = canvas_text_width(cell.text);
            if (!cell_is_blank(&cell))
                grid->widths[column] = int_max(int_max(width, grid->widths[column]),
                                               grid->table.columns[column].width);
        }
    }
}

/* Takes each column that still fits, the most needed first, and shares out the rest of the width.
 */
static void place_columns(struct grid *grid, int width)
{
    const double least_gap = fmin(fmax(width / WIDTH_PER_GAP, 1), 2);
    bool is_shown[MAX_TABLE_COLUMNS] = {false};
    int count = 0, spare = width - grid->name_end;
    for (int order = 0; order < MAX_TABLE_COLUMNS; order++) {
        for (size_t column = 1; column < grid->table.column_count; column++) {
            const int own = grid->widths[column];
            if (own == 0 || grid->table.columns[column].drop_order != order ||
                (order > 0 && spare - own < least_gap * (count + 1)))
                continue;
            is_shown[column] = true;
            spare -= own;
            count++;
        }
    }

    int x = grid->name_end;
    for (size_t column = 1; column < grid->table.column_count; column++) {
        if (!is_shown[column])
            continue;
        const int gap = int_clamp(spare / int_max(count--, 1), 1, WIDEST_GAP);
        spare -= gap;
        grid->x[column] = x + gap;
        x += gap + grid->widths[column];
    }
}

static void draw_cell(const struct canvas *canvas, const struct grid *grid, size_t column, int y,
                      unsigned style, const char *text)
{
    if (grid->x[column] == 0)
        return;
    if (grid->table.columns[column].is_text)
        canvas_text(canvas, grid->x[column], y, style, text);
    else
        canvas_text_right(canvas, grid->x[column] + grid->widths[column], y, style, text);
}

static void draw_row(const struct canvas *canvas, const struct grid *grid, const struct pane *pane,
                     size_t row)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct variant_result *const variant = &result->variants[row];
    const unsigned colour = style_of_variant(row) | STYLE_BOLD;
    canvas_mark(canvas, canvas_rect(canvas), HIT_ROW, row);
    if (row == live_of(pane)->selected) {
        canvas_repeat(canvas, 0, 0, grid->name_end, colour | STYLE_REVERSE, ' ');
        canvas_print(canvas, 0, 0, colour | STYLE_REVERSE, "▸ %s", variant->variant.name);
    } else {
        canvas_text(canvas, MARKER_WIDTH, 0, colour, variant->variant.name);
    }
    if (result->stop == STOP_ERROR)
        return;
    if (variant->failed) {
        canvas_print(canvas, grid->name_end + 1, 0, STYLE_BAD, "error: %s", variant->error.message);
        return;
    }
    for (size_t column = 1; column < grid->table.column_count; column++) {
        const struct table_cell *const cell = &grid->cells[row][column];
        draw_cell(canvas, grid, column, 0, cell->style, cell->text);
    }
}

/* Shows the selected row's dropped columns on the bottom edge, as many as fit. */
static void draw_details(const struct canvas *canvas, const struct grid *grid,
                         const struct pane *pane)
{
    const struct variant_result *const variant =
        &pane->snapshot.result.variants[live_of(pane)->selected];
    char text[CANVAS_MAX_SIDE];
    text_format(text, sizeof text, "%s:", variant->variant.name);
    int count = 0;
    for (int order = 0; order <= LAST_DETAIL_ORDER; order++) {
        for (size_t column = 1; column < grid->table.column_count; column++) {
            const struct table_column *const format = &grid->table.columns[column];
            const char *const cell = grid->cells[live_of(pane)->selected][column].text;
            if (format->drop_order != order || grid->x[column] > 0 ||
                strcmp(cell, BLANK_CELL.text) == 0 || strcmp(cell, "-") == 0)
                continue;
            const size_t length = strlen(text);
            text_append(text, sizeof text, "%s %s %s", count ? " ·" : "", format->heading,
                        cell + strspn(cell, " "));
            if (canvas_text_width(text) > canvas->width - 2 * BOX_MARGIN - 2)
                text[length] = '\0';
            else
                count++;
        }
    }
    if (count > 0 && variant->samples > 0)
        box_footnote(canvas, STYLE_FAINT, text);
}

void live_variants(const struct canvas *canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const int count = (int)result->row_count;
    const int headings_y = canvas->height - 2 > count; /* on the top edge, if rows are short */
    box_draw(canvas, "Variants",
             headings_y ? case_title(result->workload, &result->problem).text : "");
    const struct canvas area = canvas_part(
        canvas, (struct rect){1, 0, canvas->width - 1 - BOX_MARGIN, canvas->height - 1});

    struct grid grid = {case_table(result), .name_end = MARKER_WIDTH + live_name_width(pane)};
    fill(&grid, result);
    place_columns(&grid, area.width);
    for (size_t column = 1; column < grid.table.column_count && result->stop != STOP_ERROR;
         column++)
        draw_cell(&area, &grid, column, headings_y, headings_y ? STYLE_FAINT : STYLE_TEXT,
                  grid.table.columns[column].heading);

    const int top = headings_y + 1, room = int_min(count, area.height - top);
    const int first = scroll_start((int)live_of(pane)->selected, count, room);
    for (int i = 0; i < room; i++) {
        const struct canvas line = canvas_rows(&area, top + i, 1);
        draw_row(&line, &grid, pane, (size_t)first + (size_t)i);
    }
    if (result->stop == STOP_ERROR) {
        const struct canvas rest =
            canvas_part(&area, (struct rect){grid.name_end + 1, 1, area.width, area.height});
        char text[sizeof result->error + 8];
        text_format(text, sizeof text, "error: %s", result->error.message);
        paragraph_draw(&rest, 0, STYLE_BAD, text);
    }
    draw_details(canvas, &grid, pane);
}
