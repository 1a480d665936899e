#include <string.h>

#include "report/wording.h"
#include "tui/input.h"
#include "tui/views/fusion/fusion.h"

static void move(struct pane *pane, int key)
{
    const struct table source = fusion_table_source(pane);
    fusion_of(pane)->user_has_selected = true;
    table_press(&fusion_of(pane)->table, &source, key);
}

/* To the first case of the next operation, or of the one before. */
static void step_operation(struct pane *pane, int key)
{
    struct fusion_state *const state = fusion_of(pane);
    const struct workload *const workload = state->rows[state->table.selected].fusion.workload;
    size_t row = state->table.selected;
    for (size_t i = 0; i < state->count && state->rows[row].fusion.workload == workload; i++)
        row = input_cycle(row, state->count, key == ']');
    while (row > 0 && state->rows[row - 1].fusion.workload == state->rows[row].fusion.workload)
        row--;
    state->user_has_selected = true;
    state->table.selected = row;
}

/* Live uses its own time limit, not this view's short default. */
static void open_case(struct pane *pane, int key)
{
    (void)key;
    struct fusion_state *const state = fusion_of(pane);
    const struct fusion *const fusion = &state->rows[state->table.selected].fusion;
    const char *const time = pane_option(pane, "--time");
    state->user_has_selected = true;
    ui_open_case(pane->ui, fusion->workload, &fusion->problem,
                 time && strcmp(time, FUSION_DEFAULT_TIME) == 0 ? "--time" : NULL);
}

static void toggle_predicting(struct pane *pane, int key)
{
    (void)key;
    ui_toggle_option(pane, "--predict");
}

static void clear_history(struct pane *pane, int key)
{
    (void)key;
    struct ui *const ui = pane->ui;
    const size_t count = ui->fusion_store.history.count;
    struct error error;
    if (!ui_is_confirmed(ui)) {
        ui_notify(ui, "Press x again to forget this machine's %zu measurement%s for good.", count,
                  plural(count));
        ui->notice.is_warning = true;
        return;
    }
    if (fusion_store_clear(&ui->fusion_store, &error))
        ui_notify(ui, "This machine's fusion history is cleared.");
    else
        ui_refuse(ui, &error);
    fusion_predict_rest(pane);
}

void fusion_click(struct pane *pane, struct hit hit)
{
    const struct table source = fusion_table_source(pane);
    fusion_of(pane)->user_has_selected = true;
    if (table_click(&fusion_of(pane)->table, &source, hit))
        open_case(pane, INPUT_ENTER);
}

const struct action fusion_actions[] = {
    {{INPUT_LIST_KEYS}, "Up Down k j", "Select a decision", {"Up/Down", "Select", 5}, .run = move},
    {{']', '['},
     "[ ]",
     "Go to the previous operation, or the next",
     {"[ ]", "Operation", 2},
     .run = step_operation},
    {{INPUT_ENTER}, "Enter", "Open the case in Live", {"Enter", "Open", 1}, .run = open_case},
    {{'p'},
     "p",
     "Switch between predicting from the history and measuring",
     {"p", "Predict", 1},
     .run = toggle_predicting},
    {{'x'}, "x", "Clear the history, after asking", {"x", "Forget", 4}, .run = clear_history},
    {{'s', 'S'}, "s S", "Sort by the next column, or in reverse", .run = move},
    {.run = NULL},
};
