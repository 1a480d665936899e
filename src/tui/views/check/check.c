#include "tui/views/check/check.h"

#include "features/check/columns.h"
#include "features/check/report.h"
#include "tui/actions.h"
#include "tui/input.h"
#include "tui/widgets/progress.h"

static bool is_done(const struct pane *pane)
{
    return pane->ui->check.state == TASK_DONE;
}

static bool has_modules(const struct pane *pane)
{
    return check_state_of(pane)->table.count > 0;
}

static bool has_outputs(const struct pane *pane)
{
    return check_outputs_table(&pane->ui->check.result).row_count > 0;
}

static bool has_ways(const struct pane *pane)
{
    return check_ways_table(&pane->ui->check.result).row_count > 0;
}

static void lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    const struct check_task *const task = &pane->ui->check;
    struct check_layout rows = {.modules = (int)check_state_of(pane)->table.count,
                                .outputs = (int)check_outputs_table(&task->result).row_count,
                                .ways = (int)check_ways_table(&task->result).row_count,
                                .is_running = task->state < TASK_DONE};
    if (has_modules(pane)) {
        struct notes notes;
        check_gather_answer(pane, &notes);
        rows.answer = notes_height(&notes, room.width);
        check_gather_details(pane, &notes);
        rows.details = notes_height(&notes, room.width);
    }
    check_lay_out(room, rows, places);
}

static void draw_progress(struct canvas canvas, const struct pane *pane)
{
    progress_draw(canvas, (struct case_progress){0, 1, pane->ui->check.fraction, NAN, NULL});
}

static struct badge status_of(const struct pane *pane)
{
    const struct check_task *const task = &pane->ui->check;
    if (task->state < TASK_DONE)
        return (struct badge){"checking", "", .style = STYLE_ACCENT};
    if (task->state == TASK_FAILED)
        return (struct badge){"not checked", "", .style = STYLE_WARNING};
    return adapter_check_passes(&task->result) ? (struct badge){"passed", "", .style = STYLE_GOOD}
                                               : (struct badge){"failed", "", .style = STYLE_BAD};
}

/* The session starts the next check. */
static void stop(struct pane *pane)
{
    table_free(&check_state_of(pane)->table);
    check_task_reset(&pane->ui->check);
    pane->zoomed = NULL;
}

/* The selection only scrolls the table, so a new order is shown from its top. */
static void press_in_table(struct pane *pane, int key)
{
    struct table_view *const table = &check_state_of(pane)->table;
    table_press(table, key);
    if (key == 's' || key == 'S')
        table->selected = table_row_at(table, 0);
}

static void click(struct pane *pane, struct hit hit)
{
    struct table_view *const table = &check_state_of(pane)->table;
    table_click(table, hit);
    if (hit.kind == HIT_HEADING)
        table->selected = table_row_at(table, 0);
}

static void switch_table(struct pane *pane, int key)
{
    (void)key;
    check_state_of(pane)->lists_modules ^= true;
    check_fill_table(pane);
}

static void print_report(const struct pane *pane, struct printer *printer)
{
    if (is_done(pane))
        check_print(printer, &pane->ui->check.result);
}

static bool write_modules(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    return !is_done(pane) ||
           exporter_write(exporter, check_records(&pane->ui->check.result), error);
}

static const struct action actions[] = {
    {"Esc", "Go back to the model. A check that is running stops", "Back", 0, ui_go_back,
     .applies = ui_can_go_back},
    {"Up Down k j", "Select a row", .run = press_in_table, .applies = has_modules,
     .keys = INPUT_LIST_KEYS},
    {"m", "Type the path of a model that the adapter was merged into", "Merged", 0,
     .run = check_ask_for_path},
    {"p", "Type the base model's path", "Base", 1, .run = check_ask_for_path},
    {"a", "Type another adapter's path", "Adapter", 3, .run = check_ask_for_path},
    {"i", "Type the path of token IDs to run the model on", "Token IDs", 2,
     .run = check_ask_for_path},
    {"v", "Switch between the kinds of module and every module", "Rows", 3, switch_table,
     .applies = has_modules},
    {"s S", "Sort by the next column, or reverse the order", "Sort", 2, press_in_table,
     .applies = has_modules},
    {"r", "Read the files and check again", "Rerun", 3, .run = action_rerun},
    {.run = NULL},
};

