#include "cli/driver.h"

#include <poll.h>
#include <stdarg.h>
#include <string.h>

#include "cli/outputs.h"
#include "engine/case_runner.h"
#include "report/wording.h"

enum { PROGRESS_POLL_MS = 500 };

void driver_warn(struct driver *driver, const char *format, ...)
{
    struct remark warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.text, sizeof warning.text, format, arguments);
    va_end(arguments);
    progress_clear(&driver->progress);
    fprintf(stderr, "loraprof: warning: %s\n", warning.text);
    print_warning(&driver->printer, "Warning", warning.text);
}

static void warn(void *context, const struct error *warning)
{
    driver_warn(context, "%s", warning->message);
}

void driver_fail(struct driver *driver, const struct error *error)
{
    driver->status = report(STATUS_FAILED, error);
    print_warning(&driver->printer, "Error", error->message);
}

bool driver_open(struct driver *driver, const struct options *options, size_t workers)
{
    *driver = (struct driver){.options = options, .prints_table = !outputs_take_standard(options)};
    struct engine_config config = options->engine;
    struct error error;
    config.workers = workers;
    config.tunings = &driver->tuning_store.tunings;
    if (outputs_open_printer(options, &driver->printer, &error))
        driver->engine = engine_open(&config, &error);
    if (!driver->engine) {
        driver->status = report(STATUS_USAGE, &error);
        return false;
    }
    print_warning(&driver->printer, "Warning", options->warning ? options->warning : "");
    driver->machine = *engine_facts(driver->engine);
    driver->warnings = (struct listener){warn, driver};
    driver->tuning_store = tuning_store_for(engine_topology(driver->engine), driver->warnings);
    if (!options->plan.is_untuned)
        tuning_store_read(&driver->tuning_store);
    return true;
}

void driver_flush(struct driver *driver)
{
    if (report_output(STATUS_DONE) != STATUS_DONE) {
        driver->cannot_save = true;
        driver->status = STATUS_FAILED;
    }
}

void driver_warn_unmeasurable(const struct check *checks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (checks[i].is_known_unmeasurable)
            fprintf(stderr, "loraprof: warning: this run cannot pass its budget %s\n",
                    check_describe(&checks[i]).text);
}

static void warn_without_meter(struct driver *driver)
{
    const struct budgets *const budgets = &driver->options->budgets;
    struct machine_readings readings;
    monitor_read(engine_monitor(driver->engine), &readings);
    const bool has_meter = !isnan(readings.energy.value);
    if (!has_meter)
        driver_warn(driver, "energy is unknown: %s", readings.energy.source);
    for (size_t i = 0; i < budgets->count; i++) {
        const struct budget budget = budgets->list[i];
        const bool is_battery = budget.metric == METRIC_BATTERY;
        const struct check check =
            budget_check_unmeasurable(budget, is_battery ? NO_BATTERY_READ : NO_ENERGY_READ);
        if (is_battery ? isnan(readings.battery.power.value)
                       : metric_kinds[budget.metric].needs_energy && !has_meter)
            driver_warn_unmeasurable(&check, 1);
    }
}

bool driver_begin(struct driver *driver, const struct plan *plan)
{
    const struct options *const options = driver->options;
    struct error error;
    if (!exporter_open_each(options->exports, options->force, driver->exporters, &error)) {
        driver->status = report(STATUS_USAGE, &error);
        return false;
    }
    interrupts_defer(driver->exporters);
    driver->machine = outputs_announce(plan, engine_facts(driver->engine));
    if (plan && options->energy)
        warn_without_meter(driver);
    if (driver->prints_table)
        print_machine(&driver->printer, &driver->machine);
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

void driver_follow(struct driver *driver, struct case_source cases, case_listener *listen,
                   void *context)
{
    struct error error;
    struct case_queue queue = {.cases = cases};
    struct case_runner *const runner = case_runner_open(driver->engine, &error);
    if (!runner) {
        driver_fail(driver, &error);
        return;
    }
    const struct case_result *result;
    while (!driver_must_stop(driver) && case_queue_has_work(&queue)) {
        case_runner_feed(runner, &queue);
        result = case_runner_await(runner, PROGRESS_POLL_MS);
        struct case_progress state = case_queue_progress(&queue);
        state.current = case_runner_current(runner);
        if (result)
            announce(driver, result, listen, context);
        else
            progress_show(&driver->progress, &state);
    }
    while (!driver->cannot_save &&
           ((result = case_runner_await(runner, 0)) || (result = case_runner_interrupt(runner))))
        if (result->rounds > 0)
            announce(driver, result, listen, context);
    progress_clear(&driver->progress);
    case_runner_close(runner);
}

static void save_to(struct driver *driver, struct records records, bool standard_output)
{
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++) {
        struct exporter *const exporter = driver->exporters[format];
        struct error error;
        if (!exporter || exporter->is_standard != standard_output)
            continue;
        if (exporter_write(exporter, records, &error)) {
            driver->has_saved |= !standard_output && records.count > 0;
        } else {
            driver->cannot_save = true;
            driver_fail(driver, &error);
        }
    }
}

