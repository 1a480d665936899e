/* `loraprof load`. features/load/load.h gives the path from option to output. */
#include "features/load/load.h"

#include <string.h>

#include "cli/driver.h"
#include "features/load/columns.h"
#include "features/load/decoder_memory.h"
#include "features/load/remarks.h"
#include "features/load/report.h"

struct loads {
    struct driver driver;
    struct load_plan plan;
    struct load_result result;
    struct load_result first_try; /* while a longer load is tried */
    struct error said_waiting;
};

enum { REASON_START = 40 };

static void show_progress(struct loads *loads, size_t index)
{
    const struct load_result *const result = &loads->result;
    const size_t count = load_plan_count(&loads->plan);
    const double fraction = result->phase == LOAD_SERVING ? result->fraction : 0;
    const struct case_progress state = {index, count, ((double)index + fraction) / (double)count,
                                        index + 1 == count ? result->left_ns : (double)NAN, NULL};
    progress_show(&loads->driver.progress, &state);
}

/*
 * What the progress bar does not explain. A reason's end may hold a time, so its start is compared.
 */
static void announce_phase(struct loads *loads, enum load_phase before)
{
    const struct load_result *const result = &loads->result;
    if (result->phase == LOAD_SERVING)
        loads->said_waiting = (struct error){""};
    if (result->phase == LOAD_WAITING &&
        strncmp(result->waits_for.message, loads->said_waiting.message, REASON_START) != 0) {
        loads->said_waiting = result->waits_for;
        progress_clear(&loads->driver.progress);
        fprintf(stderr, "loraprof: waiting for the server: %s\n", result->waits_for.message);
    } else if (result->phase == LOAD_COMPARING && before != LOAD_COMPARING) {
        progress_clear(&loads->driver.progress);
        fputs("loraprof: the server is done; timing loraprof's own decoder to compare\n", stderr);
    }
}

/* After a signal it keeps the newest figures, and does not wait for the load to notice. */
static void await_result(struct loads *loads, struct load *load, size_t index)
{
    struct driver *const driver = &loads->driver;
    while (loads->result.phase != LOAD_ENDED && !interrupts_signal()) {
        show_progress(loads, index);
        driver_await(load_descriptor(load));
        const enum load_phase phase = loads->result.phase;
        load_read(load, &loads->result);
        announce_phase(loads, phase);
    }
    if (loads->result.phase == LOAD_ENDED)
        load_close(load);
    else
        load_result_end(&loads->result, LOAD_INTERRUPTED);
    progress_clear(&driver->progress);
}

static void set_status(struct driver *driver, const struct load_result *result)
{
    const struct convoy_verdict convoy = load_check_convoy(result);
    for (enum convoy_limit limit = 0; limit < CONVOY_LIMITS; limit++)
        driver_judge(driver, convoy.checks[limit].grade, load_remark_on_convoy(result, limit).text);
    for (size_t row = 0; row < result->spec.side_count; row++) {
        struct check checks[MAX_CHECKS];
        driver_judge_checks(driver, checks,
                            load_check_budgets(&driver->options->budgets, result, row, checks));
    }
}

/* For a run that prints only its rows. */
static void warn_of_doubts(struct driver *driver, const struct load_result *result)
{
    if (result->server.text_check == TEXT_SAME)
        driver_warn(driver, "%s", load_remark_on_sides(result).text);
    if (load_result_failures(result) > 0)
        driver_warn(driver, "%s", load_remark_on_failures(result).text);
}

static void save_and_print(struct driver *driver, const struct load_result *result)
{
    const struct budgets *const budgets = &driver->options->budgets;
    if ((result->stop == LOAD_INTERRUPTED || result->has_restarted) &&
        !load_result_has_tokens(result))
        return;
    driver_save(driver, load_columns_of(
                            &(struct load_rows){engine_facts(driver->engine), result, budgets}));
    if (driver->prints_table && (result->stop != LOAD_ERROR || load_result_has_tokens(result)))
        load_report_print(&driver->printer, result);
    else if (result->stop != LOAD_ERROR)
        warn_of_doubts(driver, result);
    driver_flush(driver);
    if (result->stop == LOAD_ERROR)
        driver_fail(driver, &result->error);
    load_report_print_checks(&driver->printer, result, budgets);
    set_status(driver, result);
    driver_flush(driver);
}

