#include "cli/driver.h"

#include <poll.h>

#include "cli/case_report.h"
#include "cli/outputs.h"

enum { PROGRESS_POLL_MS = 500 };

static void warn(void *context, const struct error *warning)
{
    progress_clear(context);
    fprintf(stderr, "loraprof: warning: %s\n", warning->message);
}

bool driver_open(struct driver *driver, const struct options *options, size_t workers)
{
    *driver = (struct driver){.options = options, .prints_table = !outputs_take_standard(options)};
    struct engine_config config = options->engine;
    struct error error;
    config.workers = workers;
    config.tunings = &driver->learned.tunings;
    driver->engine = engine_open(&config, &error);
    if (!driver->engine) {
        driver->status = report(STATUS_USAGE, &error);
        return false;
    }
    driver->learned = (struct learned){warn, .context = &driver->progress};
    learned_open(&driver->learned, engine_topology(driver->engine));
    if (!options->plan.is_untuned)
        learned_read_tunings(&driver->learned);
    return true;
}

void driver_flush(struct driver *driver)
{
    if (report_output(STATUS_DONE) != STATUS_DONE) {
        driver->cannot_save = true;
        driver->status = STATUS_FAILED;
    }
}

static void warn_without_meter(const struct driver *driver)
{
    struct machine_readings readings;
    monitor_read(engine_monitor(driver->engine), &readings);
    if (isnan(readings.energy.value))
        fprintf(stderr, "loraprof: warning: energy is unknown: %s\n", readings.energy.source);
}

bool driver_begin(struct driver *driver, column_namer *columns, const struct plan *plan)
{
    const struct options *const options = driver->options;
    struct error error;
    if (columns &&
        !exporter_open_each(options->exports, columns, options->force, driver->exporters, &error)) {
        driver->status = report(STATUS_USAGE, &error);
        return false;
    }
    interrupts_defer(driver->exporters);
    const struct device_facts facts = outputs_announce(plan, engine_facts(driver->engine));
    if (options->energy)
        warn_without_meter(driver);
    if (driver->prints_table)
        case_report_print_machine(stdout, &facts);
    driver_flush(driver);
    driver->progress = progress_start();
    return !driver->cannot_save;
}

static void announce(struct driver *driver, const struct case_result *result, case_listener *listen,
                     void *context)
{
    if (!listen)
        return;
    progress_clear(&driver->progress);
    listen(context, result);
    driver_flush(driver);
}

void driver_await(int descriptor)
{
    poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, PROGRESS_POLL_MS);
}

void driver_follow(struct driver *driver, struct agenda agenda, case_listener *listen,
                   void *context)
{
    struct error error;
    struct sweep *const sweep = sweep_start(driver->engine, agenda, &error);
    if (!sweep) {
        driver->status = report(STATUS_FAILED, &error);
        return;
    }
    while (!driver_must_stop(driver)) {
        const struct case_result *const result = sweep_next(sweep);
        const struct sweep_progress state = sweep_progress(sweep);
        if (result) {
            announce(driver, result, listen, context);
        } else if (state.finished < state.total) {
            progress_show(&driver->progress, &state);
            driver_await(engine_descriptor(driver->engine));
        } else {
            break;
        }
    }
    for (const struct case_result *result;
         !driver->cannot_save && (result = sweep_next_interrupted(sweep));)
        announce(driver, result, listen, context);
    progress_clear(&driver->progress);
    if (interrupts_signal())
        fputs("loraprof: interrupted: what was finished is shown and saved\n", stderr);
    sweep_free(sweep);
}

static void save_to(struct driver *driver, struct records records, bool standard_output)
{
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++) {
        struct exporter *const exporter = driver->exporters[format];
        struct error error;
        if (exporter && exporter_is_standard(exporter) == standard_output &&
            !exporter_write(exporter, records, &error)) {
            driver->cannot_save = true;
            driver->status = report(STATUS_FAILED, &error);
        }
    }
}

/* Files come first, since a reader of standard output may stall. */
void driver_save(struct driver *driver, struct records records)
{
    save_to(driver, records, false);
    save_to(driver, records, true);
}

FILE *driver_notes(const struct driver *driver)
{
    return driver->prints_table ? stdout : stderr;
}

enum status driver_close(struct driver *driver)
{
    struct error error;
    learned_save_history(&driver->learned);
    if (!outputs_close(driver->exporters, &error) && !driver->cannot_save)
        driver->status = report(STATUS_FAILED, &error);

    /* Before closing the engine, which would wait for a call that may take minutes. */
    if (interrupts_signal())
        fflush(stdout);
    interrupts_deliver();
    if (driver->engine)
        engine_close(driver->engine);
    learned_free(&driver->learned);
    return driver->status;
}
