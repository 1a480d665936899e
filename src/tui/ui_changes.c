/* Applies changes of options: asks the pane, confirms what would be lost, and restarts it. */
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "report/wording.h"
#include "tui/ui.h"
#include "tui/views/choose/choose.h"
#include "tui/views/model/model.h"

bool ui_is_confirmed(struct ui *ui)
{
    const bool is_confirmed = ui->asked_at > 0 && ui->asked_at + 1 == ui->presses;
    ui->asked_at = is_confirmed ? 0 : ui->presses;
    return is_confirmed;
}

bool ui_may_interrupt(struct pane *pane, struct error *error)
{
    const int64_t running_ns = pane ? pane_unsaved_work(pane).running_ns : 0;
    if (running_ns == 0 || (pane_is_watching(pane) && ui_is_logging(pane->ui)) ||
        ui_is_confirmed(pane->ui))
        return true;
    return FAIL(
        error,
        "this drops the %s that %s has measured of its case: press the key again, or export it",
        units_duration((double)running_ns).text, pane->view->name);
}

/*
 * Loads are never logged. Restarting their parent view drops them while they are out of sight, so
 * then even short ones need confirming.
 */
static size_t loads_at_stake(const struct pane *pane)
{
    const struct view *const view = pane->view;
    const struct unsaved_loads unsaved = load_series_unsaved(&pane->ui->loads);
    const bool must_ask =
        view->runs_loads ? unsaved.ended_ns >= CONFIRM_AFTER_NS : view_of_loads_in(view) != NULL;
    return must_ask ? unsaved.count : 0;
}

static bool may_restart(struct pane *pane, struct error *error)
{
    const size_t cases = ui_is_logging(pane->ui) ? 0 : pane_unsaved_work(pane).cases;
    const size_t loads = loads_at_stake(pane);
    if (cases + loads == 0)
        return pane == pane->ui->shown || ui_may_interrupt(pane, error);
    char dropped[96] = "";
    if (cases > 0)
        text_format(dropped, sizeof dropped, "the %zu unsaved cases of %s%s", cases,
                    pane->view->name, loads > 0 ? " and " : "");
    if (loads > 0)
        text_append(dropped, sizeof dropped, "the unsaved figures of %zu load%s", loads,
                    plural(loads));
    return ui_is_confirmed(pane->ui) ||
           FAIL(error, "this drops %s: press the key again, or export them", dropped);
}

/* Only once, however many cases and views use the adapter or the model. */
static void warn_once(struct ui *ui, const char *warning)
{
    for (size_t age = 0; log_at(&ui->log, age); age++)
        if (strncmp(log_at(&ui->log, age)->text, warning, sizeof ui->notice.text - 1) == 0)
            return;
    if (*warning)
        ui_warn(ui, "%s", warning);
}

/* Takes ownership of the form, if it succeeds. */
static bool restart(struct pane *pane, const struct form *form, struct error *error)
{
    struct ui *const ui = pane->ui;
    if (!may_restart(pane, error) ||
        (pane->view->cases &&
         !ui->backend.prepare(ui->backend.context, &ui->common.options, &form->options, error)))
        return false;
    ui_stop_cases(pane);
    warn_once(ui, form->options.adapter.warning);
    /* The Model view has these in its answer. */
    if (form->command != FOR_MODEL)
        warn_once(ui, form->options.model.warning);
    pane_restart(pane, form);
    return true;
}

static bool names_model_files(const char *option)
{
    return option && (strcmp(option, "--model") == 0 || strcmp(option, "--adapter") == 0);
}

/* The type of the screen's opening example is nobody's choice, so a model's weights replace it. */
static bool has_type_of_example(const struct ui *ui, const struct option_line *line)
{
    const struct option_line *const first = &ui->options->words.line;
    return line_is_example(first) && line_get(line, "--dtype") &&
           strcmp(line_get(line, "--dtype"), line_get(first, "--dtype")) == 0;
}

bool ui_set_options(struct pane *pane, const struct option_line *line, const char *changed,
                    struct error *error)
{
    if (names_model_files(changed))
        model_cache_forget(&pane->ui->cache.models, line_get(line, changed));
    struct form form;
    if (!form_derive(&pane->form, line, changed, &form, error))
        return false;
    if (names_model_files(changed) && *form.options.model.weights.text &&
        has_type_of_example(pane->ui, line)) {
        struct option_line own = *line;
        line_set(&own, "--dtype", NULL);
        form_free(&form);
        if (!form_derive(&pane->form, &own, changed, &form, error))
            return false;
    }
    if (pane->view == &model_view && options_ask_for_choices(&form.options)) {
        form_free(&form);
        return choose_view_show(pane, line, error);
    }
    const enum pane_outcome outcome = pane_consider(pane, &form, changed);
    if (outcome == PANE_NEEDS_UPDATE) {
        pane_update(pane, &form);
        return true;
    }
    if (outcome == PANE_NEEDS_RESTART && restart(pane, &form, error))
        return true;
    form_free(&form);
    return outcome == PANE_NEEDS_SWEEP && ui_open_sweep(pane->ui, line, error);
}

static bool set_common_option(struct ui *ui, const char *name, const char *text,
                              struct error *error)
{
    const struct option_line line = form_line_with(&ui->common, name, text);
    struct form form;
    if (!form_derive(&ui->common, &line, name, &form, error))
        return false;
    const bool is_taken = ui->backend.prepare(ui->backend.context, &form.options, NULL, error);
    form_free(is_taken ? &ui->common : &form);
    if (is_taken)
        ui->common = form;
    return is_taken;
}

bool ui_set_option(struct pane *pane, const char *name, const char *text, struct error *error)
{
    if (option_is_common(name))
        return set_common_option(pane->ui, name, text, error);
    /* The same value changes nothing, unless it is a file, which may have changed since. */
    const char *const old = line_get(&pane->form.options.words.line, name);
    if (old && text && strcmp(old, text) == 0 &&
        !(names_model_files(name) && access(text, F_OK) == 0))
        return true;
    const struct option_line line = form_line_with(&pane->form, name, text);
    return ui_set_options(pane, &line, name, error);
}

bool ui_toggle_option(struct pane *pane, const char *name)
{
    struct error error;
    const bool is_set = ui_set_option(pane, name, pane_option(pane, name) ? NULL : "", &error);
    if (!is_set)
        ui_refuse(pane->ui, &error);
    return is_set;
}

bool ui_rerun(struct pane *pane, struct error *error)
{
    const struct model_words *const words = &pane->form.options.model_words;
    model_cache_forget(&pane->ui->cache.models, words->model);
    model_cache_forget(&pane->ui->cache.models, words->adapter);
    return ui_set_options(pane, &pane->form.line, NULL, error);
}
