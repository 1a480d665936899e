#include "tui/views/load/load.h"

#include "features/load/columns.h"
#include "features/load/remarks.h"
#include "features/load/report.h"
#include "tui/actions.h"
#include "tui/input.h"
#include "tui/widgets/box.h"
#include "tui/widgets/progress.h"
#include "tui/widgets/table_view.h"

struct load_state {
    struct pane *parent;
    size_t chosen; /* the load on show, once the user has stepped to it */
    bool is_chosen;
};

static struct load_state *load_state_of(const struct pane *pane)
{
    return pane->state;
}

static size_t load_view_index(const struct pane *pane)
{
    const size_t begun = pane->ui->loads.begun;
    return load_state_of(pane)->is_chosen ? load_state_of(pane)->chosen : begun - (begun > 0);
}

const struct load_run *load_view_run(const struct pane *pane)
{
    return &pane->ui->loads.runs[load_view_index(pane)];
}

enum {
    TABLE_EXTRA = 3, /* the borders and the headings */
    WIDE = 110,
    FOUR_PLOTS_WIDTH = 104,
    THREE_PLOTS_WIDTH = 60,
    LEAST_HEIGHT = 6, /* of the histograms, the plots and the remarks */
    MOST_REMARKS_HEIGHT = 15,
};

static void place_across(struct rect room, enum load_panel first, int count, struct rect *places)
{
    for (; count > 0; count--)
        places[(int)first + count - 1] = rect_take_right(&room, room.width / count);
}

/* The plots go in a square beside the histograms, or in a row under them. */
static void place_plots(struct rect room, struct rect *places)
{
    if (room.width >= WIDE && room.height >= 2 * LEAST_HEIGHT) {
        struct rect square = rect_take_right(&room, room.width * 11 / 20);
        place_across(rect_take_top(&square, square.height / 2), LOAD_PANEL_QUEUE, 2, places);
        place_across(square, LOAD_PANEL_POOL, 2, places);
    } else if (room.width >= THREE_PLOTS_WIDTH && room.height >= 2 * LEAST_HEIGHT) {
        place_across(rect_take_bottom(&room, room.height / 2), LOAD_PANEL_QUEUE,
                     room.width >= FOUR_PLOTS_WIDTH ? 4 : 3, places);
    }
    places[LOAD_PANEL_LATENCY] = room;
}

/* In a small window, the remarks take the plots' place once the load has ended. */
void load_lay_out(struct rect room, struct load_layout request, struct rect *places)
{
    if (room.height > LEAST_HEIGHT)
        places[LOAD_PANEL_PROGRESS] = rect_take_bottom(&room, 1);
    const int table = int_min(request.sides + TABLE_EXTRA, int_max(room.height / 2, 5));
    const int spare = room.height - table;
    if (request.sides == 0 || spare < LEAST_HEIGHT) {
        places[request.sides == 0 ? LOAD_PANEL_REMARKS : LOAD_PANEL_TABLE] = room;
        return;
    }
    places[LOAD_PANEL_TABLE] = rect_take_top(&room, table);
    const bool is_tall = spare >= 3 * LEAST_HEIGHT + 2;
    if (request.has_ended && spare >= 2 * LEAST_HEIGHT)
        places[LOAD_PANEL_REMARKS] = rect_take_bottom(
            &room, is_tall ? int_min(spare * 2 / 5, MOST_REMARKS_HEIGHT) : (spare + 1) / 2);
    else if (is_tall)
        places[LOAD_PANEL_REMARKS] = rect_take_bottom(&room, LEAST_HEIGHT);
    place_plots(room, places);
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

static void draw_table(struct canvas canvas, const struct pane *pane)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    struct table_column columns[MAX_TABLE_COLUMNS];
    const struct table_view view = table_view_of(load_table(result, columns), SIZE_MAX);
    box_draw(canvas, load_title(&result->spec).text, "");
    table_draw_in_box(canvas, 1, &view);
    if (pane->ui->loads.count > 1)
        box_footnote(canvas, STYLE_ACCENT,
                     formatted("load %zu of %zu, %zu at once: [ and ] step",
                               load_view_index(pane) + 1, pane->ui->loads.count,
                               result->spec.traffic.concurrency)
                         .text);
}

