#include "tui/views/fusion/fusion.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "features/fusion/report.h"
#include "report/axes.h"
#include "report/wording.h"
#include "tui/input.h"
#include "workloads/catalog.h"

#define DEFAULT_TIME "500ms"
#define LORA_WORKLOADS "layer,multi"

struct fusion_row fusion_row_at(const struct pane *pane, size_t index)
{
    const struct fusion_state *const state = fusion_of(pane);
    const struct case_result *const result = &pane->snapshot.result;
    struct fusion_row row = state->rows[index];
    if (case_queue_is_running(&pane->queue, index) && result->rounds >= PAIRED_MIN_ROUNDS)
        fusion_judge(&row.fusion, result, &state->run.rules);
    return row;
}

static void predict(struct fusion_state *state, size_t index)
{
    struct case_spec spec;
    plan_case(state->run.plan, index, &spec);
    state->rows[index].fusion =
        fusion_predict(spec.workload, &spec.problem, &state->run.rules, state->run.history);
}

/* Renews the predictions of the cases that have not been measured. */
static void predict_rest(struct pane *pane)
{
    struct fusion_state *const state = fusion_of(pane);
    for (size_t i = 0; i < state->count; i++)
        if (!state->rows[i].is_measured)
            predict(state, i);
    table_arrange(&state->table);
}

static void add_decision(struct pane *pane, const struct case_result *result)
{
    struct fusion_state *const state = fusion_of(pane);

    struct error error;

    state->rows[result->index] = (struct fusion_row){
        state->run.last, true, result->variants[0].failed || result->variants[1].failed,
        result->conditions.disturbances};
    if (state->run.last.weighs_merging && !spool_put(&state->spool, result, &error))
        ui_warn(pane->ui, "Cannot keep this result, so changing --calls will need a rerun: %s",
                error.message);
    for (size_t i = result->index + 1;
         i < state->count && state->rows[i].fusion.workload == result->workload; i++)
        predict(state, i);
    /* The selection stays on a LoRA decision, so that its reasons can be read. */
    if (!state->table.user_has_selected && state->rows[0].fusion.workload->is_pointwise)
        state->table.selected = result->index;
    table_arrange(&state->table);
}

static struct case_source cases_of(struct pane *pane)
{
    return pane->form.options.predict ? (struct case_source){0}
                                      : fusion_run_cases(&fusion_of(pane)->run);
}

static void decide_again(struct pane *pane)
{
    struct fusion_state *const state = fusion_of(pane);
    struct case_result result;
    state->run.rules = options_fusion_rules(&pane->form.options);
    for (size_t i = 0; i < state->count; i++)
        if (state->rows[i].fusion.weighs_merging && spool_get(&state->spool, i, &result))
            fusion_judge(&state->rows[i].fusion, &result, &state->run.rules);
    table_arrange(&state->table);
}

static bool start(struct pane *pane, struct error *error)
{
    struct fusion_state *const state = fusion_of(pane);
    const struct options *const options = &pane->form.options;
    struct fusion_store *const store = &pane->ui->fusion_store;
    *state = (struct fusion_state){.run = {&options->plan, options_fusion_rules(options),
                                           &store->history, fusion_store_add, .context = store}};
    if (options->clear)
        return FAIL(
            error,
            "--clear is for `loraprof fuse`: turn it off with o, and press x to clear the history");
    if (!fusion_check(&options->plan, error))
        return false;
    const size_t count = plan_count(&options->plan);
    state->rows = error_calloc(size_multiply(count, sizeof *state->rows), error);
    if (!state->rows)
        return false;
    state->count = count;
    fusion_store_read(store);
    predict_rest(pane);
    return table_open(&state->table, fusion_table_source(pane), error);
}

static void stop(struct pane *pane)
{
    struct fusion_state *const state = fusion_of(pane);
    free(state->rows);
    spool_close(&state->spool);
    table_free(&state->table);
}

