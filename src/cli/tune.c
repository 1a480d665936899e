#include "cli/driver.h"
#include "features/learned/learning_columns.h"
#include "report/print.h"

struct tuning_run {
    struct driver driver;
    struct tuner tuner;
    size_t shown_steps;
    size_t shown_case; /* whose heading was printed last, or SIZE_MAX */
    const char *shown_knob;
    size_t shown_passes; /* of the search, when the steps being shown were proposed */
};

static void print_observation(const struct tuner *tuner)
{
    const struct observation *const seen = &tuner->observation;
    printf("\n%s\n  Now %s", case_title(tuner->spec.workload, &tuner->spec.problem).text,
           units_duration(seen->median_ns).text);
    if (seen->roof.bound != BOUND_UNKNOWN)
        printf(", at %.0f%% of the %s limit", 100 * seen->roof.share, roof_limit_name(&seen->roof));
    printf("%s.\n", tuner->tuning.is_kept ? ", on settings kept before" : "");
    if (seen->most_gain > 0)
        printf("  No change can gain more than an estimated %.0f%%.\n", 100 * seen->most_gain);
    for (size_t i = 0; i < OPPORTUNITY_COUNT; i++) {
        const struct opportunity *const opportunity = &seen->opportunities[i];
        if (opportunity->severity > 0)
            print_formatted(stdout, "Opportunity (%s): %s", opportunity_severity_name(opportunity),
                            opportunity->text);
    }
}

static void print_step(struct tuning_run *run, const struct tuner_step *step)
{
    const bool is_new_knob = step->knob != run->shown_knob;
    if (!step->reason)
        print_formatted(stdout, "All changes to %s",
                        case_title(step->workload, &step->problem).text);
    else if (is_new_knob && run->shown_passes == 1)
        print_formatted(stdout, "%s, from %s: %s (risk %s)", step->knob, step->from, step->reason,
                        step->risk);
    else if (is_new_knob)
        print_formatted(stdout, "%s, from %s", step->knob, step->from);
    run->shown_knob = step->knob;
    printf("    %-7s", step->reason ? step->to : "");
    if (!isnan(step->gain.value))
        printf(" %+6.1f%% (%+.1f to %+.1f)", 100 * step->gain.value, 100 * step->gain.low,
               100 * step->gain.high);
    printf("  %s: %s", step->status == STEP_KEPT ? "KEPT" : step_status_names[step->status],
           step->outcome);
    if (!isnan(step->stability))
        printf("; stability %.2f", step->stability);
    putchar('\n');
}

static void show_news(void *context, const struct case_result *result)
{
    (void)result;
    struct tuning_run *const run = context;
    struct driver *const driver = &run->driver;
    const struct tuner *const tuner = &run->tuner;
    const size_t first = run->shown_steps - tuner->forgotten;
    const struct step_rows news = {engine_facts(driver->engine), tuner->log + first,
                                   tuner->log_count - first};
    driver_save(driver, step_columns_of(&news));
    run->shown_steps += news.count;
    for (size_t i = 0; i < news.count; i++) {
        if (news.steps[i].status == STEP_FAILED)
            driver->status = STATUS_FAILED;
        if (driver->prints_table)
            print_step(run, &news.steps[i]);
        else if (news.steps[i].status == STEP_FAILED)
            fprintf(stderr, "loraprof: %s\n", news.steps[i].outcome);
    }
    run->shown_passes = tuner->search.passes;
    if (driver->prints_table && !isnan(tuner->observation.median_ns) &&
        run->shown_case != tuner->case_index) {
        print_observation(tuner);
        run->shown_case = tuner->case_index;
        run->shown_knob = NULL;
    }
}

static void print_tuning(FILE *stream, const struct tuning *tuning)
{
    char settings[256];
    knobs_print_settings(tuning, settings, sizeof settings);
    fprintf(stream, "\n/* %s", tuning_title(tuning).text);
    if (!isnan(tuning->gain))
        fprintf(stream, ": %+.1f%%", 100 * tuning->gain);
    fprintf(stream, " */\n(struct %s)%s\n", knobs_struct_name(tuning), settings);
}

static void print_summary(const struct tuning_run *run)
{
    const struct tuner *const tuner = &run->tuner;
    FILE *const stream = driver_notes(&run->driver);
    const size_t count = plan_count(tuner->plan);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct tuning *const tuning = tuner_kept(tuner, i);
        if (tuning)
            print_tuning(stream, tuning);
        kept += tuning != NULL;
    }
    if (kept == 0 && tuner->stage != TUNER_DONE)
        fprintf(stream, "\nThe search did not finish, and had kept nothing.\n");
    else if (kept == 0 && run->driver.status == STATUS_FAILED)
        fprintf(stream, "\nNot every change could be tried, and the defaults stay.\n");
    else if (kept == 0)
        fprintf(stream, "\nNo change proved a gain of %g%%, so the defaults stay.\n",
                100 * tuner->rules.min_gain);
    else if (!run->driver.learned.has_lost_tunings)
        fprintf(stream, "\nLater runs of %s use these settings, unless --untuned.\n",
                kept == 1 ? "this case" : "these cases");
    if (tuner->has_skipped)
        fprintf(stream,
                "Changes that were rejected before were passed over: --fresh tries all again.\n");
}

static void show_stored(const struct tunings *tunings)
{
    size_t kept = 0;
    for (size_t i = 0; i < tunings->count; i++) {
        if (tunings->list[i].is_kept)
            print_tuning(stdout, &tunings->list[i]);
        kept += tunings->list[i].is_kept;
    }
    if (kept == 0)
        fputs("No settings are kept for this machine: `loraprof tune` looks for some.\n", stderr);
}

static void tune(struct tuning_run *run)
{
    struct driver *const driver = &run->driver;
    const struct options *const options = driver->options;
    struct case_source cases;
    struct error error;
    run->tuner =
        (struct tuner){&options->plan, options_tuner_rules(options, engine_cpus(driver->engine)),
                       &driver->learned.tunings, learned_store_tuning, .context = &driver->learned};
    if (!tuner_start(&run->tuner, &cases, &error)) {
        driver->status = report(STATUS_USAGE, &error);
    } else if (driver_begin(driver, step_columns_name, &options->plan)) {
        driver_follow(driver, cases, show_news, run);
        print_summary(run);
        if (*run->tuner.error.message)
            driver->status = report(STATUS_FAILED, &run->tuner.error);
        if (driver->learned.has_lost_tunings)
            driver->status = STATUS_FAILED;
    }
    tuner_free(&run->tuner);
}

enum status command_tune(const struct options *options)
{
    struct tuning_run run = {.shown_case = SIZE_MAX};
    struct driver *const driver = &run.driver;
    struct error error;
    if (!driver_open(driver, options, 1))
        return driver_close(driver);
    if (options->show)
        show_stored(&driver->learned.tunings);
    else if (!options->clear)
        tune(&run);
    else if (learned_clear_tunings(&driver->learned, &error))
        puts("This machine's tuned settings are cleared.");
    else
        driver->status = report(STATUS_FAILED, &error);
    return driver_close(driver);
}
