#include "tui/views/sweep/sweep.h"

#include "features/sweep/conclusions.h"
#include "features/sweep/headline.h"
#include "report/axes.h"
#include "tui/widgets/box.h"
#include "tui/widgets/notes.h"

struct figure_basis sweep_basis(const struct pane *pane)
{
    const struct options *const options = &pane->form.options;
    const double limit = budgets_limit(&options->budgets, METRIC_OVERHEAD);
    return (struct figure_basis){sweep_of(pane)->variant, options->calls,
                                 isnan(limit) ? USUAL_OVERHEAD_LIMIT : limit};
}

bool sweep_is_running(const struct pane *pane, size_t index)
{
    return !sweep_shows_file(pane) &&
           case_queue_is_running(&pane->queue, sweep_of(pane)->order.turn_of_case[index]);
}

struct quantity sweep_label(const struct sweep_state *sweep, enum axis_name axis, size_t place)
{
    const struct plan *const plan = sweep->results.plan;
    return axis == AXIS_COUNT ? (struct quantity){""}
                              : axis_text(axis, plan->device, plan->axes[axis].values[place]);
}

void sweep_select(struct sweep_state *sweep, struct grid_index at)
{
    sweep->at = at;
    sweep->table.selected = sweep_selected(sweep);
}

enum {
    TWO_COLUMNS_WIDTH = 110,
    TWO_PLOTS_WIDTH = 100,
    ONE_LINE_HEADLINE_WIDTH = 160,
    LEAST_MAIN_HEIGHT = 8,
    LEAST_CELL_HEIGHT = 12,
    LEAST_PLOTS_HEIGHT = 9,
    LEAST_FINDINGS_HEIGHT = 4,
    MOST_FINDINGS_HEIGHT = 9,
};

static int findings_height(int room)
{
    if (room < LEAST_MAIN_HEIGHT + LEAST_FINDINGS_HEIGHT)
        return 0;
    return int_clamp((room + 1) / 4, LEAST_FINDINGS_HEIGHT, MOST_FINDINGS_HEIGHT) - (room > 24);
}

/* Side by side, unless the room is tall for its width. */
static void place_plots(struct rect room, struct rect *places)
{
    if (room.height >= 2 * LEAST_PLOTS_HEIGHT && room.width < 5 * room.height)
        places[SWEEP_SECOND_PLOT] = rect_take_bottom(&room, room.height / 2);
    else if (room.width >= TWO_PLOTS_WIDTH)
        places[SWEEP_SECOND_PLOT] = rect_take_right(&room, room.width / 2);
    places[SWEEP_FIRST_PLOT] = room;
}

void sweep_lay_out(struct rect room, struct sweep_layout request, struct rect *places)
{
    const bool has_cell = room.width >= TWO_COLUMNS_WIDTH;
    if (room.height > LEAST_MAIN_HEIGHT)
        places[SWEEP_PROGRESS] = rect_take_bottom(&room, 1);
    if (request.has_headline && room.height > LEAST_MAIN_HEIGHT)
        places[SWEEP_HEADLINE] = rect_take_top(&room, room.width < ONE_LINE_HEADLINE_WIDTH ? 2 : 1);
    places[SWEEP_FINDINGS] = rect_take_bottom(&room, findings_height(room.height));

    /* The plots get what the map or the table can spare, and a share of any tall window. */
    const int wanted = int_max(request.wanted_rows + BOX_EDGES, has_cell ? LEAST_CELL_HEIGHT : 0);
    const int plots_height = room.height >= 4 * LEAST_PLOTS_HEIGHT
                                 ? room.height * 2 / 5
                                 : int_min(room.height - wanted, room.height / 2);
    if (request.has_plots && request.display != DISPLAY_PLOTS && plots_height >= LEAST_PLOTS_HEIGHT)
        place_plots(rect_take_bottom(&room, plots_height), places);

    if (has_cell && (request.display != DISPLAY_TABLE || room.width >= TWO_COLUMNS_WIDTH * 3 / 2))
        places[SWEEP_CELL] = rect_take_right(&room, int_clamp(room.width * 3 / 8, 44, 66));
    if (request.display == DISPLAY_PLOTS)
        place_plots(room, places);
    else
        places[request.display == DISPLAY_MAP ? SWEEP_MAP : SWEEP_TABLE] = room;
}

