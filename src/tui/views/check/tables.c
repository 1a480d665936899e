/* The Check view's tables. */
#include "features/check/remarks.h"
#include "features/check/report.h"
#include "tui/views/check/check.h"
#include "tui/widgets/box.h"

enum { WIDEST_TEXT = 40 };

/* A mixture has thousands of modules, so the columns are not measured anew for each frame. */
void check_fill_table(struct pane *pane)
{
    const struct adapter_check *const check = &pane->ui->check.result;
    struct check_state *const state = check_state_of(pane);
    struct table_view *const view = &state->table;
    if (check->module_count == 0)
        return;
    const struct table table =
        table_fitted((state->lists_modules ? check_modules_table : check_kinds_table)(check),
                     WIDEST_TEXT, state->columns);
    struct error error;
    view->has_total = view->is_dense = true;
    view->selected = SIZE_MAX;
    view->is_sorted = view->is_sorted && !table.columns[view->sort_column].is_hidden;
    if (!table_open(view, table, &error))
        ui_refuse(pane->ui, &error);
}

void check_draw_modules(struct canvas canvas, const struct pane *pane)
{
    const struct adapter_check *const check = &pane->ui->check.result;
    const struct check_state *const state = check_state_of(pane);
    box_draw(canvas, check_title(check).text, "");
    table_draw_in_box(canvas, 1, &state->table);
    box_footnote(canvas, STYLE_FAINT,
                 state->lists_modules ? "v groups the modules by kind" : "v lists every module");
}

static void draw_short_table(struct canvas canvas, const char *title, struct table table)
{
    struct table_column columns[MAX_TABLE_COLUMNS];
    struct table_view view = table_view_of(table_fitted(table, WIDEST_TEXT, columns), SIZE_MAX);
    view.is_dense = true;
    box_draw(canvas, title, "");
    table_draw_in_box(canvas, 1, &view);
}

void check_draw_outputs(struct canvas canvas, const struct pane *pane)
{
    draw_short_table(canvas, "Outputs", check_outputs_table(&pane->ui->check.result));
}

void check_draw_ways(struct canvas canvas, const struct pane *pane)
{
    draw_short_table(canvas, "Ways to merge", check_ways_table(&pane->ui->check.result));
}
