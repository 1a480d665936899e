#include "features/tune/report.h"

#include "report/print.h"

static void print_observation(FILE *stream, const struct tuner *tuner)
{
    const struct observation *const seen = &tuner->observation;
    fprintf(stream, "\n%s\n  Now %s", case_title(tuner->spec.workload, &tuner->spec.problem).text,
            units_duration(seen->median_ns).text);
    if (seen->roof.bound != BOUND_UNKNOWN)
        fprintf(stream, ", at %.0f%% of the %s limit", 100 * seen->roof.share,
                roof_limit_name(&seen->roof));
    fprintf(stream, "%s.\n", tuner->tuning.is_kept ? ", on settings kept before" : "");
    if (seen->most_gain > 0)
        fprintf(stream, "  No change can gain more than an estimated %.0f%%.\n",
                100 * seen->most_gain);
    for (size_t i = 0; i < OPPORTUNITY_COUNT; i++) {
        const struct opportunity *const opportunity = &seen->opportunities[i];
        if (opportunity->severity > 0)
            print_formatted(stream, "Opportunity (%s): %s", opportunity_severity_name(opportunity),
                            opportunity->text);
    }
}

static void print_step(FILE *stream, struct tune_report *report, const struct tuner_step *step)
{
    const bool is_new_knob = step->knob != report->knob;
    if (!step->reason)
        print_formatted(stream, "All changes to %s",
                        case_title(step->workload, &step->problem).text);
    else if (is_new_knob && report->passes == 1)
        print_formatted(stream, "%s, from %s: %s (risk %s)", step->knob, step->from, step->reason,
                        step->risk);
    else if (is_new_knob)
        print_formatted(stream, "%s, from %s", step->knob, step->from);
    report->knob = step->knob;
    fprintf(stream, "    %-7s", step->reason ? step->to : "");
    if (!isnan(step->gain.value))
        fprintf(stream, " %+6.1f%% (%+.1f to %+.1f)", 100 * step->gain.value, 100 * step->gain.low,
                100 * step->gain.high);
    fprintf(stream, "  %s: %s",
            step->status == STEP_KEPT ? "KEPT" : step_status_names[step->status], step->outcome);
    if (!isnan(step->stability))
        fprintf(stream, "; stability %.2f", step->stability);
    fputc('\n', stream);
}

void tune_print_progress(FILE *stream, struct tune_report *report, const struct tuner *tuner,
                         const struct tuner_step *steps, size_t count)
{
    for (size_t i = 0; i < count; i++)
        print_step(stream, report, &steps[i]);
    report->passes = tuner->search.passes;
    if (!isnan(tuner->observation.median_ns) && report->cases != tuner->case_index + 1) {
        print_observation(stream, tuner);
        report->cases = tuner->case_index + 1;
        report->knob = NULL;
    }
}

static void print_tuning(FILE *stream, const struct tuning *tuning)
{
    fprintf(stream, "\n/* %s", tuning_title(tuning).text);
    if (!isnan(tuning->gain))
        fprintf(stream, ": %+.1f%%", 100 * tuning->gain);
    fprintf(stream, " */\n(struct %s)%s\n", knobs_struct_name(tuning),
            knobs_initialiser(tuning).text);
}

void tune_print_summary(FILE *stream, const struct tuner *tuner, bool has_failed, bool is_saved)
{
    const size_t count = plan_count(tuner->plan);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct tuning *const tuning = tuner_kept(tuner, i);
        if (tuning)
            print_tuning(stream, tuning);
        kept += tuning != NULL;
    }
    if (kept == 0 && tuner->stage != TUNER_DONE)
        fputs("\nThe search did not finish, and had kept nothing.\n", stream);
    else if (kept == 0 && has_failed)
        fputs("\nNot every change could be tried, and the defaults stay.\n", stream);
    else if (kept == 0)
        fprintf(stream, "\nNo change proved a gain of %g%%, so the defaults stay.\n",
                100 * tuner->rules.min_gain);
    else if (is_saved)
        fprintf(stream, "\nLater runs of %s use these settings, unless you give --untuned.\n",
                kept == 1 ? "this case" : "these cases");
    if (tuner->has_skipped)
        fputs("Changes that an earlier run rejected were skipped: --fresh tries them again.\n",
              stream);
}

size_t tune_print_kept(FILE *stream, const struct tunings *tunings)
{
    size_t kept = 0;
    for (size_t i = 0; i < tunings->count; i++) {
        if (tunings->list[i].is_kept)
            print_tuning(stream, &tunings->list[i]);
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
}

struct records step_columns_of(const struct step_rows *rows)
{
    return (struct records){rows->count, fill_step, rows};
}
