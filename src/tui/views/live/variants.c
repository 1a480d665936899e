#include "tui/views/live/live.h"

#include <string.h>

#include "base/text.h"
#include "tui/views/live/columns.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

#define WIDTH_PER_GAP 87.0 /* a wider table sets its columns farther apart */

enum { MARKER_WIDTH = 2, WIDEST_GAP = 8, LAST_DETAIL_RANK = 12 };

struct grid {
    struct table_entry entries[MAX_VARIANTS][COLUMN_COUNT];
    int name_end;
    int widths[COLUMN_COUNT]; /* 0 where no row has an entry */
    int x[COLUMN_COUNT];      /* 0 where there is no room */
};

static void fill(struct grid *grid, const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count; row++) {
        for (size_t column = 0; column < COLUMN_COUNT; column++) {
            grid->entries[row][column] = column_entry(column, result, row);
            const int width = canvas_text_width(grid->entries[row][column].text);
            if (width > 0)
                grid->widths[column] =
                    int_max(int_max(width, grid->widths[column]), column_at(column)->width);
        }
    }
}

static bool is_shown(const struct grid *grid, size_t column, int highest_rank)
{
    return grid->widths[column] > 0 && column_at(column)->rank <= highest_rank;
}

/* What is left of the width with no gaps between the columns up to this rank. */
static int spare_width(const struct grid *grid, int width, int highest_rank, int *count)
{
    *count = 0;
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        if (is_shown(grid, column, highest_rank)) {
            width -= grid->widths[column];
            ++*count;
        }
    }
    return width - grid->name_end;
}

static void place_columns(struct grid *grid, int width)
{
    const double least_gap = fmin(fmax(width / WIDTH_PER_GAP, 1), 2);
    int rank = COLUMN_COUNT, count, spare;
    while ((spare = spare_width(grid, width, rank, &count)) < least_gap * count && rank > 0)
        rank--;
    int x = grid->name_end;
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        if (!is_shown(grid, column, rank))
            continue;
        const int gap = int_clamp(spare / int_max(count--, 1), 1, WIDEST_GAP);
        spare -= gap;
        grid->x[column] = x + gap;
        x += gap + grid->widths[column];
    }
}

static void draw_entry(const struct canvas *canvas, const struct grid *grid, size_t column, int y,
                       unsigned style, const char *text)
{
    if (grid->x[column] == 0)
        return;
    if (column_at(column)->is_text)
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
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        const struct table_entry *const entry = &grid->entries[row][column];
        draw_entry(canvas, grid, column, 0, entry->style, entry->text);
    }
}

/* What a narrow table had to drop, for the selected row: as many entries as fit whole. */
static void draw_details(const struct canvas *canvas, const struct grid *grid,
                         const struct pane *pane)
{
    const struct variant_result *const variant =
        &pane->snapshot.result.variants[live_of(pane)->selected];
    char text[CANVAS_MAX_SIDE];
    text_format(text, sizeof text, "%s:", variant->variant.name);
    int count = 0;
    for (int rank = 0; rank <= LAST_DETAIL_RANK; rank++) {
        for (size_t column = 0; column < COLUMN_COUNT; column++) {
            const struct table_column *const format = column_at(column);
            const char *const entry = grid->entries[live_of(pane)->selected][column].text;
            if (format->rank != rank || grid->x[column] > 0 || !*entry || strcmp(entry, "-") == 0)
                continue;
            const size_t length = strlen(text);
            text_append(text, sizeof text, "%s %s %s", count ? " ·" : "", format->heading,
                        entry + strspn(entry, " "));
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

    struct grid grid = {.name_end = MARKER_WIDTH + live_name_width(pane)};
    fill(&grid, result);
    place_columns(&grid, area.width);
    for (size_t column = 0; column < COLUMN_COUNT && result->stop != STOP_ERROR; column++)
        draw_entry(&area, &grid, column, headings_y, headings_y ? STYLE_FAINT : STYLE_TEXT,
                   column_at(column)->heading);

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