static void run_spec(struct loads *loads, const struct load_spec *spec, size_t index)
{
    const struct engine_config *const config = &loads->driver.options->engine;
    struct engine *const engine = loads->driver.engine;
    const struct load_host host = {engine_topology(engine), engine_suspensions(engine),
                                   config->sysroot, config->sensor};
    struct load *const load = load_start(spec, host, &loads->result);
    if (load)
        await_result(loads, load, index);
}

static void run_load(struct loads *loads, size_t index)
{
    struct driver *const driver = &loads->driver;
    struct load_spec spec;
    load_plan_spec(&loads->plan, index, &spec);
    run_spec(loads, &spec, index);
    if (load_plan_retry(&loads->plan, index, &driver->options->budgets, &loads->result, &spec)) {
        fprintf(stderr,
                "loraprof: the overhead is too near its budget to tell: serving %zu requests\n",
                spec.traffic.requests.count);
        loads->first_try = loads->result;
        run_spec(loads, &spec, index);
        if (loads->result.stop != LOAD_DONE)
            loads->result = loads->first_try;
    }
    save_and_print(driver, &loads->result);
    while (load_result_is_watched_on(&loads->result) && !driver_must_stop(driver)) {
        run_spec(loads, &spec, index);
        save_and_print(driver, &loads->result);
    }
}

static void warn_of_unmeasurable(const struct driver *driver, const struct load_spec *spec)
{
    struct check checks[MAX_CHECKS];
    driver_warn_unmeasurable(checks,
                             load_unmeasurable_budgets(&driver->options->budgets, spec, checks));
    if (load_has_convoy(spec) && spec->traffic.requests.count < P99_SAMPLES)
        fputs("loraprof: warning: this run cannot pass the convoy test: its p99 needs --requests "
              "100\n",
              stderr);
}

static void print_caveats(struct driver *driver, const struct load_spec *spec)
{
    const struct adapter *const adapter = &driver->options->adapter;
    const struct remark dora = load_remark_on_dora(adapter);
    print_note(&driver->printer, load_caveat(spec));
    if (load_has_server(spec))
        return;
    print_warning(&driver->printer, "Not timed", adapter->not_timed);
    if (driver->printer.markdown)
        print_note(&driver->printer, dora.text);
    if (adapter->not_timed[0])
        fprintf(stderr, "loraprof: not timed: %s\n", adapter->not_timed);
    if (dora.text[0])
        fprintf(stderr, "loraprof: %s\n", dora.text);
}

static void measure(struct loads *loads)
{
    struct driver *const driver = &loads->driver;
    struct error error;
    struct load_spec first;
    load_plan_spec(&loads->plan, 0, &first);
    if (!load_has_server(&first) &&
        !decoder_memory_check_any(&loads->plan, driver->options->engine.sysroot, &error)) {
        driver->status = report(STATUS_USAGE, &error);
        return;
    }
    if (!driver_begin(driver, &(struct plan){0}))
        return;
    warn_of_unmeasurable(driver, &first);
    for (size_t i = 0; i < load_plan_count(&loads->plan) && !driver_must_stop(driver); i++) {
        run_load(loads, i);
        /* A server that has failed before any token would only fail again. */
        if (load_has_server(&first) && loads->result.stop == LOAD_ERROR &&
            !load_result_has_tokens(&loads->result))
            return;
    }
    if (driver->has_results) {
        print_gap(&driver->printer);
        print_caveats(driver, &first);
    }
}

enum status command_load(const struct options *options)
{
    struct loads loads = {.plan = options_load_plan(options)};
    if (driver_open(&loads.driver, options, 1))
        measure(&loads);
    return driver_close(&loads.driver);
}
