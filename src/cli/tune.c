#include <unistd.h>

#include "cli/driver.h"
#include "features/run/preflight.h"
#include "features/tune/report.h"
#include "workloads/providers/plugin/plugin_watch.h"

struct tune_command {
    struct driver driver;
    struct tuner tuner;
    struct tune_report report;
    size_t shown_steps;
};

static void show_new_steps(void *context, const struct case_result *result)
{
    (void)result;
    struct tune_command *const command = context;
    struct driver *const driver = &command->driver;
    const struct tuner *const tuner = &command->tuner;
    const size_t first = command->shown_steps - tuner->dropped_steps;
    const struct step_rows rows = {engine_facts(driver->engine), tuner->log + first,
                                   tuner->log_count - first};
    driver_save(driver, step_columns_of(&rows));
    command->shown_steps += rows.count;
    if (driver->prints_table)
        tune_print_progress(&driver->printer, &command->report, tuner, rows.steps, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.steps[i].status != STEP_FAILED)
            continue;
        driver->status = STATUS_FAILED;
        const struct tuner_step *const step = &rows.steps[i];
        if (!driver->prints_table && step->reason)
            fprintf(stderr, "loraprof: %s %s: %s\n", step->knob, step->to, step->outcome);
        else if (!driver->prints_table)
            fprintf(stderr, "loraprof: %s\n", step->outcome);
    }
}

static void tune(struct tune_command *command)
{
    struct driver *const driver = &command->driver;
    struct tuner *const tuner = &command->tuner;
    struct tuning_store *const store = &driver->tuning_store;
    const struct options *const options = driver->options;
    struct case_source cases;
    struct error error;
    *tuner =
        (struct tuner){&options->plan, options_tuner_rules(options, engine_cpus(driver->engine)),
                       &store->tunings, tuning_store_put, .context = store};
    /* So that a save during the search does not mix two versions. */
    if (options->plan.selection.plugin_count > 0)
        tuner->plugin.source.copy = plugin_copy_in_memory(options->plan.selection.plugins[0]);
    if (!preflight_check_plugins(&options->plan, &error) || !tuner_start(tuner, &cases, &error)) {
        driver->status = report(STATUS_USAGE, &error);
    } else if (driver_begin(driver, &options->plan)) {
        driver_follow(driver, cases, show_new_steps, command);
        const struct step_rows example = {engine_facts(driver->engine),
                                          &(struct tuner_step){.workload = &layer_workload}, 1};
        struct exporter *const csv = driver->exporters[EXPORT_CSV];
        if (csv && !exporter_write_header(csv, step_columns_of(&example), &error))
            driver_fail(driver, &error);
        if (driver->prints_table)
            tune_print_settings(&driver->printer, tuner);
        tune_print_summary(&driver->printer, tuner, !store->file.has_failed_to_save);
        if (*tuner->error.message)
            driver_fail(driver, &tuner->error);
        if (store->file.has_failed_to_save)
            driver->status = STATUS_FAILED;
    }
    if (tuner->plugin.source.copy > 0)
        close(tuner->plugin.source.copy);
    tuner_free(tuner);
}

/* As text, standard output gets only C. */
static void show_kept(struct driver *driver)
{
    struct printer notes = printer_for_text(stderr);
    if (tune_print_kept(&driver->printer, &driver->tuning_store.tunings) == 0)
        print_conclusion(driver->printer.markdown ? &driver->printer : &notes,
                         "No settings are kept for this machine: `loraprof tune` looks for some.");
}

enum status command_tune(const struct options *options)
{
    struct tune_command command = {.shown_steps = 0};
    struct driver *const driver = &command.driver;
    struct error error;
    if (!driver_open(driver, options, 1))
        return driver_close(driver);
    if (options->show) {
        show_kept(driver);
    } else if (!options->clear) {
        tune(&command);
    } else if (tuning_store_clear(&driver->tuning_store, &error)) {
        print_conclusion(&driver->printer, "This machine's tuned settings are cleared.");
    } else {
        driver_fail(driver, &error);
    }
    return driver_close(driver);
}
