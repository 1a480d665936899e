#include "tui/views/tune/tune.h"

#include "features/tune/report.h"
#include "tui/input.h"
#include "tui/views/machine/machine.h"

enum {
    TWO_COLUMNS_WIDTH = 76,
    LEAST_SIDE_WIDTH = 34,
    TRIAL_HEIGHT = 13,
    LEAST_TRIAL_HEIGHT = 11,
    KNOBS_WIDTH = 160, /* from this size on, every value of every knob is on show */
    KNOBS_HEIGHT = 40,
    LEAST_LOG_HEIGHT = 5,
    CASE_HEIGHT = 10,
    LEAST_KEPT_HEIGHT = 10,
    LEAST_ROOFLINE_HEIGHT = 10,
};

/* Withdraws the running case, so that the tuner can give another in its place, or none. */
static void drop_case(struct pane *pane)
{
    ui_stop_cases(pane);
    case_queue_withdraw(&pane->queue);
    pane->snapshot.result.phase = PHASE_DONE;
}

static size_t count_cases(const void *context)
{
    const struct tune_state *const tune = tune_of(context);
    return tune->is_on ? tune->cases.count(tune->cases.context) : 0;
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    case_source_get(&tune_of(context)->cases, index, spec);
}

static void take_result(void *context, const struct case_result *result)
{
    struct pane *const pane = context;
    struct tune_state *const tune = tune_of(pane);
    const struct tuner *const tuner = &tune->tuner;
    if (tuner->stage == TUNER_OBSERVING && !tuner->discards_result && !result->variants[0].failed) {
        tune->observed = case_title(result->workload, &result->problem);
        tune->observation = observation_of(result, tuner->rules.cpus);
    }
    tune->cases.take(tune->cases.context, result);
    tune_follow_log(pane);
    if (*tuner->error.message)
        ui_warn(pane->ui, "Tuning has ended: %s", tuner->error.message);
}

static struct case_source cases_of(struct pane *pane)
{
    return (struct case_source){pane, count_cases, give_case, take_result};
}

static void follow_watch(struct pane *pane)
{
    struct tuner *const tuner = &tune_of(pane)->tuner;
    tuner_watch(tuner, options_tuner_rules(&pane->form.options, pane->ui->cpus).watch_ns);
    if (tuner->discards_result)
        drop_case(pane);
}

static bool start(struct pane *pane, struct error *error)
{
    struct tune_state *const tune = tune_of(pane);
    const struct options *const options = &pane->form.options;
    struct tuning_store *const store = &pane->ui->tuning_store;
    *tune =
        (struct tune_state){.tuner = {&options->plan, options_tuner_rules(options, pane->ui->cpus),
                                      &store->tunings, tuning_store_put, .context = store}};
    if (options->clear || options->show)
        return FAIL(error, "%s is for `loraprof tune`: turn it off with o",
                    options->clear ? "--clear" : "--show");
    return tuner_start(&tune->tuner, &tune->cases, error);
}

static void stop(struct pane *pane)
{
    tuner_free(&tune_of(pane)->tuner);
    table_free(&tune_of(pane)->table);
}

/* Settings are stored for one cache mode, so pass on the Model view's default of cold. */
static void keep_cache_mode(struct option_line *line, const struct options *inherited)
{
    const struct axis *const modes = &inherited->plan.axes[AXIS_CACHE];
    if (modes->count == 1 && modes->values[0] == CACHE_COLD)
        line_set(line, "--cache", "cold");
}

static void place_around_knobs(struct rect room, bool has_log, struct rect *places)
{
    struct rect side = rect_take_right(&room, room.width / 2);
    places[TUNE_KNOBS] = room;
    places[TUNE_TRIAL] = rect_take_top(&side, TRIAL_HEIGHT);
    struct rect pair = rect_take_top(&side, CASE_HEIGHT);
    places[TUNE_KEPT] = rect_take_right(&pair, pair.width / 2);
    places[TUNE_CASE] = pair;
    const bool has_both = side.height >= 2 * LEAST_ROOFLINE_HEIGHT;
    if (has_log)
        places[TUNE_LOG] = rect_take_bottom(&side, has_both ? side.height / 2 : side.height);
    places[TUNE_ROOFLINE] = side;
}

