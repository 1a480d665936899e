#include "serving/load.h"
#include "cli/driver.h"
#include "cli/load_report.h"
#include "formats/export/load_columns.h"
#include "serving/footprint.h"

struct loads {
    struct driver driver;
    struct load_plan plan;
    struct load_result result;
};

static void show_progress(struct loads *loads, size_t index)
{
    const struct load_result *const result = &loads->result;
    const size_t count = load_plan_count(&loads->plan);
    const double fraction = result->phase == LOAD_SERVING ? result->fraction : 0;
    const struct sweep_progress state = {index, count, ((double)index + fraction) / (double)count,
                                         index + 1 == count ? result->left_ns : (double)NAN, NULL};
    progress_show(&loads->driver.progress, &state);
}

/* After a signal it keeps the newest figures, and does not wait for the load to notice. */
static void follow(struct loads *loads, struct load *load, size_t index)
{
    struct driver *const driver = &loads->driver;
    while (loads->result.phase != LOAD_ENDED && !interrupts_signal()) {
        show_progress(loads, index);
        driver_await(load_descriptor(load));
        load_read(load, &loads->result);
    }
    if (loads->result.phase == LOAD_ENDED)
        load_close(load);
    else
        load_result_end(&loads->result, LOAD_INTERRUPTED);
    progress_clear(&driver->progress);
}

static void record(struct driver *driver, const struct load_result *result)
{
    const struct budgets *const budgets = &driver->options->budgets;
    if (result->stop == LOAD_INTERRUPTED && !load_result_has_tokens(result))
        return;
    driver_save(driver, load_columns_of(
                            &(struct load_rows){engine_facts(driver->engine), result, budgets}));
    if (result->stop == LOAD_ERROR)
        driver->status = report(STATUS_FAILED, &result->error);
    else if (driver->prints_table)
        load_report_print(stdout, result);
    load_report_print_checks(driver_notes(driver), result, budgets);
    if (load_grade(budgets, result) == GRADE_FAILED)
        driver->status = STATUS_FAILED;
    driver_flush(driver);
}

static void run_load(struct loads *loads, size_t index)
{
    const struct engine_config *const config = &loads->driver.options->engine;
    struct engine *const engine = loads->driver.engine;
    const struct load_host host = {engine_topology(engine), engine_suspensions(engine),
                                   config->sysroot, config->sensor};
    struct load_spec spec;
    struct error error;
    load_plan_spec(&loads->plan, index, &spec);
    load_result_init(&loads->result, &spec);
    struct load *const load = load_start(&spec, host, &error);
    if (load)
        follow(loads, load, index);
    else
        load_result_fail(&loads->result, &error);
    record(&loads->driver, &loads->result);
}

static void explain(const struct driver *driver)
{
    const struct adapter *const adapter = &driver->options->adapter;
    fputs("Weights are random, and all the arithmetic is done. TTFT is the time from a\n"
          "request's due time to its first token, and ITL the time between its tokens.\n",
          driver_notes(driver));
    if (adapter->not_timed[0])
        fprintf(stderr, "loraprof: not timed: %s\n", adapter->not_timed);
    if (adapter_totals(adapter).has_dora)
        fputs("loraprof: DoRA's magnitudes are left out: the adapter runs as plain LoRA\n", stderr);
}

static void measure(struct loads *loads)
{
    struct driver *const driver = &loads->driver;
    struct error error;
    if (!footprint_check_any(&loads->plan, driver->options->engine.sysroot, &error)) {
        driver->status = report(STATUS_USAGE, &error);
        return;
    }
    if (!driver_begin(driver, load_columns_name, &(struct plan){0}))
        return;
    explain(driver);
    for (size_t i = 0; i < load_plan_count(&loads->plan) && !driver_must_stop(driver); i++)
        run_load(loads, i);
}

enum status command_load(const struct options *options)
{
    struct loads loads = {.plan = options_load_plan(options)};
    if (driver_open(&loads.driver, options, 1))
        measure(&loads);
    return driver_close(&loads.driver);
}
