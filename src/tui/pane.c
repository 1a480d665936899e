#include "tui/pane.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/fields.h"
#include "tui/ui.h"

/* Results that took longer than this are not dropped at one key. */
#define CONFIRM_AFTER_NS (30 * NS_PER_S)

struct pane *pane_open(const struct view *view, struct ui *ui, struct error *error)
{
    struct pane *const pane = error_calloc(sizeof *pane, error);
    if (!pane)
        return NULL;
    pane->view = view;
    pane->ui = ui;
    pane->facts = *ui->facts;
    pane->form = (struct form){.command = view->options, .implied = view->implied};
    pane->focus = view->first_focus;
    pane->state = error_calloc(size_max(view->state_bytes, 1), error);
    if (pane->state)
        return pane;
    free(pane);
    return NULL;
}

static void stop(struct pane *pane)
{
    if (!pane->form.words)
        return;
    pane->ui->host.abandon(pane->ui->host.context, pane);
    if (pane->view->stop)
        pane->view->stop(pane);
    pane->cases = (struct case_source){0};
}

void pane_close(struct pane *pane)
{
    stop(pane);
    plugin_builds_close(&pane->plugin_builds);
    form_free(&pane->form);
    free(pane->state);
    free(pane);
}

/* Once for each adapter, however many cases and views use it. */
static void warn_of_adapter(struct ui *ui, const char *warning)
{
    for (size_t age = 0; log_at(&ui->log, age); age++)
        if (strncmp(log_at(&ui->log, age)->text, warning, sizeof ui->notice.text - 1) == 0)
            return;
    if (*warning)
        ui_warn(ui, "%s", warning);
}

static void start(struct pane *pane)
{
    const struct view *const view = pane->view;
    struct error error;
    pane->queue = (struct case_queue){0};
    pane->fault.message[0] = '\0';
    pane->snapshot.result = (struct case_result){.workload = NULL};
    plugin_builds_follow(&pane->plugin_builds, &pane->form.options.plan.selection);
    warn_of_adapter(pane->ui, pane->form.options.adapter.warning);
    memset(&pane->watch_log, 0, sizeof pane->watch_log);
    if (view->start && !view->start(pane, &error))
        pane->fault = error;
    else if (view->cases)
        pane->cases = view->cases(pane);
    fields_keep_focus(pane);
}

bool pane_may_interrupt(struct pane *pane, struct error *error)
{
    if (!pane || pane->queue.running == 0 ||
        pane->queue.spent_ns - pane->queue.ended_ns < CONFIRM_AFTER_NS ||
        (pane_is_watching(pane) && ui_is_logging(pane->ui)) || ui_is_confirmed(pane->ui))
        return true;
    return FAIL(error,
                "this drops the %s that %s has measured of its case: press the key again, "
                "or export it",
                units_duration((double)(pane->queue.spent_ns - pane->queue.ended_ns)).text,
                pane->view->name);
}

/* Loads are in no log. Their parent view drops them out of sight, so it asks for any. */
static size_t dear_loads(const struct pane *pane)
{
    const struct view *const view = pane->view;
    const struct unsaved_loads unsaved = load_series_unsaved(&pane->ui->loads);
    const bool is_dear = view->runs_loads ? unsaved.ended_ns >= CONFIRM_AFTER_NS
                                          : view->inner && view->inner->runs_loads;
    return is_dear ? unsaved.count : 0;
}

static bool may_drop_results(struct pane *pane, struct error *error)
{
    const size_t finished = pane_progress(pane).finished, loads = dear_loads(pane);
    const bool has_costly_cases = finished >= 2 && pane->queue.ended_ns >= CONFIRM_AFTER_NS &&
                                  !pane->is_exported && !ui_is_logging(pane->ui);
    if (!has_costly_cases && loads == 0)
        return pane == pane->ui->shown || pane_may_interrupt(pane, error);
    char dropped[96] = "";
    if (has_costly_cases)
        text_format(dropped, sizeof dropped, "the %zu unsaved cases of %s%s", finished,
                    pane->view->name, loads > 0 ? " and " : "");
    if (loads > 0)
        text_append(dropped, sizeof dropped, "the unsaved figures of %zu load%s", loads,
                    loads > 1 ? "s" : "");
    return ui_is_confirmed(pane->ui) ||
           FAIL(error, "this drops %s: press the key again, or export them", dropped);
}

bool pane_rerun(struct pane *pane, struct error *error)
{
    if (!may_drop_results(pane, error))
        return false;
    stop(pane);
    start(pane);
    return true;
}

static bool goes_on_for_ever(const struct pane *pane)
{
    return pane->form.options.watch && !pane->view->has_own_watch;
}

static void replace_form(struct pane *pane, const struct form *form)
{
    form_free(&pane->form);
    pane->form = *form;
}

bool pane_take_line(struct pane *pane, const struct option_line *line, const char *insisted,
                    struct error *error)
{
    struct ui *const ui = pane->ui;
    struct form form;
    if (!form_derive(&pane->form, line, insisted, &form, error))
        return false;
    if (pane->view->is_one_case && plan_count(&form.options.plan) > 1) {
        form_free(&form);
        return ui_open_lists(ui, line, error);
    }
    if (!may_drop_results(pane, error) ||
        (pane->view->cases &&
         !ui->host.prepare(ui->host.context, &ui->common.options, &form.options, error))) {
        form_free(&form);
        return false;
    }
    stop(pane);
    replace_form(pane, &form);
    start(pane);
    return true;
}

/* Neither changes what a case measures, but --calls may change the default workloads. */
static bool keeps_results(const char *name)
{
    return strcmp(name, "--calls") == 0 || strcmp(name, "--watch") == 0;
}

