#include "tui/views/load/load.h"

#include "features/load/answer.h"
#include "features/load/columns.h"
#include "features/load/remarks.h"
#include "features/load/report.h"
#include "tui/actions.h"
#include "tui/input.h"
#include "tui/views/live/live.h"
#include "tui/widgets/answer.h"
#include "tui/widgets/progress.h"

struct load_state {
    size_t chosen; /* the load on show, once the user has stepped to it */
    bool is_chosen;
};

static struct load_state *load_state_of(const struct pane *pane)
{
    return pane->state;
}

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
    const struct load_spec *const spec = &result->spec;
    const struct answer answer = load_answer(result);
    const bool has_sides = load_result_has_tokens(result) ||
                           (result->stop != LOAD_ERROR && result->phase != LOAD_WAITING);
    const size_t runs = spec->server.watches ? pane->ui->loads.begun : 0;
    load_lay_out(room,
                 (struct load_layout){answer_height(&answer, room.width),
                                      has_sides ? (int)load_comparison(result).row_count : 0,
                                      has_sides ? (int)spec->side_count : 0,
                                      runs > 1 ? (int)runs : 0, load_has_server(spec),
                                      load_is_local(spec), result->phase == LOAD_ENDED},
                 places);
}

static void draw_answer(struct canvas canvas, const struct pane *pane)
{
    const struct answer answer = load_answer(&load_view_run(pane)->result);
    answer_draw(canvas, &answer, "");
}

static void gather_notes(const struct pane *pane, struct notes *notes)
{
    load_gather_notes(pane, pane->parent, notes);
}

