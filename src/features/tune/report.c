#include "features/tune/report.h"

#include <string.h>

enum { SETTING, FROM, TO, GAIN, INTERVAL, OUTCOME, COLUMN_COUNT };

static const struct table_column columns[COLUMN_COUNT] = {
    [SETTING] = {"setting", 15, .is_text = true},
    [FROM] = {"from", .width = 6},
    [TO] = {"to", .width = 6},
    [GAIN] = {"gain", .width = 7},
    [INTERVAL] = {"95% interval", .width = 15},
    [OUTCOME] = {"outcome", .is_text = true},
};

static void print_case(struct printer *printer, struct tune_report *report,
                       const struct workload *workload, const struct problem *problem)
{
    const struct case_title title = case_title(workload, problem);
    if (strcmp(title.text, report->title.text) != 0)
        print_title(printer, "%s", title.text);
    report->title = title;
}

static void print_observation(struct printer *printer, const struct tuner *tuner)
{
    const struct observation *const seen = &tuner->observation;
    struct remark start = {""};
    SAY(&start, "Before the search, a call took %s", units_duration(seen->median_ns).text);
    if (seen->roof.bound != BOUND_UNKNOWN)
        SAY(&start, ", at %.0f%% of the %s limit", 100 * seen->roof.share,
            roof_limit_name(&seen->roof));
    print_formatted(printer, "%s%s.", start.text,
                    tuner->search.first_gain > 0 ? ", on settings kept before" : "");
    if (seen->most_gain > 0)
        print_formatted(printer, "No change can gain more than an estimated %.0f%%.",
                        100 * seen->most_gain);
    for (size_t i = 0; i < OPPORTUNITY_COUNT; i++) {
        const struct opportunity *const opportunity = &seen->opportunities[i];
        if (opportunity->severity > 0)
            print_formatted(printer, "Opportunity (%s): %s", opportunity_severity_name(opportunity),
                            opportunity->text);
    }
}

/* A step of several settings has them as "name=value", which only the last column has room for. */
static void fill_row(const void *source, size_t index, struct table_cell *row)
{
    (void)index;
    const struct tuner_step *const step = source;
    row[SETTING] = cell_text(step->reason ? step->knob : "all changes");
    if (!isnan(step->gain.value)) {
        row[GAIN] = cell_format("%+.1f%%", 100 * step->gain.value);
        row[INTERVAL] = cell_interval(step->gain);
    }
    const char *const status = step->status == STEP_KEPT     ? "KEPT: "
                               : step->status == STEP_FAILED ? "failed: "
                               : step->reason                ? ""
                                                             : "rolled back: ";
    row[OUTCOME] = cell_format("%s%s", status, step->outcome);
    if (!isnan(step->stability))
        SAY(&row[OUTCOME], "; stability %.2f", step->stability);
    if (step->reason && tuner_step_lists_knobs(step)) {
        SAY(&row[OUTCOME], "; %s", step->to);
    } else if (step->reason) {
        row[FROM] = cell_text(step->from);
        row[TO] = cell_text(step->to);
    }
}

void tune_print_progress(struct printer *printer, struct tune_report *report,
                         const struct tuner *tuner, const struct tuner_step *steps, size_t count)
{
    for (const struct tuner_step *step = steps; step < steps + count; step++) {
        print_case(printer, report, step->workload, &step->problem);
        print_rows(printer, &(struct table){columns, COLUMN_COUNT, 1, .fill_row = fill_row,
                                            .context = step});
    }
    if (!isnan(tuner->observation.median_ns) && report->cases != tuner->case_index + 1) {
        print_case(printer, report, tuner->spec.workload, &tuner->spec.problem);
        print_observation(printer, tuner);
        report->cases = tuner->case_index + 1;
    }
}

void tune_print_settings(struct printer *printer, const struct tuner *tuner)
{
    size_t shown = 0;
    for (const struct knob *knob = tuner->rules.knobs; knob->name && !knob->declared; knob++) {
        size_t step = 0;
        while (step < tuner->log_count && tuner->log[step].knob != knob->name)
            step++;
        if (step == tuner->log_count)
            continue;
        if (shown++ == 0)
            print_title(printer, "Why each setting was tried");
        print_formatted(printer, "%s: %s (risk %s).", knob->name, knob->reason, knob->risk);
    }
}

static void print_tuning(struct printer *printer, const struct tuning *tuning)
{
    struct {
        char text[2048];
    } code = {""};
    SAY(&code, "/* %s", tuning_title(tuning).text);
    if (!isnan(tuning->gain))
        SAY(&code, ": %+.1f%%", 100 * tuning->gain);
    SAY(&code, " */\n(struct %s)%s", knobs_struct_name(tuning), knobs_initialiser(tuning).text);
    print_code(printer, "c", code.text);
}