/* Turns one case into doubling batches. Predictions use sizes within 2x, so each helps the next. */
static void add_default_cases(struct option_line *line, const struct options *inherited)
{
    const char *const dim = line_get(line, "--dim");
    if (!fusion_check(&inherited->plan, &(struct error){""})) {
        line_set(line, "--workload", NULL);
        line_set(line, "--device", NULL);
    }
    line_set(line, "--impl", NULL);
    line_set(line, "--baseline", NULL);
    const bool has_lists = plan_count(&inherited->plan) > 1;
    const bool has_model = inherited->model.layer_count > 0 || inherited->adapter.module_count > 0;
    if (!line_get(line, "--workload") && !line_get(line, "--device") && !has_model)
        line_set(line, "--workload", has_lists ? layer_workload.name : LORA_WORKLOADS);
    if (has_lists)
        return;
    line_set(line, "--batch", "1..128");
    if (!inherited->time_given)
        line_set(line, "--time", DEFAULT_TIME);
    if (!has_model && (!dim || strcmp(dim, option_named("--dim")->fallback) == 0))
        line_set(line, "--dim", "1024");
}

static void print_report(const struct pane *pane, struct printer *printer)
{
    const struct fusion_state *const state = fusion_of(pane);
    struct decision_counts counts = {{0}};
    for (const struct fusion_row *row = state->rows; row < state->rows + state->count; row++) {
        if (!row->is_measured && !pane->form.options.predict)
            continue;
        fusion_print(printer, &row->fusion, &counts);
        if (row->disturbances)
            print_formatted(printer, "Disturbed by %s.", remark_on_causes(row->disturbances).text);
    }
    if (printer->has_printed)
        fusion_print_summary(printer, &counts, state->run.history);
}

static bool write_decisions(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct fusion_state *const state = fusion_of(pane);
    for (const struct fusion_row *row = state->rows; row < state->rows + state->count; row++) {
        const struct fusion_rows rows = {&pane->facts, &row->fusion};
        if ((row->is_measured || pane->form.options.predict) &&
            !exporter_write(exporter, fusion_columns_of(&rows), error))
            return false;
    }
    return true;
}

static void draw_progress(struct canvas canvas, const struct pane *pane)
{
    if (pane->form.options.predict)
        canvas_text(canvas, 1, 0, STYLE_WARNING,
                    "Predictions only: nothing is being measured. p measures them.");
    else
        pane_draw_progress(canvas, pane);
}

enum {
    TABLE_FRAME = 3,
    LEAST_TABLE_HEIGHT = 7,
    USUAL_TABLE_HEIGHT = 11, /* for one operation at every default batch */
    REASON_HEIGHT = 6,
    SIDE_REASON_HEIGHT = 18,
    LEAST_PLOT_HEIGHT = 7,
    TALL_HEIGHT = 40,
    TWO_PLOTS_WIDTH = 100,
    SIDE_COLUMN_WIDTH = 170,
};

static void place_side(struct rect side, struct rect *places)
{
    const int height = int_max(side.height - SIDE_REASON_HEIGHT, side.height / 2);
    if (height >= LEAST_PLOT_HEIGHT)
        places[FUSION_PREDICTIONS] = rect_take_bottom(&side, height);
    places[FUSION_REASON] = side;
}

/* The plots get what a short table can spare, and a share of the rest once they have points. */
void fusion_lay_out(struct rect room, struct fusion_layout request, struct rect *places)
{
    const bool has_side = room.width >= SIDE_COLUMN_WIDTH;
    if (room.height > LEAST_TABLE_HEIGHT && request.has_progress)
        places[FUSION_PROGRESS] = rect_take_bottom(&room, 1);
    places[FUSION_ANSWER] = notes_take_top(&room, request.answer_rows, LEAST_TABLE_HEIGHT);
    if (has_side)
        place_side(rect_take_right(&room, room.width / 3), places);

    const int reason_height = has_side ? 0 : REASON_HEIGHT * (1 + (room.height >= TALL_HEIGHT));
    const int wanted = request.decisions + TABLE_FRAME, spare = room.height - reason_height;
    const int share =
        request.has_history ? int_min(spare * 3 / 7 + 1, spare - USUAL_TABLE_HEIGHT) : 0;
    const int plots_height = int_max(spare - wanted, share);
    struct rect plots =
        rect_take_bottom(&room, plots_height >= LEAST_PLOT_HEIGHT ? plots_height : 0);
    if (!has_side && plots.width >= TWO_PLOTS_WIDTH)
        places[FUSION_PREDICTIONS] = rect_take_right(&plots, plots.width * 9 / 20);
    places[FUSION_BENEFITS] = plots;
    if (!has_side && room.height >= int_min(wanted, LEAST_TABLE_HEIGHT) + reason_height)
        places[FUSION_REASON] = rect_take_bottom(&room, reason_height);
    places[FUSION_TABLE] = room;
}