static void draw_progress(struct canvas canvas, const struct pane *pane)
{
    if (sweep_shows_file(pane))
        sweep_source(canvas, pane);
    else
        pane_draw_progress(canvas, pane);
}

static void draw_headline(struct canvas canvas, const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const struct sweep_slice slice = {sweep->at, sweep->rows, sweep->columns};
    const struct remark headline =
        sweep_headline(&sweep->results, sweep_basis(pane), &slice, pane_has_work(pane));
    paragraph_draw(canvas_columns(canvas, 1, canvas.width - 2), 0, STYLE_TITLE | STYLE_BOLD,
                   headline.text);
}

/* The line between cheap and costly needs a row between tiles, and its legend a second row. */
static size_t wanted_rows(const struct sweep_state *sweep)
{
    if (sweep->display == DISPLAY_TABLE)
        return sweep->results.count + 1;
    const size_t rows = sweep_extent(sweep, sweep->rows);
    return sweep->metric == FIGURE_OVERHEAD ? 2 * rows + 3 : rows + 2;
}

/* A file's source goes on top, in the row that progress would take below. */
void sweep_place_panels(const struct pane *pane, struct rect room, struct rect *places)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const struct sweep_layout request = {sweep->display, (int)wanted_rows(sweep),
                                         sweep_plot_axis(sweep) != AXIS_COUNT,
                                         sweep->results.has_overheads};
    sweep_lay_out(room, request, places);
    if (!sweep_shows_file(pane) || rect_is_empty(places[SWEEP_PROGRESS]))
        return;
    for (size_t i = 0; i < SWEEP_PANEL_COUNT; i++)
        places[i].y++;
    places[SWEEP_PROGRESS].y = room.y;
}

static void add_result(struct pane *pane, const struct case_result *result)
{
    struct sweep_state *const sweep = sweep_of(pane);
    struct error error;
    const size_t index = sweep->order.case_at_turn[result->index];
    sweep_add(&sweep->results, index, result);
    table_place(&sweep->table, index);
    if (!sweep->table.user_has_selected)
        sweep_select(sweep, sweep_locate_case(&sweep->results, index));
    if (!spool_put(&sweep->spool, result, &error))
        ui_warn(pane->ui, "Cannot keep this result, so an export will lack it: %s", error.message);
}

static size_t count_cases(const void *sweep)
{
    return ((const struct sweep_state *)sweep)->results.count;
}

static void give_case(void *context, size_t turn, struct case_spec *spec)
{
    const struct sweep_state *const sweep = context;
    plan_case(sweep->results.plan, sweep->order.case_at_turn[turn], spec);
}

static struct case_source cases_of(struct pane *pane)
{
    return (struct case_source){sweep_of(pane), count_cases, give_case, NULL};
}

void sweep_choose_metric(struct sweep_state *sweep)
{
    const struct sweep_results *const results = &sweep->results;
    if (!sweep->has_own_metric || (sweep->metric == FIGURE_OVERHEAD && !results->has_overheads) ||
        (sweep->metric == FIGURE_BREAK_EVEN && !results->has_decisions))
        sweep->metric = results->has_overheads ? FIGURE_OVERHEAD : FIGURE_WINNER;
}

void sweep_choose_axes(struct sweep_state *sweep)
{
    sweep->rows = sweep->columns = AXIS_COUNT;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++) {
        if (sweep_varies(&sweep->results, axis)) {
            sweep->rows = sweep->columns;
            sweep->columns = axis;
        }
    }
    if (sweep->columns == AXIS_COUNT)
        sweep->columns = AXIS_WORKLOAD;
    sweep->display = sweep_usual_display(sweep);
}

static bool start(struct pane *pane, struct error *error)
{
    struct sweep_state *const sweep = sweep_of(pane);
    *sweep = (struct sweep_state){.metric = sweep->metric, .has_own_metric = sweep->has_own_metric};
    if (!sweep_results_open(&sweep->results, &pane->form.options.plan, error) ||
        !sweep_order_open(&sweep->order, &sweep->results, error))
        return false;
    sweep->variant = sweep_primary(&sweep->results);
    sweep_choose_metric(sweep);
    sweep_choose_axes(sweep);
    return sweep_open_table(pane, error);
}

