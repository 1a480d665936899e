#include "tui/views/live/live.h"

#include <string.h>

#include "report/case_table.h"
#include "report/remarks.h"
#include "tui/input.h"
#include "tui/widgets/box.h"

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
            if (table->columns[column].drop_order != order || table->columns[column].is_hidden ||
                layout->columns[column].width > 0)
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

/* The table is made anew each time, since its rows and their figures keep changing. */
struct variants {
    struct table_view view;
    struct table_column columns[MAX_TABLE_COLUMNS];
    size_t order[MAX_VARIANTS];
};

static void arrange(const struct pane *pane, struct variants *variants)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct table table = case_table(result);
    struct table_column *const columns = variants->columns;
    columns[0] = (struct table_column){"", live_name_width(pane), .is_text = true};
    for (size_t i = 1; i < table.column_count; i++) {
        const int widest = table_widest(&table, i);
        columns[i] = table.columns[i];
        columns[i].width = int_max(columns[i].width, widest);
        /* Under the CV rule, the convergence panel has the CV that counts. */
        columns[i].is_hidden =
            widest == 0 || result->stop == STOP_ERROR ||
            (result->rules.stop == STOP_RULE_CV && strcmp(columns[i].heading, "CV") == 0);
    }
    /* The bottom edge has the dropped columns, so there is room for the labels. */
    columns[1].drop_order = 1;
    const struct table source = {
        columns,         table.column_count,
        table.row_count, cell_of,
        result,          .row_error = result->stop == STOP_ERROR ? NULL : table.row_error};
    variants->view = table_view_sorted(&live_of(pane)->sorting, source, variants->order);
    variants->view.selected = live_of(pane)->selected;
    variants->view.is_dense = true;
}

void live_select_row(struct pane *pane, int key)
{
    struct variants variants;
    arrange(pane, &variants);
    const struct table_view *const view = &variants.view;
    live_of(pane)->user_has_selected = true;
    live_of(pane)->selected = view->order[input_cycle(
        table_place_of(view, view->selected), view->count, key == INPUT_DOWN || key == 'j')];
}

void live_click(struct pane *pane, struct hit hit)
{
    struct live *const live = live_of(pane);
    table_click(&live->sorting, hit);
    if (hit.kind == HIT_ROW) {
        live->user_has_selected = true;
        live->selected = hit.index;
    }
}

static struct formatted subject_of(const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    return formatted("%s", line_is_example(&pane->form.line)
                               ? "an example: one layer of a 1B model, for one token"
                               : case_title(result->workload, &result->problem).text);
}

void live_variants(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    struct variants variants;
    arrange(pane, &variants);

    /* If rows are short, the headings go on the top edge. */
    const bool has_headings_row = canvas.height - BOX_EDGES > (int)result->row_count;
    const struct formatted title =
        result->window_ns > 0
            ? formatted("Time per call, last %.0f s", (double)result->window_ns / NS_PER_S)
            : formatted("Time per call");
    const struct canvas inside = box_draw(canvas, has_headings_row ? title.text : "Time",
                                          has_headings_row ? subject_of(pane).text : "");
    const struct table_layout layout = table_draw_in_box(canvas, has_headings_row, &variants.view);
    const struct remark margin = remark_on_margin(result);
    if (result->stop == STOP_ERROR)
        paragraph_draw(canvas_columns(inside, live_name_width(pane) + 2, inside.width), 0,
                       STYLE_BAD, formatted("error: %s", result->error.message).text);
    else if (*margin.text)
        box_footnote(canvas, STYLE_WARNING, margin.text);
    else if (result->variants[variants.view.selected].samples > 0)
        draw_details(canvas, &variants.view, &layout);
}