bool pane_set_option(struct pane *pane, const char *name, const char *text, struct error *error)
{
    if (ui_is_common_option(name))
        return ui_set_common_option(pane->ui, name, text, error);
    const struct option_line in_force = line_of(&pane->form.options);
    const char *const old = line_get(&in_force, name);
    if (old && text && strcmp(old, text) == 0)
        return true;
    const struct option_line line = form_line_with(&pane->form, name, text);
    if (!keeps_results(name))
        return pane_take_line(pane, &line, name, error);

    struct form form;
    if (!form_derive(&pane->form, &line, name, &form, error))
        return false;
    if (plan_count(&form.options.plan) != plan_count(&pane->form.options.plan)) {
        form_free(&form);
        return pane_take_line(pane, &line, name, error);
    }
    const bool begins_to_watch = form.options.watch && !pane->form.options.watch;
    replace_form(pane, &form);
    if (begins_to_watch && goes_on_for_ever(pane) && !pane_has_work(pane))
        pane->queue.given = 0;
    if (pane->view->review && !*pane->fault.message)
        pane->view->review(pane);
    return true;
}

bool pane_toggle_option(struct pane *pane, const char *name)
{
    struct error error;
    const bool is_set = pane_set_option(pane, name, pane_option(pane, name) ? NULL : "", &error);
    if (!is_set)
        ui_refuse(pane->ui, &error);
    return is_set;
}

const char *pane_option(const struct pane *pane, const char *name)
{
    return line_get(ui_is_common_option(name) ? &pane->ui->common.line : &pane->form.line, name);
}

/* The logs are left out: their files are taken. */
char *pane_command(const struct pane *pane)
{
    static const char *const sensing[] = {"--sensor", "--sysroot"};
    struct option_line line = line_of(&pane->form.options);
    for (size_t i = 0; i < COUNT_OF(sensing); i++)
        if (option_named(sensing[i])->commands & pane->view->options)
            line_set(&line, sensing[i], pane_option(pane, sensing[i]));
    return line_command(&line, pane->view->command);
}

size_t pane_case_count(const struct pane *pane)
{
    return pane->cases.count ? pane->cases.count(pane->cases.context) : 0;
}

struct sweep_progress pane_progress(const struct pane *pane)
{
    struct sweep_progress progress = case_queue_progress(&pane->queue, pane_case_count(pane));
    if (pane->queue.running > 0)
        progress.current = &pane->snapshot.result;
    return progress;
}

bool pane_has_work(const struct pane *pane)
{
    return pane->queue.open_count > 0 || pane->queue.given < pane_case_count(pane);
}

bool pane_is_watching(const struct pane *pane)
{
    return goes_on_for_ever(pane) && pane_case_count(pane) == 1;
}

bool pane_follows_plugins(const struct pane *pane)
{
    return pane->view->is_one_case && pane->plugin_builds.count > 0;
}

bool pane_reload(struct pane *pane, int64_t now_ns)
{
    struct ui *const ui = pane->ui;
    const unsigned rebuilt =
        pane_follows_plugins(pane) ? plugin_builds_rebuilt(&pane->plugin_builds, now_ns) : 0;
    if (!rebuilt)
        return false;
    struct pane *const measuring = ui->measuring;
    const bool was_paused = ui->paused;
    ui->host.abandon(ui->host.context, pane);
    ui->measuring = measuring;
    ui->paused = was_paused;
    plugin_builds_reload(&pane->plugin_builds, rebuilt);
    pane->queue = (struct case_queue){0};
    watch_log_begin(&pane->watch_log, 1U << MOMENT_RELOADED);
    return true;
}

bool pane_begin_case(struct pane *pane, struct case_spec *spec)
{
    size_t index;
    if (!case_queue_begin(&pane->queue, pane_case_count(pane), &index))
        return false;
    case_source_get(&pane->cases, index, spec);
    spec->isolated = true;
    plugin_builds_use_newest(&pane->plugin_builds, spec);
    if (pane->view->is_one_case)
        plugin_builds_add_rivals(&pane->plugin_builds, spec);
    pane->facts = *pane->ui->facts;
    pane->sensors = (struct sensor_traces){0};
    snapshot_init(&pane->snapshot, spec);
    pane_note_case(pane);
    return true;
}

void pane_note_case(struct pane *pane)
{
    if (!pane->view->is_one_case)
        return;
    plugin_builds_update(&pane->plugin_builds, &pane->snapshot.result);
    watch_log_update(&pane->watch_log, &pane->snapshot.result);
}

static void log_troubles(const struct pane *pane, const struct case_result *result)
{
    const struct case_title title = case_title(result->workload, &result->problem);
    if (result->stop == STOP_ERROR)
        log_add(&pane->ui->log, "%s: %s", title.text, result->error.message);
    for (size_t i = 0; i < result->row_count && result->stop != STOP_ERROR; i++)
        if (result->variants[i].failed)
            log_add(&pane->ui->log, "%s: %s: %s", title.text, result->variants[i].variant.name,
                    result->variants[i].error.message);
    char disturbances[sizeof(struct error)];
    conditions_describe(&result->conditions, disturbances, sizeof disturbances);
    if (*disturbances)
        log_add(&pane->ui->log, "%s was disturbed: %s", title.text, disturbances);
}

void pane_end_case(struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    case_queue_end(&pane->queue, result->index);
    pane->is_exported = false;
    log_troubles(pane, result);
    if (pane->cases.take)
        pane->cases.take(pane->cases.context, result);
    pane->queue.has_samples |= result->rounds > 0;
    if (goes_on_for_ever(pane) && !pane_is_watching(pane) && !pane_has_work(pane) &&
        pane->queue.has_samples) {
        pane->queue.given = 0;
        pane->queue.has_samples = false;
    }
}
