#include "tui/ui.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "features/sweep/export_watcher.h"
#include "tui/views/check/check.h"
#include "tui/views/choose/choose.h"

static size_t find_view(bool for_lists)
{
    size_t index = 0;
    while (!(for_lists ? views[index]->takes_lists : views[index]->is_one_case))
        index++;
    return index;
}

struct pane *ui_new_pane(const struct view *view, struct ui *ui, struct error *error)
{
    struct pane *const pane = pane_open(view, ui, &ui->common, error);
    if (pane)
        pane->facts = *ui->facts;
    return pane;
}

bool ui_show_inner(struct pane *parent, struct pane **inner, const struct view *view,
                   const struct option_line *line, struct error *error)
{
    if (!*inner)
        *inner = ui_new_pane(view, parent->ui, error);
    struct pane *const pane = *inner;
    if (!pane)
        return false;
    char inherited[sizeof pane->inherited] = "";
    if (line)
        line_describe(line, view->options, inherited, sizeof inherited);
    if (line && strcmp(inherited, pane->inherited) != 0) {
        if (!ui_set_options(pane, line, NULL, error))
            return false;
        memcpy(pane->inherited, inherited, sizeof inherited);
    }
    pane->parent = parent;
    parent->ui->shown = pane;
    return true;
}

bool ui_can_go_back(const struct pane *pane)
{
    return !pane->zoomed && pane->parent;
}

void ui_go_back(struct pane *pane, int key)
{
    (void)key;
    pane->ui->shown = pane->parent;
}

void ui_stop_cases(struct pane *pane)
{
    pane->ui->backend.abandon(pane->ui->backend.context, pane);
}

static size_t find_view_of_loads(void)
{
    size_t index = 0;
    while (!view_of_loads_in(views[index]))
        index++;
    return index;
}

/* A file takes the place of the Sweep view, and a server that of the Model view. */
static const struct view *view_for_tab(const struct ui *ui, size_t index)
{
    if (ui->file && views[index]->takes_lists)
        return &file_view;
    return ui->options->load.url.base[0] && index == find_view_of_loads()
               ? view_of_loads_in(views[index])
               : views[index];
}

static bool show_with(struct ui *ui, size_t index, const struct option_line *line,
                      struct error *error)
{
    struct pane *const pane =
        ui->panes[index] ? ui->panes[index] : ui_new_pane(view_for_tab(ui, index), ui, error);
    if (!pane)
        return false;
    if (ui_set_options(pane, line, NULL, error)) {
        ui->shown = ui->panes[index] = pane;
        return true;
    }
    if (!ui->panes[index])
        pane_close(pane);
    return false;
}

static bool show_first(struct ui *ui, size_t index, struct option_line line,
                       const struct options *inherited, struct error *error)
{
    struct case_texts texts;
    if (views[index]->is_one_case) {
        struct case_spec first;
        plan_case(&inherited->plan, 0, &first);
        line_narrow(&line, &inherited->plan, first.workload, &first.problem, &texts);
    }
    if (views[index]->adjust_inherited)
        views[index]->adjust_inherited(&line, inherited);
    return show_with(ui, index, &line, error);
}

/* The Model view refuses an adapter that would not load, and then offers its presets instead. */
static bool show_check(struct ui *ui, const struct option_line *line, struct error *error)
{
    const size_t model = find_view_of_loads();
    return (show_first(ui, model, *line, ui->options, error) ||
            show_first(ui, model, (struct option_line){{0}}, &ui->common.options, error)) &&
           check_view_show(ui->shown, line, error);
}

/* The Model view behind it has the same model, and none of the options for choosing. */
static bool show_choices(struct ui *ui, const struct option_line *line, struct error *error)
{
    static const char *const for_choosing[] = {"--choose", "--train", "--checkpointing", "--memory",
                                               "--tokens", "--rank",  "--budget"};
    struct option_line for_model = *line;
    for (size_t i = 0; i < COUNT_OF(for_choosing); i++)
        line_set(&for_model, for_choosing[i], NULL);
    return show_first(ui, find_view_of_loads(), for_model, ui->options, error) &&
           choose_view_show(ui->shown, line, error);
}

