#include "tui/views/load/load.h"

#include "features/load/columns.h"
#include "tui/actions.h"
#include "tui/input.h"
#include "tui/widgets/progress.h"

size_t load_view_index(const struct pane *pane)
{
    const size_t begun = pane->ui->loads.begun;
    return load_state_of(pane)->is_chosen ? load_state_of(pane)->chosen : begun - (begun > 0);
}

const struct load_run *load_view_run(const struct pane *pane)
{
    return &pane->ui->loads.runs[load_view_index(pane)];
}

static void lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    const bool is_refused = result->stop == LOAD_ERROR && !load_result_has_tokens(result);
    load_lay_out(room,
                 (struct load_layout){is_refused ? 0 : (int)result->spec.side_count,
                                      result->phase == LOAD_ENDED},
                 places);
}

static struct badge status_of(const struct pane *pane)
{
    static const struct badge phases[] = {
        [LOAD_QUALITY] = {"comparing logits", "", .style = STYLE_ACCENT},
        [LOAD_PREPARING] = {"making weights", "", .style = STYLE_ACCENT},
        [LOAD_SERVING] = {"serving", "", .style = STYLE_ACCENT},
    };
    static const struct badge endings[LOAD_STOP_COUNT] = {
        [LOAD_DONE] = {"load done", "", .style = STYLE_GOOD},
        [LOAD_INTERRUPTED] = {"stopped", "", .style = STYLE_WARNING},
        [LOAD_ERROR] = {"failed", "", .style = STYLE_BAD},
    };
    const struct load_result *const result = &load_view_run(pane)->result;
    return result->phase == LOAD_ENDED ? endings[result->stop] : phases[result->phase];
}

/* The bar shows the progress of the current phase of the load on show. */
static void draw_progress(const struct canvas *canvas, const struct pane *pane)
{
    static const char *const hints[LOAD_STOP_COUNT] = {
        [LOAD_DONE] = "Change a field to run another load.",
        [LOAD_INTERRUPTED] = "These figures are partial: r runs the load again.",
        [LOAD_ERROR] = "Change a field, or go back with Esc.",
    };
    const struct load_result *const result = &load_view_run(pane)->result;
    if (result->phase == LOAD_ENDED)
        canvas_text(canvas, 1, 0, status_of(pane).style, hints[result->stop]);
    else
        progress_draw(canvas,
                      (struct case_progress){0, 1, result->fraction, result->left_ns, NULL});
}

static bool start(struct pane *pane, struct error *error)
{
    struct load_state *const state = load_state_of(pane);
    const struct load_plan plan = options_load_plan(&pane->form.options);
    *state = (struct load_state){.parent = state->parent};
    pane->facts = *pane->ui->facts;
    return load_series_open(&pane->ui->loads, &plan, error);
}

static void stop(struct pane *pane)
{
    load_series_free(&pane->ui->loads);
}

static void go_back(struct pane *pane, int key)
{
    (void)key;
    pane->ui->shown = load_state_of(pane)->parent;
}

static void cancel(struct pane *pane, int key)
{
    (void)key;
    load_series_cancel(&pane->ui->loads);
}

static void step_load(struct pane *pane, int key)
{
    struct load_state *const state = load_state_of(pane);
    const size_t count = pane->ui->loads.begun;
    state->chosen = input_cycle(load_view_index(pane), count, key == ']');
    state->is_chosen = state->chosen + 1 < count;
    pane->first_note = 0;
}

static bool is_not_zoomed(const struct pane *pane)
{
    return !pane->zoomed;
}

static bool has_work(const struct pane *pane)
{
    return load_series_has_work(&pane->ui->loads);
}

static bool has_several(const struct pane *pane)
{
    return pane->ui->loads.begun > 1;
}

static const struct action actions[] = {
    {{INPUT_ESCAPE},
     "Esc",
     "Go back to the model, and keep the figures",
     {"Esc", "Back", 0},
     go_back,
     is_not_zoomed},
    {{'s'}, "s", "Stop, and keep the figures so far", {"s", "Stop", 2}, cancel, has_work},
    {{'r'}, "r", "Run the load again", {"r", "Rerun", 2}, .run = action_rerun},
    {{']', '['},
     "[ ]",
     "Step through the loads of a list",
     {"[ ]", "Load", 2},
     step_load,
     has_several},
    {.run = NULL},
};