static void print_winners(struct printer *printer, const struct tuner *tuner,
                          const struct tuning *tuning)
{
    struct remark gain = {""};
    if (!isnan(tuning->gain))
        SAY(&gain, " (%+.1f%%)", 100 * tuning->gain);
    print_formatted(printer, "%s: %s%s", tuning_title(tuning).text,
                    knobs_assignments(tuner->rules.knobs, &tuning->settings).text, gain.text);
}

struct remark tune_say_how_to_keep(const struct tuner *tuner)
{
    struct remark remark = {""};
    SAY(&remark,
        "Nothing is stored for a plugin: put each winner first among its knob's values in %s.",
        plugin_is_python(tuner->plugin.source.path) ? tuner_plugin_name(tuner).text : "its source");
    return remark;
}

struct gains {
    size_t cases;
    double least, most; /* or NaN */
};

static struct remark say_gains(struct gains gains, size_t cases, bool is_saved)
{
    struct remark answer = {"Tuned settings make "};
    if (cases == 1)
        SAY(&answer, "this case faster");
    else
        SAY(&answer, "%zu of %zu cases faster", gains.cases, cases);
    if (!isnan(gains.least))
        SAY(&answer, ", by %.1f%%", 100 * gains.least);
    if (gains.most > gains.least)
        SAY(&answer, " to %.1f%%", 100 * gains.most);
    SAY(&answer, ".");
    if (is_saved)
        SAY(&answer, " Later runs of %s use these settings, unless you give --untuned.",
            gains.cases == 1 ? "this case" : "these cases");
    return answer;
}

void tune_print_summary(struct printer *printer, const struct tuner *tuner, bool is_saved)
{
    const size_t count = plan_count(tuner->plan);
    const bool is_plugin = tuner->plugin.source.path;
    struct gains gains = {0, NAN, NAN};
    for (size_t i = 0; i < count; i++) {
        const struct tuning *const tuning = tuner_kept(tuner, i);
        if (!tuning)
            continue;
        if (gains.cases == 0)
            print_title(printer, is_plugin ? "The winners" : "The settings that are kept");
        if (is_plugin)
            print_winners(printer, tuner, tuning);
        else
            print_tuning(printer, tuning);
        gains = (struct gains){gains.cases + 1, fmin(gains.least, tuning->gain),
                               fmax(gains.most, tuning->gain)};
    }
    bool has_failed = false;
    for (size_t i = 0; i < tuner->log_count; i++)
        has_failed |= tuner->log[i].status == STEP_FAILED;

    if (gains.cases > 0 && is_plugin)
        print_conclusion(printer, "%s %s", say_gains(gains, count, false).text,
                         tune_say_how_to_keep(tuner).text);
    else if (gains.cases > 0)
        print_conclusion(printer, "%s", say_gains(gains, count, is_saved).text);
    else if (tuner->stage != TUNER_DONE || *tuner->error.message)
        print_conclusion(printer, "The search did not finish, and had kept nothing.");
    else if (has_failed)
        print_conclusion(printer, "Not every change could be tried, and the defaults stay.");
    else
        print_conclusion(printer, "No change proved a gain of %g%%, so the defaults stay.",
                         100 * tuner->rules.min_gain);
    if (tuner->has_skipped && !is_plugin)
        print_note(printer,
                   "Changes that an earlier run rejected were skipped: --fresh tries them again.");
}

size_t tune_print_kept(struct printer *printer, const struct tunings *tunings)
{
    size_t kept = 0;
    for (size_t i = 0; i < tunings->count; i++) {
        if (tunings->list[i].is_kept)
            print_tuning(printer, &tunings->list[i]);
        kept += tunings->list[i].is_kept;
    }
    return kept;
}

static void fill_step(const void *source, size_t row, struct record *record)
{
    const struct step_rows *const rows = source;
    const struct tuner_step *const step = &rows->steps[row];
    columns_add_shape(record, step->workload, &step->problem);
    record_text(record, "knob", step->knob);
    record_text(record, "from", step->from);
    record_text(record, "to", step->to);
    record_text(record, "reason", step->reason ? step->reason : "a check on the kept settings");
    record_real(record, "gain", step->gain.value);
    record_real(record, "gain_low", step->gain.low);
    record_real(record, "gain_high", step->gain.high);
    record_text(record, "status", step_status_names[step->status]);
    record_text(record, "outcome", step->outcome);
    record_real(record, "predicted_most_gain", step->most_gain);
    record_text(record, "risk", step->risk);
    record_real(record, "stability", step->stability);
    record_text(record, "dtype", dtype_name(step->problem.dtype));
    columns_add_setting(record, &step->problem, rows->facts);
    columns_add_adapter_dtype(record, step->workload, &step->problem);
}

struct records step_columns_of(const struct step_rows *rows)
{
    return (struct records){rows->count, fill_step, rows};
}