static struct badge status_of(const struct pane *pane)
{
    static const struct badge phases[] = {
        [LOAD_QUALITY] = {"comparing logits", "", .style = STYLE_ACCENT},
        [LOAD_PREPARING] = {"making weights", "", .style = STYLE_ACCENT},
        [LOAD_CONNECTING] = {"connecting", "", .style = STYLE_ACCENT},
        [LOAD_WAITING] = {"waiting", "for the server", .style = STYLE_WARNING},
        [LOAD_CHECKING] = {"checking", "", .style = STYLE_ACCENT},
        [LOAD_SERVING] = {"serving", "", .style = STYLE_ACCENT},
        [LOAD_COMPARING] = {"comparing", "own decoder", .style = STYLE_ACCENT},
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
static void draw_progress(struct canvas canvas, const struct pane *pane)
{
    static const char *const hints[LOAD_STOP_COUNT] = {
        [LOAD_DONE] = "Change a field to run another load.",
        [LOAD_INTERRUPTED] = "These figures are partial: r runs the load again.",
        [LOAD_ERROR] = "Change a field or an option (o), or try again with r.",
    };
    const struct load_result *const result = &load_view_run(pane)->result;
    if (result->phase == LOAD_ENDED)
        canvas_text(canvas, 1, 0, status_of(pane).style, hints[result->stop]);
    else if (result->spec.server.watches)
        canvas_print(
            canvas, 1, 0, STYLE_ACCENT,
            "Watching, %zu round%s so far. Restart the server with other flags to compare.",
            result->rounds, plural(result->rounds));
    else
        progress_draw(canvas,
                      (struct case_progress){0, 1, result->fraction, result->left_ns, NULL});
}

static bool start(struct pane *pane, struct error *error)
{
    const struct load_plan plan = options_load_plan(&pane->form.options);
    *load_state_of(pane) = (struct load_state){0};
    pane->facts = *pane->ui->facts;
    return load_series_open(&pane->ui->loads, &plan, error);
}

static void stop(struct pane *pane)
{
    load_series_free(&pane->ui->loads);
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

static bool has_server(const struct pane *pane)
{
    return pane->form.options.load.url.base[0] != '\0';
}

static bool has_decoder(const struct pane *pane)
{
    return !has_server(pane);
}

static bool is_watching(const struct pane *pane)
{
    return pane->form.options.watch;
}

static void toggle_watch(struct pane *pane, int key)
{
    (void)key;
    ui_toggle_option(pane, "--watch");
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
    {"Esc", "Go back to the model, and keep the figures", "Back", 0, ui_go_back,
     .applies = ui_can_go_back},
    {"s", "Stop, and keep the figures so far", "Stop", 2, cancel, .applies = has_work},
    {"w", "Watch: keep measuring, also across restarts of the server", "Watch", 3, toggle_watch,
     .applies = has_server},
    {"r", "Run the load again", "Rerun", 2, .run = action_rerun},
    {"[ ]", "Step through the loads of a list", "Load", 2, step_load, .applies = has_several,
     .keys = "] [", .footer_key = "[ ]"},
    {.run = NULL},
};

static void print_report(const struct pane *pane, struct printer *printer)
{
    const struct load_series *const series = &pane->ui->loads;
    print_note(printer, load_caveat(&load_view_run(pane)->result.spec));
    for (size_t i = 0; i < series->begun; i++) {
        const struct load_result *const result = &series->runs[i].result;
        print_warning(printer, "Error", result->error.message);
        if (!load_result_has_tokens(result))
            continue;
        load_report_print(printer, result);
        load_report_print_checks(printer, result, &pane->form.options.budgets);
    }
}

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

static const struct field concurrency_field = {"at once", "concurrency", "--concurrency",
                                               .steps = &doubling_steps};
static const struct field rate_field = {"rate", "requests a second", "--rate",
                                        .steps = &decimal_steps};
static const struct field requests_field = {"requests", "requests", .option = "--requests"};

static const struct field own_dtype_field = {"type", "number type", "--dtype",
                                             .applies = has_decoder};
static const struct field own_threads_field = {"threads", "threads", "--threads",
                                               .steps = &doubling_steps, .applies = has_decoder};
static const struct field prompt_field = {"prompt", "prompt tokens", "--prompt-tokens",
                                          .steps = &doubling_steps, .applies = has_server};
static const struct field output_field = {"output", "output tokens", "--output-tokens",
                                          .steps = &doubling_steps, .applies = has_server};

static const struct panel panels[LOAD_PANEL_COUNT + 1] = {
    [LOAD_PANEL_ANSWER] = {draw_answer, .is_strip = true},
    [LOAD_PANEL_COMPARISON] = {.draw = load_draw_comparison},
    [LOAD_PANEL_TABLE] = {.draw = load_draw_table},
    [LOAD_PANEL_RESTARTS] = {load_draw_restarts, .applies = is_watching},
    [LOAD_PANEL_LATENCY] = {.draw = load_draw_latency},
    [LOAD_PANEL_CONVERGENCE] = {.draw = load_draw_convergence},
    [LOAD_PANEL_QUEUE] = {load_draw_queue, .applies = has_decoder},
    [LOAD_PANEL_BATCH] = {load_draw_batch, .applies = has_decoder},
    [LOAD_PANEL_POOL] = {load_draw_pool, .applies = has_decoder},
    [LOAD_PANEL_MACHINE] = {live_machine, .applies = has_server},
    [LOAD_PANEL_REMARKS] = {.is_text = true, .gather = gather_notes},
    [LOAD_PANEL_PROGRESS] = {draw_progress, .is_strip = true},
};

static const struct term glossary[] = {
    {"TTFT", "The time from a request's due time to its first token, its wait included"},
    {"ITL", "Inter-token latency: the time between one request's tokens"},
    {"none", "The same requests with no adapter. The runs take turns, and the plots show each "
             "run's own time, without the others' turns"},
    {"time added", "How much longer it takes with the adapters, from paired rounds"},
    {"change", "Of the adapted rate, since the run before. The two were not paired, so a few "
               "percent may be drift"},
    {"95% CI", "The range for the typical result of repeated runs"},
    {UNSURE_MARK, "After a figure: " UNSURE_MEANING},
    {"tok/s", "Tokens a second. Decoding and prompts are for one request; output counts every "
              "request's tokens over all the time"},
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
    .follows_sensors = true,
    .fields = (const struct field *const[]){&concurrency_field, &rate_field, &adapters_field,
                                            &own_dtype_field, &prompt_field, &output_field,
                                            &requests_field, &own_threads_field, NULL},
    .first_focus = &concurrency_field,
    .actions = actions,
    .own_export = {"load", "a row for each run, as from `load`", write_loads},
    .report = print_report,
    .glossary = glossary,
};

static struct pane *open_from_parent(struct pane *parent, struct error *error)
{
    struct option_line line = form_line_with(&parent->form, "--time", NULL);
    if (!line_get(&line, "--concurrency") && !line_get(&line, "--rate"))
        line_set(&line, "--concurrency", "8");
    struct pane *const pane = ui_new_pane(&load_view, parent->ui, error);
    if (!pane)
        return NULL;
    pane->parent = parent;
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
