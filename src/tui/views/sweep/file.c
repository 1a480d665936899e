/* The Sweep view of an export, for `loraprof view`. It measures nothing. */
#include <string.h>

#include "base/sizes.h"
#include "report/wording.h"
#include "tui/fields.h"
#include "tui/views/sweep/sweep.h"

static unsigned varied_axes(const struct sweep_results *results)
{
    unsigned axes = 0;
    for (enum axis_name axis = 0; axis < AXIS_COUNT && results->count > 0; axis++)
        axes |= (unsigned)sweep_varies(results, axis) << axis;
    return axes;
}

/* Rebuilds the results from the file as it is now, and keeps what the user has chosen. */
static bool take_saved_sweep(struct pane *pane, struct error *error)
{
    struct sweep_state *const sweep = sweep_of(pane);
    struct sweep_results *const results = &sweep->results;
    const struct saved_sweep *const saved_sweep = &pane->ui->file->saved_sweep;
    const unsigned old_axes = varied_axes(results);
    const bool is_first = results->count == 0;
    const bool has_own_variant = !is_first && sweep->variant != sweep_primary(results);
    const enum display display = sweep->display;
    const bool has_own_display = !is_first && display != sweep_usual_display(sweep);
    uint64_t values[AXIS_COUNT];
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        values[axis] = sweep->table.user_has_selected
                           ? results->plan->axes[axis].values[sweep->at.position[axis]]
                           : saved_sweep->latest->values[axis];
    sweep_results_free(results);
    plan_free(&sweep->saved_plan);
    if (!saved_sweep_results(saved_sweep, &sweep->saved_plan, results, error))
        return false;
    if (is_first || varied_axes(results) != old_axes)
        sweep_choose_axes(sweep);
    if (has_own_display)
        sweep->display = display;
    if (!has_own_variant ||
        (sweep->variant != FASTER_VARIANT && sweep->variant >= results->variant_count))
        sweep->variant = sweep_primary(results);
    sweep_choose_metric(sweep);
    const bool is_open = sweep_open_table(pane, error);
    sweep_select(sweep, sweep_locate_values(results->plan, values));
    return is_open;
}

/* It also closes any prompt, which may refer to lists and names that are gone. */
static void forget(struct pane *pane)
{
    struct sweep_state *const sweep = sweep_of(pane);
    sweep_stop(pane);
    *sweep = (struct sweep_state){.metric = sweep->metric,
                                  .has_own_metric = sweep->has_own_metric,
                                  .restarts = pane->ui->file->restarts};
    if (pane == pane->ui->shown)
        pane->ui->prompt.accept = NULL;
}

static void explain_wait(const struct export_watcher *file, struct error *text)
{
    if (*file->fault.message)
        error_format(text, "%.150s: %s", file->path, file->fault.message);
    else
        error_format(text, "%.300s %s: waiting for `loraprof run --csv` to write it", file->path,
                     file->is_missing ? "is not there" : "has no cases yet");
}

static void update(struct pane *pane)
{
    const struct export_watcher *const file = pane->ui->file;
    if (sweep_of(pane)->restarts != file->restarts)
        forget(pane);
    pane->fault.message[0] = '\0';
    if (file->saved_sweep.count == 0)
        explain_wait(file, &pane->fault);
    else if (!take_saved_sweep(pane, &pane->fault))
        forget(pane);
    fields_keep_focus(pane);
}

static bool start(struct pane *pane, struct error *error)
{
    update(pane);
    *error = pane->fault;
    return !*error->message;
}

/* Names the file and its machine, then adds the notes that fit. */
void sweep_source(struct canvas canvas, const struct pane *pane)
{
    const struct export_watcher *const file = pane->ui->file;
    const struct quantity count =
        quantity_format("%zu case%s", file->saved_sweep.count, plural(file->saved_sweep.count));
    const char *const trouble = *file->fault.message ? "read in part" : "file gone";
    const bool is_ok = !file->is_missing && !*file->fault.message;
    const char *const notes[] = {is_ok ? count.text : trouble, "no histograms", "following"};
    int x = canvas_print(canvas, 0, 0, STYLE_ACCENT | STYLE_REVERSE | STYLE_BOLD, " %.24s ",
                         basename(file->path));
    x = canvas_text(canvas, x + 1, 0, STYLE_TEXT, "measured on");
    x = canvas_text(canvas, x + 1, 0, STYLE_BOLD, saved_sweep_cpu(&file->saved_sweep));
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (x + 3 + canvas_text_width(notes[i]) <= canvas.width)
            x = canvas_print(canvas, x, 0, i > 0 || is_ok ? STYLE_FAINT : STYLE_WARNING, " · %s",
                             notes[i]);
}

const struct view file_view = {
    .key = '2',
    .name = "File",
    .panels = sweep_panels,
    .lay_out = sweep_place_panels,
    .options = FOR_RUN,
    .state_bytes = sizeof(struct sweep_state),
    .start = start,
    .stop = sweep_stop,
    .update = update,
    .fields = sweep_choice_fields,
    .first_focus = &sweep_metric_field,
    .actions = sweep_actions,
    .click = sweep_click,
    .report = sweep_print_report,
    .glossary = sweep_glossary,
};
