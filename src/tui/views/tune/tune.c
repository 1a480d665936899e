#include "tui/views/tune/tune.h"

#include "features/tune/report.h"
#include "tui/exports.h"
#include "tui/views/machine/machine.h"

enum {
    TWO_COLUMNS_WIDTH = 76,
    LEAST_SIDE_WIDTH = 34,
    TRIAL_HEIGHT = 16,
    LEAST_LOG_HEIGHT = 5,
    CASE_HEIGHT = 10,
    LEAST_KEPT_HEIGHT = 10,
    LEAST_ROOFLINE_HEIGHT = 10,
};

void tune_drop_case(struct pane *pane)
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
        tune_drop_case(pane);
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

void tune_lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    (void)pane;
    struct rect side = rect_take_right(
        &room, room.width < TWO_COLUMNS_WIDTH ? 0 : int_max(LEAST_SIDE_WIDTH, room.width * 2 / 5));
    const int trial_height = int_min(TRIAL_HEIGHT, room.height * 5 / 8);
    if (room.height - trial_height >= LEAST_LOG_HEIGHT)
        places[TUNE_LOG] = rect_take_bottom(&room, room.height - trial_height);
    places[TUNE_TRIAL] = room;

    if (side.height >= 2 * LEAST_LOG_HEIGHT)
        places[TUNE_CASE] = rect_take_top(&side, int_min(CASE_HEIGHT, side.height / 2));
    if (side.height >= LEAST_KEPT_HEIGHT + LEAST_ROOFLINE_HEIGHT)
        places[TUNE_ROOFLINE] = rect_take_top(&side, side.height / 2);
    places[TUNE_KEPT] = side;
}

static bool write_log(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct tuner *const tuner = &tune_of(pane)->tuner;
    const struct step_rows rows = {&pane->facts, tuner->log, tuner->log_count};
    return exporter_write(exporter, step_columns_of(&rows), error);
}

static const struct export_kind log_export = {"log", "every step so far, as from `tune`",
                                              write_log};

static const struct panel panels[TUNE_PANEL_COUNT + 1] = {
    [TUNE_TRIAL] = {.draw = tune_draw_trial},
    [TUNE_LOG] = {.draw = tune_draw_log},
    [TUNE_CASE] = {tune_draw_case, .is_text = true},
    [TUNE_ROOFLINE] = {.draw = machine_draw_roofline},
    [TUNE_KEPT] = {tune_draw_kept, .is_text = true},
};

static const struct field gain_field = {"gain", "minimum gain", .option = "--min-gain"};
static const struct field fresh_field = {"fresh", "fresh", .option = "--fresh"};

static const struct field *const fields[] = {
    &workload_field, &dim_field,     &rank_field, &batch_field, &dtype_field,
    &cache_field,    &threads_field, &gain_field, &fresh_field, NULL,
};

static const struct term glossary[] = {
    {"gain", "The speedup over the current settings, minus 1, measured in pairs"},
    {"minimum", "What a gain's whole interval must clear, in two trials, to be kept"},
    {"at most", "An estimate: the largest gain that the roofline allows"},
    {"stability", "1 - the CV of the kept settings' speedups. Under 0.8 they are rolled back"},
    {"fresh", "Start from the defaults, and try again what was rejected before"},
    {0},
};

const struct view tune_view = {
    .key = '4',
    .name = "Tune",
    .panels = panels,
    .lay_out = tune_lay_out,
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
    .actions = tune_actions,
    .click = tune_click,
    .exports =
        (const struct export_kind *const[]){&log_export, &buckets_export, &series_export, NULL},
    .glossary = glossary,
};