static bool has_trusted_record(const struct fusion_history *history)
{
    for (size_t i = 0; i < history->count; i++)
        if (fusion_record_is_trusted(&history->records[i]))
            return true;
    return false;
}

static void lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    struct notes answer;
    fusion_gather_answer(pane, &answer);
    const struct fusion_layout request = {(int)fusion_of(pane)->count,
                                          notes_height(&answer, room.width),
                                          pane_has_work(pane) || pane->form.options.predict,
                                          has_trusted_record(fusion_of(pane)->run.history)};
    fusion_lay_out(room, request, places);
}

static const struct panel panels[FUSION_PANEL_COUNT + 1] = {
    [FUSION_TABLE] = {.draw = fusion_draw_table},
    [FUSION_REASON] = {fusion_draw_reason, .is_text = true},
    [FUSION_BENEFITS] = {.draw = fusion_draw_benefits},
    [FUSION_PREDICTIONS] = {.draw = fusion_draw_predictions},
    [FUSION_ANSWER] = {.is_text = true, .gather = fusion_gather_answer},
    [FUSION_PROGRESS] = {draw_progress, .is_strip = true},
};

static bool has_layers(const struct pane *pane)
{
    const struct plan *const plan = &pane->form.options.plan;
    for (size_t i = 0; i < plan->axes[AXIS_WORKLOAD].count; i++)
        if (fusion_weighs_merging(axis_workload(plan, i)))
            return true;
    return false;
}

static void list_fusable(const struct pane *pane, struct choices *choices)
{
    const enum device device = pane->form.options.plan.device;
    for (size_t index = 0; index < catalog_count(device); index++) {
        const struct workload *const workload = catalog_at(device, index);
        if (!fusion_applies(workload))
            continue;
        choices->names[choices->count] = workload->name;
        choices->summaries[choices->count++] = workload->summary;
    }
}

static const struct field operation_field = {"workload", "workload", "--workload",
                                             .list = list_fusable};
static const struct field layer_calls_field = {"calls", "calls per adapter", "--calls",
                                               &decimal_steps, .applies = has_layers};
static const struct field time_field = {"time", "time per case", .option = "--time"};

static const struct field *const fields[] = {
    &operation_field,   &dim_field,   &rank_field,    &batch_field,
    &dtype_field,       &cache_field, &threads_field, &adapter_dtype_field,
    &layer_calls_field, &time_field,  NULL,
};

static void move(struct pane *pane, int key)
{
    table_press(&fusion_of(pane)->table, key);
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
    state->table.user_has_selected = true;
    state->table.selected = row;
}

/* Live uses its own time limit, not this view's short default. */
static void open_case(struct pane *pane, int key)
{
    (void)key;
    struct fusion_state *const state = fusion_of(pane);
    const struct fusion *const fusion = &state->rows[state->table.selected].fusion;
    const char *const time = pane_option(pane, "--time");
    state->table.user_has_selected = true;
    ui_open_case(pane->ui, fusion->workload, &fusion->problem,
                 time && strcmp(time, DEFAULT_TIME) == 0 ? "--time" : NULL);
}

static bool shows_lora(const struct pane *pane)
{
    const struct plan *const plan = &pane->form.options.plan;
    return plan->device == DEVICE_CPU && !axis_workload(plan, 0)->is_pointwise;
}

static bool shows_pointwise(const struct pane *pane)
{
    return axis_workload(&pane->form.options.plan, 0)->is_pointwise;
}