static bool show_opening(struct ui *ui, const struct option_line *line, struct error *error)
{
    struct option_line for_file = {{0}};
    line_set(&for_file, "--budget", line_get(line, "--budget"));
    if (ui->file)
        return show_with(ui, find_view(true), &for_file, error);
    if (ui->options->load.url.base[0])
        return show_with(ui, find_view_of_loads(), line, error);
    if (options_ask_for_choices(ui->options))
        return show_choices(ui, line, error);
    if (options_ask_for_check(ui->options))
        return show_check(ui, line, error);
    return show_first(ui, find_view(plan_count(&ui->options->plan) > 1), *line, ui->options, error);
}

bool ui_open(struct ui *ui, struct error *error)
{
    struct option_line line = ui->options->words.line, common = {{0}};
    for (size_t i = 0; i < option_count; i++) {
        if (option_is_common(option_table[i].name)) {
            common.given[i] = line.given[i];
            line.given[i] = NULL;
        }
    }
    char *const repeats = line_join_repeats(&line, &ui->options->words, error);
    const bool is_open = repeats &&
                         form_derive(&(struct form){FOR_UI, .cache = &ui->cache}, &common, NULL,
                                     &ui->common, error) &&
                         show_opening(ui, &line, error);
    free(repeats);
    return is_open;
}

void ui_close(struct ui *ui)
{
    if (ui->measuring)
        ui_stop_cases(ui->measuring);
    for (size_t i = 0; i < MAX_VIEWS; i++)
        if (ui->panes[i])
            pane_close(ui->panes[i]);
    if (ui->check_pane)
        pane_close(ui->check_pane);
    if (ui->choose_pane)
        pane_close(ui->choose_pane);
    check_task_close(&ui->check);
    form_free(&ui->common);
    model_cache_free(&ui->cache.models);
}

const struct pane *ui_leading_pane(const struct ui *ui)
{
    return ui->shown->view->cases || !ui->measuring ? ui->shown : ui->measuring;
}

/* Only one view watches at a time, so --watch is not inherited. */
static struct option_line line_to_pass_on(const struct pane *pane)
{
    struct option_line line = form_line_with(&pane->form, "--watch", NULL);
    if (pane->view->adjust_passed_on)
        pane->view->adjust_passed_on(pane, &line);
    return line;
}

/* The pane whose options a newly opened view inherits. */
static const struct pane *pane_to_inherit_from(const struct ui *ui, const struct view *view)
{
    if (!view->keeps_own_options && !ui_leading_pane(ui)->view->keeps_own_options)
        return ui_leading_pane(ui);
    size_t first = 0;
    while (!ui->panes[first])
        first++;
    return ui->panes[first];
}

void ui_show(struct ui *ui, size_t index)
{
    const struct pane *const parent = pane_to_inherit_from(ui, views[index]);
    struct error error = {""};
    struct pane *const before = ui->shown;
    if (ui->panes[index])
        ui->shown = ui->panes[index];
    else if (ui->file && !ui->panes[find_view(false)])
        ui_notify(ui, "The other views are of this machine, not the file's. They open once Enter "
                      "has measured a case here.");
    else if (!show_first(ui, index, line_to_pass_on(parent), &parent->form.options, &error) &&
             !show_first(ui, index, (struct option_line){{0}}, &ui->common.options, &error))
        ui_refuse(ui, &error);
    if (ui_pane_to_measure(ui) != ui->measuring && !ui_may_interrupt(ui->measuring, &error)) {
        ui->shown = before;
        ui_refuse(ui, &error);
    }
}

void ui_open_case(struct ui *ui, const struct workload *workload, const struct problem *problem,
                  const char *left_out)
{
    struct option_line line = line_to_pass_on(ui_leading_pane(ui));
    struct case_texts texts;
    struct error error = {""};
    line_narrow(&line, &ui->shown->form.options.plan, workload, problem, &texts);
    line_set(&line, "--workers", NULL);
    if (left_out)
        line_set(&line, left_out, NULL);
    if (!show_with(ui, find_view(false), &line, &error))
        ui_refuse(ui, &error);
}

bool ui_open_sweep(struct ui *ui, const struct option_line *line, struct error *error)
{
    if (ui->file)
        return FAIL(error,
                    "a file is open in place of the sweep: give one value, or start `loraprof` "
                    "for lists");
    struct option_line lists = *line;
    line_set(&lists, "--watch", NULL);
    return show_with(ui, find_view(true), &lists, error);
}