void tune_lay_out(struct rect room, struct tune_layout request, struct rect *places)
{
    places[TUNE_ANSWER] = notes_take_top(&room, request.answer_rows, LEAST_LOG_HEIGHT);
    if (room.width >= KNOBS_WIDTH && room.height >= KNOBS_HEIGHT) {
        place_around_knobs(room, request.has_log, places);
        return;
    }
    struct rect side = rect_take_right(
        &room, room.width < TWO_COLUMNS_WIDTH ? 0 : int_max(LEAST_SIDE_WIDTH, room.width * 2 / 5));
    const int trial_height =
        int_min(TRIAL_HEIGHT, int_max(room.height * 5 / 8,
                                      int_min(LEAST_TRIAL_HEIGHT, room.height - LEAST_LOG_HEIGHT)));
    if (room.height - trial_height >= LEAST_LOG_HEIGHT)
        places[TUNE_LOG] = rect_take_bottom(&room, room.height - trial_height);
    places[TUNE_TRIAL] = room;

    if (side.height >= 2 * LEAST_LOG_HEIGHT)
        places[TUNE_CASE] = rect_take_top(&side, int_min(CASE_HEIGHT, (side.height - 1) / 2));
    if (side.height >= LEAST_KEPT_HEIGHT + LEAST_ROOFLINE_HEIGHT)
        places[TUNE_ROOFLINE] = rect_take_top(&side, side.height / 2);
    places[TUNE_KEPT] = side;
}

static void print_report(const struct pane *pane, struct printer *printer)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    if (tuner->log_count == 0 && tuner->stage != TUNER_DONE)
        return;
    tune_print_progress(printer, &(struct tune_report){.cases = 0}, tuner, tuner->log,
                        tuner->log_count);
    tune_print_settings(printer, tuner);
    tune_print_summary(printer, tuner, !pane->ui->tuning_store.file.has_failed_to_save);
}

static bool write_log(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    const struct step_rows rows = {&pane->facts, tuner->log, tuner->log_count};
    return exporter_write(exporter, step_columns_of(&rows), error);
}

static const struct panel panels[TUNE_PANEL_COUNT + 1] = {
    [TUNE_TRIAL] = {.draw = tune_draw_trial},
    [TUNE_LOG] = {.draw = tune_draw_log},
    [TUNE_CASE] = {tune_draw_case, .is_text = true},
    [TUNE_ROOFLINE] = {.draw = machine_draw_roofline},
    [TUNE_KEPT] = {tune_draw_kept, .is_text = true},
    [TUNE_KNOBS] = {.draw = tune_draw_knobs},
    [TUNE_ANSWER] = {.is_text = true, .gather = tune_gather_answer},
};

static const struct field gain_field = {"gain", "minimum gain", .option = "--min-gain"};
static const struct field fresh_field = {"fresh", "fresh", .option = "--fresh"};

static const struct field *const fields[] = {
    &workload_field, &dim_field,     &rank_field, &batch_field, &dtype_field,
    &cache_field,    &threads_field, &gain_field, &fresh_field, NULL,
};

static bool is_stopped(const struct pane *pane)
{
    return !pane_has_work(pane);
}

static bool has_log(const struct pane *pane)
{
    return tune_of(pane)->tuner.log_count > 0;
}

static void lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    struct notes answer;
    tune_gather_answer(pane, &answer);
    tune_lay_out(room, (struct tune_layout){notes_height(&answer, room.width), has_log(pane)},
                 places);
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