static void switch_operations(struct pane *pane, int key)
{
    (void)key;
    struct formatted names = {""};
    for (size_t i = 0; i < catalog_count(DEVICE_CPU); i++)
        if (fusion_applies(catalog_at(DEVICE_CPU, i)) && catalog_at(DEVICE_CPU, i)->is_pointwise)
            SAY(&names, "%s%s", *names.text ? "," : "", catalog_at(DEVICE_CPU, i)->name);
    struct error error;
    if (!ui_set_option(pane, "--workload", shows_lora(pane) ? names.text : LORA_WORKLOADS, &error))
        ui_refuse(pane->ui, &error);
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
    predict_rest(pane);
}

static void click(struct pane *pane, struct hit hit)
{
    if (table_click(&fusion_of(pane)->table, hit))
        open_case(pane, INPUT_ENTER);
}

static const struct action actions[] = {
    {"Up Down k j", "Select a decision", "Select", 5, move, .keys = INPUT_LIST_KEYS,
     .footer_key = "Up/Down"},
    {"[ ]", "Go to the previous operation, or the next", "Operation", 2, step_operation,
     .keys = "] [", .footer_key = "[ ]"},
    {"Enter", "Open the case in Live", "Open", 1, .run = open_case},
    {"a", "Decide for the element-wise operations instead", "Element-wise", 1, switch_operations,
     .applies = shows_lora},
    {"a", "Decide for the LoRA operations instead", "LoRA", 1, switch_operations,
     .applies = shows_pointwise},
    {"p", "Switch between predicting from the history and measuring", "Predict", 2,
     .run = toggle_predicting},
    {"x", "Clear the history, after asking", "Forget", 4, .run = clear_history},
    {"s S", "Sort by the next column, or in reverse", .run = move},
    {.run = NULL},
};

static const struct term glossary[] = {
    {"merge", "Add the adapter into the weights: that takes time once, and then it costs nothing"},
    {"fuse", "Keep the adapter, but compute it in the same pass as its layer"},
    {"separate", "Compute them one after the other: neither merging nor fusing pays"},
    {"undecided", "Too close to call. A longer time for each case may settle it"},
    {"operation", "layer: a linear layer with its adapter. multi: four adapters on one input. The "
                  "others are element-wise, such as relu-add"},
    {"shape", "Inputs x outputs, and r for the adapter's rank"},
    {"calls", "The calls that one adapter serves before you switch to another"},
    {"merge saves", "The share of the time for all those calls, after paying for the merge. Below "
                    "zero, it costs time"},
    {"break-even", "The calls after which a merge has repaid its own time"},
    {"lossy", "A merge would round away too much of the adapter"},
    {"KL", "How far a merge moves the layer's outputs, in nats"},
    {"fuse saves", "The benefit: 1 - fused time / separate time. Below zero, fusing is slower"},
    {"must save",
     "The threshold: fusing is advised once the benefit's whole 95% interval clears it"},
    {"predicted",
     "The benefit expected from the history: this machine's earlier records of about that size"},
    {"a guess", "The prediction where nothing within twice the size has been measured here"},
    {"fuse?", "A decision from the prediction alone"},
    {"size", "The elements of the output: its width times the batch"},
    {"passes", "Reads and writes of a whole array that fusing saves"},
    {"%" UNSURE_MARK, "After a figure: " UNSURE_MEANING},
    {"!", "The machine disturbed this case"},
    {0},
};

const struct view fusion_view = {
    .key = '3',
    .name = "Fusion",
    .panels = panels,
    .lay_out = lay_out,
    .command = "fuse",
    .options = FOR_FUSE,
    .adjust_inherited = add_default_cases,
    .keeps_own_options = true,
    .state_bytes = sizeof(struct fusion_state),
    .start = start,
    .stop = stop,
    .update = decide_again,
    .cases = cases_of,
    .case_ended = add_decision,
    .fields = fields,
    .first_focus = &operation_field,
    .actions = actions,
    .click = click,
    .own_export = {"decisions", "every one so far, as from `fuse`", write_decisions},
    .report = print_report,
    .glossary = glossary,
};