bool ui_follows_file(const struct ui *ui)
{
    return ui->shown->view == &file_view;
}

bool ui_read_file(struct ui *ui)
{
    if (!ui_follows_file(ui) || !export_watcher_poll(ui->file))
        return false;
    file_view.update(ui->shown);
    return true;
}

bool ui_read_check(struct ui *ui)
{
    if (!check_task_read(&ui->check))
        return false;
    if (ui->check.state == TASK_DONE)
        check_view.update(ui->check_pane);
    return true;
}

bool ui_is_logging(const struct ui *ui)
{
    return ui->common.options.exports[EXPORT_CSV] || ui->common.options.exports[EXPORT_JSON];
}

bool ui_follows_plugins(const struct ui *ui)
{
    for (size_t i = 0; i < MAX_VIEWS; i++)
        if (ui->panes[i] && pane_follows_plugins(ui->panes[i]))
            return true;
    return false;
}

bool ui_reload_plugins(struct ui *ui, int64_t now_ns)
{
    struct pane *const measuring = ui->measuring;
    const bool was_paused = ui->paused;
    bool has_reloaded = false;
    for (size_t i = 0; i < MAX_VIEWS; i++) {
        struct pane *const pane = ui->panes[i];
        const unsigned rebuilt = pane && pane_follows_plugins(pane)
                                     ? plugin_builds_rebuilt(&pane->plugin_builds, now_ns)
                                     : 0;
        if (!rebuilt)
            continue;
        ui_stop_cases(pane);
        pane_reload_plugins(pane, rebuilt);
        has_reloaded = true;
    }
    /* Stopping a case resets these, but the new build is to carry on where the old one was. */
    ui->measuring = measuring;
    ui->paused = was_paused;
    return has_reloaded;
}

void ui_log_problems(struct ui *ui, const struct case_result *result)
{
    if (result->phase == PHASE_DONE || ui->measuring->view->is_one_case)
        incident_follow(&ui->incident, &ui->log, result);
    if (result->phase != PHASE_DONE)
        return;
    const struct case_title title = case_title(result->workload, &result->problem);
    if (result->stop == STOP_ERROR)
        log_add(&ui->log, "%s: %s", title.text, result->error.message);
    for (size_t i = 0; i < result->row_count && result->stop != STOP_ERROR; i++)
        if (result->variants[i].failed)
            log_add(&ui->log, "%s: %s: %s", title.text, result->variants[i].variant.name,
                    result->variants[i].error.message);
}

struct pane *ui_pane_to_measure(const struct ui *ui)
{
    return pane_has_work(ui->shown) ? ui->shown : ui->measuring;
}

bool ui_is_idle(const struct ui *ui)
{
    const struct pane *const pane = ui->measuring;
    return !pane || pane->queue.running == 0 || pane->snapshot.result.phase == PHASE_PAUSED;
}

cpu_set_t ui_worker_cpus(const struct ui *ui)
{
    const struct topology *const topology = &ui->machine_log.topology;
    const struct pane *const pane = ui->measuring;
    const size_t taken =
        pane ? size_max(pane->queue.running, 1) * pane->snapshot.result.problem.threads : 0;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (size_t place = 0; place < size_min(size_max(taken, 1), topology->cpu_count); place++)
        CPU_SET((size_t)topology->cpus[place].number, &cpus);
    return cpus;
}

void ui_notify(struct ui *ui, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ui->notice.text, sizeof ui->notice.text, format, arguments);
    va_end(arguments);
    ui->notice.is_warning = false;
}

void ui_warn(struct ui *ui, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ui->notice.text, sizeof ui->notice.text, format, arguments);
    va_end(arguments);
    ui->notice.is_warning = true;
    log_add(&ui->log, "%s", ui->notice.text);
}

static void warn(void *ui, const struct error *warning)
{
    ui_warn(ui, "%s", warning->message);
}

struct listener ui_listener(struct ui *ui)
{
    return (struct listener){warn, ui};
}

void ui_refuse(struct ui *ui, const struct error *error)
{
    ui_notify(ui, "%c%s.", toupper((unsigned char)*error->message), error->message + 1);
    ui->notice.is_warning = true;
}