static bool write_loads(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct load_series *const series = &pane->ui->loads;
    for (size_t i = 0; i < series->begun; i++) {
        const struct load_rows rows = {&pane->facts, &series->runs[i].result,
                                       &pane->form.options.budgets};
        if (load_result_has_tokens(rows.result) &&
            !exporter_write(exporter, load_columns_of(&rows), error))
            return false;
    }
    return true;
}

static const struct export_kind loads_export = {"load", "a row for each run, as from `load`",
                                                write_loads};

static const struct field concurrency_field = {"at once", "concurrency", "--concurrency",
                                               .steps = &doubling_steps};
static const struct field rate_field = {"rate", "requests a second", "--rate",
                                        .steps = &decimal_steps};
static const struct field requests_field = {"requests", "requests", .option = "--requests"};

static const struct panel panels[LOAD_PANEL_COUNT + 1] = {
    [LOAD_PANEL_TABLE] = {.draw = load_draw_table},
    [LOAD_PANEL_LATENCY] = {.draw = load_draw_latency},
    [LOAD_PANEL_QUEUE] = {.draw = load_draw_queue},
    [LOAD_PANEL_BATCH] = {.draw = load_draw_batch},
    [LOAD_PANEL_POOL] = {.draw = load_draw_pool},
    [LOAD_PANEL_RATE] = {.draw = load_draw_rate},
    [LOAD_PANEL_REMARKS] = {load_draw_remarks, .is_text = true, .gather = load_gather_notes},
    [LOAD_PANEL_PROGRESS] = {draw_progress, .is_strip = true},
};

static const struct term glossary[] = {
    {"TTFT", "The time from a request's due time to its first token, its wait included"},
    {"ITL", "Inter-token latency: the time between one request's tokens"},
    {"none", "The same requests with no adapter. The runs take turns, and the plots show each "
             "run's own time, without the others' turns"},
    {"adds", "What the adapters add to the typical ITL, from paired rounds"},
    {"rate", "Requests a second, at random times. With no rate, one is sent when another ends"},
    {"batch", "The rows of a step: a token of each running request, and a chunk of prompts"},
    {"KV pool", "The pages of the KV cache. When they run out, requests wait"},
    {0},
};

/* It has no tab of its own, and shares the Model view's. */
const struct view load_view = {
    .key = '5',
    .name = "Load",
    .panels = panels,
    .lay_out = lay_out,
    .command = "load",
    .options = FOR_LOAD,
    .defaults = (const struct term[]){{"--concurrency", "auto"}, {"--requests", "auto"}, {0}},
    .state_bytes = sizeof(struct load_state),
    .start = start,
    .stop = stop,
    .status = status_of,
    .runs_loads = true,
    .fields = (const struct field *const[]){&concurrency_field, &rate_field, &adapters_field,
                                            &dtype_field, &requests_field, &threads_field, NULL},
    .first_focus = &concurrency_field,
    .actions = actions,
    .exports = (const struct export_kind *const[]){&loads_export, NULL},
    .glossary = glossary,
};

static struct pane *open_from_parent(struct pane *parent, struct error *error)
{
    const struct option_line line = form_line_with(&parent->form, "--concurrency", "8");
    struct pane *const pane = ui_new_pane(&load_view, parent->ui, error);
    if (!pane)
        return NULL;
    load_state_of(pane)->parent = parent;
    if (ui_set_options(pane, &line, NULL, error))
        return pane;
    pane_close(pane);
    return NULL;
}

bool load_view_show(struct pane *parent, struct pane **pane, struct error *error)
{
    struct ui *const ui = parent->ui;
    if ((!*pane || load_series_has_work(&ui->loads)) && !ui_may_interrupt(ui->measuring, error))
        return false;
    if (!*pane)
        *pane = open_from_parent(parent, error);
    if (!*pane)
        return false;
    ui->shown = *pane;
    return true;
}