void sweep_stop(struct pane *pane)
{
    struct sweep_state *const sweep = sweep_of(pane);
    sweep_results_free(&sweep->results);
    sweep_order_free(&sweep->order);
    plan_free(&sweep->saved_plan);
    spool_close(&sweep->spool);
    table_free(&sweep->table);
}

/* In the order of `run`. */
static bool write_cases(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    struct case_result result;
    size_t lost = 0;
    for (size_t i = 0; i < sweep->results.count; i++) {
        if (!sweep->results.cells[i].is_measured)
            continue;
        if (!spool_get(&sweep->spool, sweep->order.turn_of_case[i], &result)) {
            lost++;
            continue;
        }
        const struct case_rows rows = pane_case_rows(pane, &result);
        if (!exporter_write(exporter, columns_of(&rows), error))
            return false;
    }
    if (lost > 0)
        log_add(&pane->ui->log,
                "The export lacks %zu cases, which could not be kept in a temporary file", lost);
    return true;
}

static void add_conclusions(struct notes *notes, const struct conclusions *conclusions)
{
    for (size_t i = 0; i < conclusions->count; i++)
        notes_add(notes, "", conclusions->items[i].is_warning ? STYLE_WARNING : STYLE_TEXT,
                  conclusions->items[i].text);
}

static void add_remarks_on_file(struct notes *notes, const struct pane *pane, bool warnings)
{
    if (!sweep_shows_file(pane))
        return;
    struct conclusions remarks;
    if (warnings)
        notes_add(notes, "", STYLE_WARNING, pane->ui->file->fault.message);
    saved_sweep_remarks(&pane->ui->file->saved_sweep, warnings, &remarks);
    add_conclusions(notes, &remarks);
}

static void gather_findings(const struct pane *pane, struct notes *notes)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    struct conclusions findings;
    conclusions_of_sweep(&sweep->results, sweep_basis(pane), &sweep->at, sweep->columns, &findings);
    *notes = (struct notes){"Findings", .remark = pane_has_work(pane) ? "so far" : ""};
    add_remarks_on_file(notes, pane, true);
    add_conclusions(notes, &findings);
    add_remarks_on_file(notes, pane, false);
    if (findings.count > 0 && sweep_uses_defaults(pane) &&
        sweep->results.selections[0].is_reference[0])
        notes_add(notes, "", STYLE_TEXT,
                  "These are loraprof's kernels. Enter measures a case at length, beside the "
                  "baseline library.");
}

const struct panel sweep_panels[SWEEP_PANEL_COUNT + 1] = {
    [SWEEP_MAP] = {.draw = sweep_map},
    [SWEEP_TABLE] = {.draw = sweep_table},
    [SWEEP_FIRST_PLOT] = {.draw = sweep_first_plot},
    [SWEEP_SECOND_PLOT] = {.draw = sweep_second_plot},
    [SWEEP_FINDINGS] = {.is_text = true, .gather = gather_findings},
    [SWEEP_CELL] = {sweep_cell, .is_text = true},
    [SWEEP_PROGRESS] = {draw_progress, .is_strip = true},
    [SWEEP_HEADLINE] = {draw_headline, .is_strip = true},
};

const struct view sweep_view = {
    .key = '2',
    .name = "Sweep",
    .panels = sweep_panels,
    .lay_out = sweep_place_panels,
    .command = "run",
    .options = FOR_RUN,
    .implied = "--calls",
    .adjust_inherited = sweep_add_defaults,
    .adjust_passed_on = sweep_remove_defaults,
    .takes_lists = true,
    .state_bytes = sizeof(struct sweep_state),
    .start = start,
    .stop = sweep_stop,
    .update = sweep_arrange,
    .cases = cases_of,
    .case_ended = add_result,
    .fields = sweep_fields,
    .first_focus = &rank_field,
    .actions = sweep_actions,
    .click = sweep_click,
    .own_export = {"summary", "every case so far, with the columns of `run`", write_cases},
    .report = sweep_print_report,
    .glossary = sweep_glossary,
};