/* Files come first, since a reader of standard output may stall. */
void driver_save(struct driver *driver, struct records records)
{
    driver->has_results |= records.count > 0;
    save_to(driver, records, false);
    save_to(driver, records, true);
}

void driver_judge(struct driver *driver, enum grade grade, const char *text)
{
    if (grade == GRADE_FAILED)
        driver->status = STATUS_FAILED;
    const size_t length = strlen(text);
    const bool has_stop = length > 0 && text[length - 1] == '.';
    if (driver->checks[grade].count++ == 0)
        error_format(&driver->checks[grade].first, "%.*s", (int)(length - has_stop), text);
}

void driver_judge_checks(struct driver *driver, const struct check *checks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct remark text = {"budget "};
        SAY(&text, "%s", check_describe(&checks[i]).text);
        driver_judge(driver, checks_grade(&checks[i], 1), text.text);
    }
}

/* A pasted report has no exit status, so it says as much in words. */
static void print_outcome(struct driver *driver)
{
    struct printer *const printer = &driver->printer;
    const size_t passed = driver->checks[GRADE_PASSED].count,
                 unjudged = driver->checks[GRADE_UNMEASURABLE].count,
                 failed = driver->checks[GRADE_FAILED].count, all = passed + unjudged + failed;
    if (!printer->markdown && (all < 2 || !driver->prints_table))
        return;
    if (failed > 0)
        print_conclusion(printer, "%zu of %zu check%s FAILED%s: %s.", failed, all, plural(all),
                         failed > 1 ? ". The first" : "",
                         driver->checks[GRADE_FAILED].first.message);
    else if (unjudged > 0)
        print_conclusion(printer, "%zu of %zu check%s could not be judged.", unjudged, all,
                         plural(all));
    else if (passed > 0)
        print_conclusion(printer, "%zu of %zu check%s passed.", passed, all, plural(all));
    if (printer->markdown && interrupts_signal())
        print_conclusion(printer, "Interrupted: %s.",
                         driver->has_results ? "these are the results so far"
                                             : "no result was ready");
}

static void conclude(struct driver *driver)
{
    const size_t count = driver->checks[GRADE_UNMEASURABLE].count;
    if (interrupts_signal() && !driver->has_results) {
        fputs("loraprof: interrupted before any result was ready\n", stderr);
    } else if (interrupts_signal()) {
        fprintf(stderr, "loraprof: interrupted: the results so far are shown%s\n",
                driver->has_saved && !driver->cannot_save ? " and saved" : "");
    } else if (driver->status == STATUS_DONE && count > 0) {
        fprintf(stderr, "loraprof: %zu check%s could not be judged%s: %s\n", count, plural(count),
                count > 1 ? ". The first" : "", driver->checks[GRADE_UNMEASURABLE].first.message);
        driver->status = STATUS_UNJUDGED;
    }
}

enum status driver_close(struct driver *driver)
{
    struct error error;
    if (!outputs_close(driver->exporters, &error) && !driver->cannot_save)
        driver_fail(driver, &error);
    print_outcome(driver);
    driver->status =
        outputs_close_printer(driver->options, &driver->printer, &driver->machine, driver->status);

    /* Die by a signal before closing the engine, which waits for a call that may take minutes. */
    if (interrupts_signal())
        fflush(stdout);
    else if (driver->checks[GRADE_UNMEASURABLE].count > 0)
        driver_flush(driver);
    conclude(driver);
    interrupts_deliver();
    if (driver->engine)
        engine_close(driver->engine);
    tunings_free(&driver->tuning_store.tunings);
    return driver->status;
}
