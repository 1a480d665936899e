#include <unistd.h>

#include "base/sizes.h"
#include "cli/driver.h"
#include "features/run/export.h"
#include "features/run/preflight.h"
#include "features/run/report.h"
#include "features/run/summary.h"

enum { MAX_REFUSALS_SHOWN = 10 };

struct run {
    struct driver driver;
    struct plan plan;
    struct memory_room room; /* before any measuring */
    struct batching batching;
    struct run_summary summary;
    bool has_measured; /* whether any case ran in this pass over the plan */
};

/* Names the cases that will not fit, before any is measured. False if none fits. */
static bool check_memory(const struct run *run)
{
    const size_t count = plan_count(&run->plan);
    size_t refused = 0;
    struct error error;
    for (size_t i = 0; i < count; i++)
        if (!preflight_check_memory(run->driver.engine, &run->plan, i, run->room, &error) &&
            refused++ < MAX_REFUSALS_SHOWN)
            fprintf(stderr, "loraprof: %s\n", error.message);
    if (refused > MAX_REFUSALS_SHOWN)
        fprintf(stderr, "loraprof: %zu cases in all are too large\n", refused);
    return refused < count;
}

/* A failure goes to standard error, unless the terminal or check_memory() has already shown it. */
static void report_failures(struct run *run, const struct case_result *result)
{
    const bool whole_case = result->stop == STOP_ERROR;
    const bool is_shown =
        (run->driver.prints_table && isatty(STDOUT_FILENO)) ||
        (whole_case && !preflight_check_memory(run->driver.engine, &run->plan, result->index,
                                               run->room, &(struct error){""}));
    for (size_t i = 0; i < result->variant_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (!row->failed)
            continue;
        run->driver.status = STATUS_FAILED;
        if (!is_shown)
            fprintf(stderr, "loraprof: %s%s%s: %s\n",
                    case_title(result->workload, &result->problem).text, whole_case ? "" : ": ",
                    whole_case ? "" : row->variant.name, row->error.message);
        if (whole_case)
            break;
    }
}

static void check_budgets(struct driver *driver, const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count && result->stop != STOP_ERROR; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = budgets_check_row(&driver->options->budgets, result, row, checks);
        const enum grade grade = checks_grade(checks, count);
        driver_judge_checks(driver, checks, count);
        if (!driver->prints_table && grade > GRADE_PASSED)
            print_title(&driver->printer, "%s",
                        case_title(result->workload, &result->problem).text);
        if (driver->prints_table || grade > GRADE_PASSED)
            case_report_print_checks(&driver->printer, result, row, checks, count);
    }
}

static void advise_merging(struct driver *driver, const struct case_result *result)
{
    if (!result_in_role(result, &our_provider, RUNS_MERGE) || result->stop == STOP_ERROR)
        return;
    if (!driver->prints_table)
        print_title(&driver->printer, "%s", case_title(result->workload, &result->problem).text);
    case_report_print_decision(&driver->printer, result, driver->options->calls);
}

static void record(void *context, const struct case_result *result)
{
    struct run *const run = context;
    struct driver *const driver = &run->driver;
    const struct case_rows rows =
        case_rows_with_decision(engine_facts(driver->engine), result, &driver->options->budgets,
                                options_fusion_rules(driver->options));
    driver_save(driver, columns_of(&rows));
    run->has_measured |= result->rounds > 0;
    run_summary_add(&run->summary, result);
    report_failures(run, result);
    if (driver->prints_table)
        case_report_print(&driver->printer, result, driver->options->calls, &driver->options->model,
                          &driver->options->adapter);
    check_budgets(driver, result);
    advise_merging(driver, result);

    struct error error;
    if (!batching_add(&run->batching, result, &error)) {
        driver->cannot_save = true;
        driver_fail(driver, &error);
    }
}

static void advise_batch(struct run *run)
{
    struct driver *const driver = &run->driver;
    struct batch_advice advice;
    while (!driver->cannot_save && batching_next(&run->batching, &advice))
        case_report_print_batches(&driver->printer, &advice);
    if (run->batching.count > 0 && run->plan.axes[AXIS_BATCH].count == 1 && driver->prints_table &&
        !driver->options->watch && !driver_must_stop(driver) && !driver->printer.markdown) {
        print_gap(&driver->printer);
        print_note(&driver->printer,
                   "For the best batch size and the batch scaling efficiency, add --batch 1..64.");
    }
    batching_free(&run->batching);
}

static void measure(struct run *run)
{
    struct driver *const driver = &run->driver;
    run->room = engine_memory_room(driver->engine);
    if (!check_memory(run)) {
        driver->status = STATUS_USAGE;
        return;
    }
    struct check checks[MAX_CHECKS];
    driver_warn_unmeasurable(
        checks, preflight_check_budgets(&run->plan, &driver->options->budgets, checks));
    for (bool again = driver_begin(driver, &run->plan); again;) {
        run->has_measured = false;
        driver_follow(driver, plan_cases(&run->plan), record, run);
        advise_batch(run);
        again = driver->options->watch && run->has_measured && !driver_must_stop(driver);
    }
    if (driver->prints_table && !driver->cannot_save)
        run_summary_print(&driver->printer, &run->summary);
}

enum status command_run(const struct options *options)
{
    struct run run = {.plan = options->plan};
    struct error error;
    if (!preflight_check_plugins(&run.plan, &error))
        return report(STATUS_USAGE, &error);
    if (driver_open(&run.driver, options, size_min(options->engine.workers, plan_count(&run.plan))))
        measure(&run);
    return driver_close(&run.driver);
}
