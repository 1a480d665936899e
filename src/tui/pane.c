#include "tui/pane.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "features/run/export.h"
#include "tui/fields.h"
#include "tui/widgets/progress.h"

struct pane *pane_open(const struct view *view, struct ui *ui, const struct form *common,
                       struct error *error)
{
    struct pane *const pane = error_calloc(sizeof *pane, error);
    if (!pane)
        return NULL;
    pane->view = view;
    pane->ui = ui;
    pane->common = common;
    pane->form = (struct form){view->options, view->implied, .cache = common->cache};
    pane->focus = view->first_focus;
    pane->state = error_calloc(size_max(view->state_bytes, 1), error);
    if (pane->state)
        return pane;
    free(pane);
    return NULL;
}

static void stop_view(struct pane *pane)
{
    const bool has_started = pane->form.texts;
    if (has_started && pane->view->stop)
        pane->view->stop(pane);
    pane->cases = (struct case_source){0};
    form_free(&pane->form);
}

void pane_close(struct pane *pane)
{
    stop_view(pane);
    plugin_builds_close(&pane->plugin_builds);
    free(pane->state);
    free(pane);
}

static bool never_ends(const struct pane *pane)
{
    return pane->form.options.watch && !pane->view->has_own_watch;
}

static size_t count_cases(const void *context)
{
    const struct pane *const pane = context;
    return pane->cases.count ? pane->cases.count(pane->cases.context) : 0;
}

/* Cases run in a child process, so that a key can stop one in mid-call. */
static void give_case(void *context, size_t index, struct case_spec *spec)
{
    struct pane *const pane = context;
    case_source_get(&pane->cases, index, spec);
    spec->isolated = true;
    plugin_builds_use_newest(&pane->plugin_builds, spec);
    if (pane->view->is_one_case)
        plugin_builds_add_rivals(&pane->plugin_builds, spec);
    pane->sensors = (struct sensor_traces){0};
    snapshot_init(&pane->snapshot, spec);
    pane_record_snapshot(pane);
}

static void take_result(void *context, const struct case_result *result)
{
    struct pane *const pane = context;
    pane->is_exported = false;
    if (pane->cases.take)
        pane->cases.take(pane->cases.context, result);
    if (pane->view->case_ended)
        pane->view->case_ended(pane, result);
    /* --watch repeats a list of cases, unless all of them failed: that would spin. */
    pane->has_samples |= result->rounds > 0;
    if (never_ends(pane) && !pane_is_watching(pane) && !pane_has_work(pane) && pane->has_samples) {
        pane->queue.next = 0;
        pane->has_samples = false;
    }
}

static void reset_queue(struct pane *pane)
{
    pane->queue = (struct case_queue){.cases = {pane, count_cases, give_case, take_result}};
    pane->has_samples = false;
}

struct unsaved_work pane_unsaved_work(const struct pane *pane)
{
    const struct case_queue *const queue = &pane->queue;
    const size_t finished = case_queue_progress(queue).finished;
    const int64_t running_ns = queue->running > 0 ? queue->spent_ns - queue->ended_ns : 0;
    return (struct unsaved_work){
        finished >= 2 && queue->ended_ns >= CONFIRM_AFTER_NS && !pane->is_exported ? finished : 0,
        running_ns >= CONFIRM_AFTER_NS ? running_ns : 0};
}

enum pane_outcome pane_consider(const struct pane *pane, const struct form *form,
                                const char *changed)
{
    const size_t count = plan_count(&form->options.plan);
    /* Neither option changes what a case measures, but --calls may change the default workloads. */
    if (changed && !pane->view->runs_loads &&
        (strcmp(changed, "--calls") == 0 || strcmp(changed, "--watch") == 0) &&
        count == plan_count(&pane->form.options.plan))
        return PANE_NEEDS_UPDATE;
    return pane->view->is_one_case && count > 1 ? PANE_NEEDS_SWEEP : PANE_NEEDS_RESTART;
}

void pane_update(struct pane *pane, const struct form *form)
{
    const bool starts_watching = form->options.watch && !pane->form.options.watch;
    form_free(&pane->form);
    pane->form = *form;
    if (starts_watching && never_ends(pane) && !pane_has_work(pane))
        pane->queue.next = 0;
    if (pane->view->update && !*pane->fault.message)
        pane->view->update(pane);
}

void pane_restart(struct pane *pane, const struct form *form)
{
    const struct view *const view = pane->view;
    struct error error;
    stop_view(pane);
    pane->form = *form;
    reset_queue(pane);
    pane->fault.message[0] = '\0';
    pane->snapshot.result = (struct case_result){.workload = NULL};
    plugin_builds_follow(&pane->plugin_builds, &pane->form.options.plan.selection);
    memset(&pane->watch_log, 0, sizeof pane->watch_log);
    if (view->start && !view->start(pane, &error))
        pane->fault = error;
    else if (view->cases)
        pane->cases = view->cases(pane);
    fields_keep_focus(pane);
}

bool option_is_common(const char *name)
{
    static const char *const common[] = {"--csv", "--json", "--force", "--sensor", "--sysroot"};
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (strcmp(name, common[i]) == 0)
            return true;
    return false;
}

const char *pane_option(const struct pane *pane, const char *name)
{
    if (strcmp(name, "--url") == 0)
        return *pane->form.options.load.url.base ? pane->form.options.load.url.base : NULL;
    return line_get(option_is_common(name) ? &pane->common->line : &pane->form.line, name);
}

/* --csv and --json are left out, since the screen is still writing those files. */
char *pane_command(const struct pane *pane)
{
    static const char *const sensing[] = {"--sensor", "--sysroot"};
    struct option_line line = pane->form.options.words.line;
    for (size_t i = 0; i < COUNT_OF(sensing); i++)
        if (option_named(sensing[i])->commands & pane->view->options)
            line_set(&line, sensing[i], pane_option(pane, sensing[i]));
    return line_command(&line, pane->view->command);
}

struct case_rows pane_case_rows(const struct pane *pane, const struct case_result *result)
{
    const struct options *const options = &pane->form.options;
    return case_rows_with_decision(&pane->facts, result, &options->budgets,
                                   options_fusion_rules(options));
}

struct case_progress pane_progress(const struct pane *pane)
{
    if (pane->queue.running == 0)
        return case_queue_progress(&pane->queue);
    /* A watched case has no end to estimate. */
    struct case_progress progress = pane_is_watching(pane)
                                        ? (struct case_progress){.total = 1, .left_ns = NAN}
                                        : case_queue_progress(&pane->queue);
    progress.current = &pane->snapshot.result;
    return progress;
}

void pane_draw_progress(struct canvas canvas, const struct pane *pane)
{
    progress_draw(canvas, pane_progress(pane));
}

bool pane_is_watching(const struct pane *pane)
{
    return never_ends(pane) && pane_case_count(pane) == 1;
}

bool pane_follows_plugins(const struct pane *pane)
{
    return pane->view->is_one_case && pane->plugin_builds.count > 0;
}

void pane_reload_plugins(struct pane *pane, unsigned rebuilt)
{
    plugin_builds_reload(&pane->plugin_builds, rebuilt);
    reset_queue(pane);
    watch_log_begin(&pane->watch_log, 1U << MOMENT_RELOADED);
}

void pane_record_snapshot(struct pane *pane)
{
    if (pane->view->follow)
        pane->view->follow(pane);
    if (!pane->view->is_one_case)
        return;
    plugin_builds_update(&pane->plugin_builds, &pane->snapshot.result);
    watch_log_update(&pane->watch_log, &pane->snapshot.result);
}