static const struct panel panels[CHECK_PANEL_COUNT + 1] = {
    [CHECK_PANEL_MODULES] = {check_draw_modules, .applies = has_modules},
    [CHECK_PANEL_OUTPUTS] = {check_draw_outputs, .applies = has_outputs},
    [CHECK_PANEL_WAYS] = {check_draw_ways, .applies = has_ways},
    [CHECK_PANEL_DETAILS] = {.is_text = true,
                             .applies = has_modules,
                             .gather = check_gather_details},
    [CHECK_PANEL_ANSWER] = {.is_text = true, .gather = check_gather_answer},
    [CHECK_PANEL_PROGRESS] = {draw_progress, .is_strip = true},
};

static const struct field base_field = {"model", "base model", .option = "--model"};
static const struct field adapter_field = {"adapter", "adapter", .option = "--adapter"};
static const struct field merged_field = {"merged", "merged model", .option = "--merged"};
static const struct field ids_field = {"token IDs", "token IDs", .option = "--token-ids"};

static const struct term glossary[] = {
    {"update", "What the adapter adds to a module's weights, W: its scale times B A"},
    {"kind, count", "The modules whose names differ only in their numbers, and how many there are"},
    {"rank used", "How many of the update's singular values hold nearly all of it. Far below the "
                  "rank, it suggests that a smaller adapter would do"},
    {"update's RMS", "The root mean square of its values. It is shown if W is not at hand"},
    {"size vs W", "The update's norm over that of the base's weights"},
    {"survival", "The share of the update that is in the merged weights: 100% is a whole merge, "
                 "and 200% is a merge done twice"},
    {"noise", "The rest of the merged weights' change, over the update's size. Quantising makes it "
              "large even where the update survives"},
    {"verdict", "Merged, not merged, too weak, too strong or another base; unclear where noise "
                "hides the update. A number counts the modules of a kind that have it"},
    {"loss", "The mean cross-entropy of the text's next token, in nats"},
    {"KL", "KL divergence: how far a model's predictions are from those of the base with the "
           "adapter, in nats a token. For a faithful merge it is far below the base's"},
    {"same top token", "How often a model's likeliest token is that of the base with the adapter"},
    {"would keep", "The survival after that way of merging, tried on a sample of each module"},
    {"model",
     "The base that the adapter was trained on. By default, the one that its config names"},
    {"adapter", "The adapter that is checked. Changing it here leaves the Model view's as it is"},
    {0},
};

/* It has no tab of its own, and shares the Model view's. */
const struct view check_view = {
    .key = '5',
    .name = "Check",
    .panels = panels,
    .lay_out = lay_out,
    .command = "check",
    .options = FOR_CHECK,
    .defaults = (const struct term[]){{"--model", "auto"}, {"--tokens", "auto"}, {0}},
    .keeps_own_options = true,
    .state_bytes = sizeof(struct check_state),
    .stop = stop,
    .update = check_fill_table,
    .status = status_of,
    .fields =
        (const struct field *const[]){&base_field, &adapter_field, &merged_field, &ids_field, NULL},
    .first_focus = &merged_field,
    .actions = actions,
    .click = click,
    .own_export = {"check", "a row for each module, as from `check`", write_modules},
    .report = print_report,
    .glossary = glossary,
};

bool check_view_show(struct pane *parent, const struct option_line *line, struct error *error)
{
    struct ui *const ui = parent->ui;
    return ui_may_interrupt(ui->measuring, error) &&
           ui_show_inner(parent, &ui->check_pane, &check_view,
                         line_get(line, "--adapter") ? line : NULL, error);
}
