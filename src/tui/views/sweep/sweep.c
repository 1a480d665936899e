#include "tui/views/sweep/sweep.h"

#include "report/axes.h"
#include "report/case_columns.h"
#include "tui/exports.h"
#include "tui/widgets/progress.h"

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

static void draw_progress(const struct canvas *canvas, const struct pane *pane)
{
    if (sweep_shows_file(pane))
        sweep_source(canvas, pane);
    else
        progress_draw(canvas, pane_progress(pane));
}

/* A file's source goes on top, in the row that progress would take below. */
void sweep_place_panels(const struct pane *pane, struct rect room, struct rect *places)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const size_t rows = sweep->display == DISPLAY_TABLE ? sweep->results.count + 1
                                                        : sweep_extent(sweep, sweep->rows) + 2;
    sweep_lay_out(
        room,
        (struct sweep_layout){sweep->display, (int)rows, sweep_plot_axis(sweep) != AXIS_COUNT},
        places);
    if (!sweep_shows_file(pane) || rect_is_empty(places[SWEEP_PROGRESS]))
        return;
    for (size_t i = 0; i < SWEEP_PANEL_COUNT; i++)
        places[i].y++;
    places[SWEEP_PROGRESS].y = room.y;
}

static void add_result(struct pane *pane, const struct case_result *result)
{
    struct sweep_state *const sweep = sweep_of(pane);
    const struct table source = sweep_table_source(pane);
    struct error error;
    sweep_add(&sweep->results, result);
    table_place(&sweep->table, &source, result->index);
    if (!sweep->user_has_selected)
        sweep_select(sweep, sweep_locate_case(&sweep->results, result->index));
    if (!spool_put(&sweep->spool, result, &error))
        ui_warn(pane->ui, "Cannot keep this result, so an export will lack it: %s", error.message);
}

static struct case_source cases_of(struct pane *pane)
{
    return plan_cases(&pane->form.options.plan);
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
    *sweep = (struct sweep_state){.metric = sweep->metric};
    if (!sweep_results_open(&sweep->results, &pane->form.options.plan, error))
        return false;
    sweep->variant = sweep_primary(&sweep->results);
    if (sweep->metric == FIGURE_BREAK_EVEN && !sweep->results.has_decisions)
        sweep->metric = FIGURE_WINNER;
    sweep_choose_axes(sweep);
    sweep_choose_columns(sweep);
    const struct table source = sweep_table_source(pane);
    return table_arrange(&sweep->table, &source, error);
}

void sweep_stop(struct pane *pane)
{
    struct sweep_state *const sweep = sweep_of(pane);
    sweep_results_free(&sweep->results);
    plan_free(&sweep->saved_plan);
    spool_close(&sweep->spool);
    table_free(&sweep->table);
}

static void add_lists(struct option_line *line, const struct options *inherited)
{
    if (plan_count(&inherited->plan) > 1)
        return;
    line_set(line, "--rank", "1..64");
    line_set(line, "--batch", "1..64");
}

static bool write_cases(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    struct case_result result;
    const struct case_rows rows = {&pane->facts, &result, &pane->form.options.budgets};
    size_t lost = 0;
    for (size_t i = 0; i < sweep->results.count; i++) {
        if (!sweep->results.cells[i].is_measured)
            continue;
        if (!spool_get(&sweep->spool, i, &result))
            lost++;
        else if (!exporter_write(exporter, columns_of(&rows), error))
            return false;
    }
    if (lost > 0)
        log_add(&pane->ui->log,
                "The export lacks %zu cases, which could not be kept in a temporary file", lost);
    return true;
}

static const struct export_kind cases_export = {
    "summary", "every case so far, with the columns of `run`", write_cases};

const struct panel sweep_panels[SWEEP_PANEL_COUNT + 1] = {
    [SWEEP_MAP] = {.draw = sweep_map},
    [SWEEP_TABLE] = {.draw = sweep_table},
    [SWEEP_FIRST_PLOT] = {.draw = sweep_first_plot},
    [SWEEP_SECOND_PLOT] = {.draw = sweep_second_plot},
    [SWEEP_FINDINGS] = {sweep_findings, .is_text = true, .gather = sweep_gather_findings},
    [SWEEP_CELL] = {sweep_cell, .is_text = true},
    [SWEEP_PROGRESS] = {draw_progress, .is_strip = true},
};

static const struct term glossary[] = {
    {"winner", "Named only where the intervals allow. For `layer`, the way to apply the adapter"},
    {"lead", "The runner-up's time over the winner's, minus 1. For `layer`, an estimate of the "
             "time for all the calls, the merge included"},
    {"unmerged", "Merging does not pay, and it is too close to call whether fusing does"},
    {"break-even", "The calls after which a merge has repaid its own time"},
    {"calls", "Calls that one adapter serves. A new value needs no new measurement"},
    {0},
};

const struct view sweep_view = {
    .key = '2',
    .name = "Sweep",
    .panels = sweep_panels,
    .lay_out = sweep_place_panels,
    .command = "run",
    .options = FOR_RUN,
    .implied = "--calls",
    .adjust_inherited = add_lists,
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
    .exports =
        (const struct export_kind *const[]){&cases_export, &buckets_export, &series_export, NULL},
    .glossary = glossary,
};
