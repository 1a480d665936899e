#include "tui/views/live/live.h"

#include <string.h>

#include "report/case_table.h"
#include "tui/widgets/box.h"
#include "tui/widgets/table_view.h"

enum { LAST_DETAIL_ORDER = 12 };

static struct table_cell cell_of(const void *result, size_t row, size_t column)
{
    const struct table table = case_table(result);
    const struct table_cell cell = table_cell_at(&table, row, column);
    return column == 0 ? cell_styled(cell, style_of_variant(row) | STYLE_BOLD) : cell;
}

/* Shows the selected row's dropped columns on the bottom edge, as many as fit. */
static void draw_details(struct canvas canvas, const struct table_view *view,
                         const struct table_layout *layout)
{
    const struct table *const table = &view->source;
    struct formatted line = formatted("%s:", table_cell_at(table, view->selected, 0).text);
    int count = 0;
    for (int order = 0; order <= LAST_DETAIL_ORDER; order++) {
        for (size_t column = 1; column < table->column_count; column++) {
            if (table->columns[column].drop_order != order || layout->columns[column].width > 0)
                continue;
            const struct table_cell cell = table_cell_at(table, view->selected, column);
            const char *const text = cell.text + strspn(cell.text, " ");
            const struct formatted longer = formatted("%s%s %s %s", line.text, count ? " ·" : "",
                                                      table->columns[column].heading, text);
            if (*text && strcmp(text, "-") != 0 &&
                canvas_text_width(longer.text) <= canvas.width - 2 * BOX_MARGIN - 2) {
                line = longer;
                count++;
            }
        }
    }
    if (count > 0)
        box_footnote(canvas, STYLE_FAINT, line.text);
}

void live_variants(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct table table = case_table(result);
    struct table_column columns[MAX_TABLE_COLUMNS] = {{"", live_name_width(pane), .is_text = true}};
    for (size_t i = 1; i < table.column_count; i++) {
        const int widest = table_widest(&table, i);
        columns[i] = table.columns[i];
        columns[i].width = int_max(columns[i].width, widest);
        columns[i].is_hidden = widest == 0;
    }
    const bool has_failed = result->stop == STOP_ERROR;
    struct table_view view = table_view_of(
        (struct table){columns, has_failed ? 1 : table.column_count, table.row_count, cell_of,
                       result, .row_error = has_failed ? NULL : table.row_error},
        live_of(pane)->selected);
    view.is_dense = true;

    /* If rows are short, the headings go on the top edge. */
    const bool has_headings_row = canvas.height - BOX_EDGES > (int)table.row_count;
    const struct canvas inside =
        box_draw(canvas, "Variants",
                 has_headings_row ? case_title(result->workload, &result->problem).text : "");
    const struct table_layout layout = table_draw_in_box(canvas, has_headings_row, &view);
    if (has_failed)
        paragraph_draw(canvas_columns(inside, live_name_width(pane) + 2, inside.width), 0,
                       STYLE_BAD, formatted("error: %s", result->error.message).text);
    else if (result->variants[view.selected].samples > 0)
        draw_details(canvas, &view, &layout);
}