static void add_checks(struct notes *notes, const struct load_result *result,
                       const struct budgets *budgets)
{
    const struct convoy_verdict convoy = load_check_convoy(result);
    for (enum convoy_limit limit = 0; limit < CONVOY_LIMITS; limit++)
        notes_add(notes, "Convoy", style_of_grade(convoy.checks[limit].grade),
                  load_remark_on_convoy(result, limit).text);
    for (size_t row = 0; row < result->spec.side_count; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = load_check_budgets(budgets, result, row, checks);
        const struct formatted subject =
            formatted("Run %s, ", load_row_name(&result->spec, row).text);
        for (size_t i = 0; i < count; i++)
            notes_add_check(notes, subject.text, &checks[i]);
    }
}

static void add_findings(struct notes *notes, const struct load_result *result,
                         const struct budgets *budgets)
{
    for (size_t row = 0; row < result->spec.side_count; row++)
        if (load_shows_overhead(result, row))
            notes_add(notes, "Cost", STYLE_BOLD, load_remark_on_overhead(result, row).text);
    if (result->phase != LOAD_ENDED)
        return;
    add_checks(notes, result, budgets);
    notes_add(notes, "Machine", result->conditions.disturbances ? STYLE_WARNING : STYLE_TEXT,
              load_remark_on_machine(result).text);
    notes_add(notes, "Limits", STYLE_TEXT, load_remark_on_limits(result).text);
    notes_add(notes, "Memory", STYLE_TEXT, load_remark_on_memory(result).text);
}

static void gather_notes(const struct pane *pane, struct notes *notes)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    const struct options *const options = &pane->form.options;
    *notes = (struct notes){"Remarks", result->phase == LOAD_ENDED ? "" : "so far",
                            .indent = NOTES_INDENT};
    if (result->stop == LOAD_ERROR)
        notes_add(notes, "Failed", STYLE_BAD | STYLE_BOLD, result->error.message);
    if (load_result_has_tokens(result))
        add_findings(notes, result, &options->budgets);
    notes_add(notes, "Quality", STYLE_TEXT, load_remark_on_quality(result).text);
    notes_add(notes, "Traffic", STYLE_TEXT, load_remark_on_traffic(&result->spec).text);
    notes_add(notes, "Caveats", STYLE_FAINT, LOAD_WEIGHTS_CAVEAT);
    notes_add(notes, "Caveats", STYLE_WARNING, load_remark_on_dora(&options->adapter).text);
    notes_add(notes, "Not timed", STYLE_WARNING, options->adapter.not_timed);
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
static void draw_progress(struct canvas canvas, const struct pane *pane)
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
    {"Esc", "Go back to the model, and keep the figures", "Back", 0, go_back,
     .applies = is_not_zoomed},
    {"s", "Stop, and keep the figures so far", "Stop", 2, cancel, .applies = has_work},
    {"r", "Run the load again", "Rerun", 2, .run = action_rerun},
    {"[ ]", "Step through the loads of a list", "Load", 2, step_load, .applies = has_several,
     .keys = "] [", .footer_key = "[ ]"},
    {.run = NULL},
};

static void print_report(const struct pane *pane, struct printer *printer)
{
    const struct load_series *const series = &pane->ui->loads;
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

static const struct panel panels[LOAD_PANEL_COUNT + 1] = {
    [LOAD_PANEL_TABLE] = {.draw = draw_table},
    [LOAD_PANEL_LATENCY] = {.draw = load_draw_latency},
    [LOAD_PANEL_QUEUE] = {.draw = load_draw_queue},
    [LOAD_PANEL_BATCH] = {.draw = load_draw_batch},
    [LOAD_PANEL_POOL] = {.draw = load_draw_pool},
    [LOAD_PANEL_RATE] = {.draw = load_draw_rate},
    [LOAD_PANEL_REMARKS] = {.is_text = true, .gather = gather_notes},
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
    .own_export = {"load", "a row for each run, as from `load`", write_loads},
    .report = print_report,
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