/* Beginning again also loads a plugin as it is now. */
static void begin(struct pane *pane, int key)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    if (tuner->stage == TUNER_DONE || (tuner->plugin.source.path && tuner->taken == 0))
        begin_again(pane, key);
    else
        tune_of(pane)->is_on = true;
}

static void halt(struct pane *pane, int key)
{
    (void)key;
    drop_case(pane);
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
    drop_case(pane);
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
        drop_case(pane);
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
            tune->table.user_has_selected = true;
            return;
        }
    }
    ui_notify(pane->ui, "The log has no change that is kept.");
}

static void move(struct pane *pane, int key)
{
    struct tune_state *const tune = tune_of(pane);
    table_press(&tune->table, key);
    tune->table.user_has_selected = key != INPUT_END;
}

static void click(struct pane *pane, struct hit hit)
{
    table_click(&tune_of(pane)->table, hit);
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

static const struct action actions[] = {
    {"s", "Start or resume tuning", "Start", 0, begin, .applies = is_stopped},
    {"s", "Stop tuning, and keep the changes confirmed so far", "Stop", 0, .run = halt},
    {"v", "Veto (reject) the change that is being tried", "Veto", 1, veto,
     .applies = pane_has_work},
    {"u", "Undo the selected change", "Undo", 1, undo, .applies = has_log},
    {"n", "Select the next kept change", "Next kept", 4, find_kept, .applies = has_log},
    {"w", "Watch: go on checking that kept gains are stable", "Watch", 1, .run = toggle_watch},
    {"Up Down k j", "Select a step of the log; End follows the newest", "Log", 5, move,
     .applies = has_log, .keys = INPUT_LIST_KEYS, .footer_key = "Up/Down"},
    {"r", "Tune again from the first case", .run = begin_again},
    {.run = NULL},
};

static const struct term glossary[] = {
    {"knob",
     "A setting of loraprof's kernels, such as prefetch, or of your plugin. z shows their values"},
    {"trial", "One knob's values, timed against the settings in use"},
    {"gain", "How much faster a change is: its speedup, minus 1. The field sets the minimum"},
    {"minimum", "What a gain's whole 95% interval must clear, in two trials, to be kept"},
    {"● ━ │", "A gain, its interval, and the minimum. ‹ is a loss beyond the scale"},
    {"%" UNSURE_MARK, "After a figure: " UNSURE_MEANING},
    {"kept", "Stored for this case on this machine, and used by later runs. A plugin's is not"},
    {"together", "Several small gains, tried at once"},
    {"risk", "Whether the change can alter the results' rounding"},
    {"roofline", "The most that this machine can do: the slope is its memory's speed, and the flat "
                 "part its arithmetic"},
    {"limit", "The part of the roofline that holds the case back: compute, a cache or RAM"},
    {"FLOP/B", "A call's arithmetic for each byte that it reads. GFLOP/s is its rate"},
    {"opportunity", "Where the case falls short of the machine: by a low, medium or high amount"},
    {"at most", "An estimate: the largest gain that the roofline allows"},
    {"CV", "The standard deviation over the mean"},
    {"stability", "1 - the CV of the kept settings' speedups. Under 0.8 they are dropped"},
    {"fresh", "Try again what was rejected or vetoed before. Kept settings stay"},
    {0},
};

const struct view tune_view = {
    .key = '4',
    .name = "Tune",
    .panels = panels,
    .lay_out = lay_out,
    .command = "tune",
    .options = FOR_TUNE,
    .adjust_inherited = keep_cache_mode,
    .state_bytes = sizeof(struct tune_state),
    .start = start,
    .stop = stop,
    .update = follow_watch,
    .cases = cases_of,
    .has_own_watch = true,
    .fields = fields,
    .first_focus = &batch_field,
    .actions = actions,
    .click = click,
    .own_export = {"log", "every step so far, as from `tune`", write_log},
    .report = print_report,
    .glossary = glossary,
};
