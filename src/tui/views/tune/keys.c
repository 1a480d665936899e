#include "tui/input.h"
#include "tui/views/tune/tune.h"

static bool is_stopped(const struct pane *pane)
{
    return !pane_has_work(pane);
}

static bool has_log(const struct pane *pane)
{
    return tune_of(pane)->tuner.log_count > 0;
}

static void begin_again(struct pane *pane, int key)
{
    (void)key;
    struct error error;
    if (ui_rerun(pane, &error))
        tune_of(pane)->is_on = true;
    else
        ui_refuse(pane->ui, &error);
}

static void begin(struct pane *pane, int key)
{
    if (tune_of(pane)->tuner.stage == TUNER_DONE)
        begin_again(pane, key);
    else
        tune_of(pane)->is_on = true;
}

static void halt(struct pane *pane, int key)
{
    (void)key;
    tune_drop_case(pane);
    tune_of(pane)->is_on = false;
}

static void veto(struct pane *pane, int key)
{
    (void)key;
    struct tune_state *const tune = tune_of(pane);
    const char *const knob = tune->tuner.trials[0].knob;
    if (!tuner_veto(&tune->tuner)) {
        ui_notify(pane->ui, "No change is under trial.");
        return;
    }
    tune_drop_case(pane);
    tune_follow_log(pane);
    ui_notify(pane->ui, "Vetoed the trial of %s.", knob);
}

static void undo(struct pane *pane, int key)
{
    (void)key;
    struct tune_state *const tune = tune_of(pane);
    if (!tuner_undo(&tune->tuner, tune->table.selected)) {
        ui_notify(pane->ui, "Select a kept change in the log first: n finds the next.");
        return;
    }
    if (tune->tuner.discards_result)
        tune_drop_case(pane);
    tune_follow_log(pane);
    ui_notify(pane->ui, "Undone, with any later change to that case.");
}

static void find_kept(struct pane *pane, int key)
{
    (void)key;
    struct tune_state *const tune = tune_of(pane);
    for (size_t i = 1; i <= tune->tuner.log_count; i++) {
        const size_t step = (tune->table.selected + i) % tune->tuner.log_count;
        if (tune->tuner.log[step].status == STEP_KEPT && !tune->tuner.log[step].is_undone) {
            tune->table.selected = step;
            tune->user_has_selected = true;
            return;
        }
    }
    ui_notify(pane->ui, "The log has no change that is kept.");
}

static void move(struct pane *pane, int key)
{
    struct tune_state *const tune = tune_of(pane);
    const struct table source = tune_log_source(pane);
    table_press(&tune->table, &source, key);
    tune->user_has_selected = key != INPUT_END;
}

void tune_click(struct pane *pane, struct hit hit)
{
    const struct table source = tune_log_source(pane);
    table_click(&tune_of(pane)->table, &source, hit);
    tune_of(pane)->user_has_selected = true;
}

static void toggle_watch(struct pane *pane, int key)
{
    (void)key;
    const struct options *const options = &pane->form.options;
    if (!ui_toggle_option(pane, "--watch"))
        return;
    if (!options->watch)
        ui_notify(pane->ui, "Kept settings will not be checked again.");
    else if (tune_of(pane)->tuner.stage == TUNER_DONE)
        ui_notify(pane->ui, "No settings are kept for these cases, so there are none to check.");
    else
        ui_notify(pane->ui, "Once tuned, kept settings are checked every %s.",
                  units_minutes((double)options->check_ns).text);
}

const struct action tune_actions[] = {
    {{'s'}, "s", "Start or resume tuning", {"s", "Start", 0}, begin, is_stopped},
    {{'s'},
     "s",
     "Stop tuning, and keep the changes confirmed so far",
     {"s", "Stop", 0},
     .run = halt},
    {{'v'},
     "v",
     "Veto (reject) the change that is being tried",
     {"v", "Veto", 1},
     veto,
     pane_has_work},
    {{'u'}, "u", "Undo the selected change", {"u", "Undo", 1}, undo, has_log},
    {{'n'}, "n", "Select the next kept change", {"n", "Next kept", 4}, find_kept, has_log},
    {{'w'},
     "w",
     "Watch: go on checking that kept gains are stable",
     {"w", "Watch", 1},
     .run = toggle_watch},
    {{INPUT_LIST_KEYS},
     "Up Down k j",
     "Select a step of the log; End follows the newest",
     {"Up/Down", "Log", 5},
     move,
     has_log},
    {{'r'}, "r", "Tune again from the first case", .run = begin_again},
    {.run = NULL},
};
