#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "cli/driver.h"
#include "features/run/report.h"
#include "report/case_columns.h"

enum { MOST_REFUSALS_SHOWN = 10 };

struct run {
    struct driver driver;
    struct plan plan;
    struct memory_room room; /* before any measuring */
    struct batching batching;
    bool has_measured; /* a case, in this pass over the plan */
};

static void report_case(const struct workload *workload, const struct problem *problem,
                        const char *variant, const struct error *error)
{
    fprintf(stderr, "loraprof: %s%s%s: %s\n", case_title(workload, problem).text,
            variant ? ": " : "", variant ? variant : "", error->message);
}

/* Names the cases that will not fit, before any is measured. False if that is all of them. */
static bool check_memory(const struct run *run)
{
    const struct plan *const plan = &run->plan;
    const size_t count = plan_count(plan);
    size_t refused = 0;
    for (size_t i = 0; i < count; i++) {
        struct case_spec spec;
        struct error error;
        plan_case(plan, i, &spec);
        if (!engine_check_memory(run->driver.engine, &spec, run->room, &error) &&
            refused++ < MOST_REFUSALS_SHOWN)
            report_case(spec.workload, &spec.problem, NULL, &error);
    }
    if (refused > MOST_REFUSALS_SHOWN)
        fprintf(stderr, "loraprof: %zu cases in all are too large\n", refused);
    return refused < count;
}

static bool was_refused(const struct run *run, const struct case_result *result)
{
    struct case_spec spec;
    struct error error;
    plan_case(&run->plan, result->index, &spec);
    return result->stop == STOP_ERROR &&
           !engine_check_memory(run->driver.engine, &spec, run->room, &error);
}

static void report_failures(struct run *run, const struct case_result *result)
{
    for (size_t i = 0; i < result->variant_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (!row->failed)
            continue;
        run->driver.status = STATUS_FAILED;
        const bool whole_case = result->stop == STOP_ERROR;
        if ((!run->driver.prints_table || !isatty(STDOUT_FILENO)) && !was_refused(run, result))
            report_case(result->workload, &result->problem, whole_case ? NULL : row->variant.name,
                        &row->error);
        if (whole_case)
            break;
    }
}

/* The first row that cannot be judged speaks for the rest. */
static void foresee_budgets(const struct run *run)
{
    const struct budgets *const budgets = &run->driver.options->budgets;
    const bool has_any = budgets->count > 0 || budgets->enforces_default;
    for (size_t i = 0; has_any && i < plan_count(&run->plan); i++) {
        struct case_spec spec;
        struct case_result result;
        plan_case(&run->plan, i, &spec);
        result_init(&result, &spec);
        for (size_t row = 0; row < result.row_count; row++) {
            struct check checks[MAX_CHECKS];
            if (driver_warn_unmeasurable(checks, budgets_check_row(budgets, &result, row, checks)))
                return;
        }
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
            fprintf(stderr, "%s\n", case_title(result->workload, &result->problem).text);
        if (driver->prints_table || grade > GRADE_PASSED)
            case_report_print_checks(driver_notes(driver), result, row, checks, count);
    }
}

static void advise_merging(const struct driver *driver, const struct case_result *result)
{
    if (!result_in_role(result, &our_provider, RUNS_MERGE) || result->stop == STOP_ERROR)
        return;
    if (!driver->prints_table)
        fprintf(stderr, "%s", case_title(result->workload, &result->problem).text);
    case_report_print_decision(driver_notes(driver), result, driver->options->calls);
}

static void record(void *context, const struct case_result *result)
{
    struct run *const run = context;
    struct driver *const driver = &run->driver;
    driver_save(driver, columns_of(&(struct case_rows){engine_facts(driver->engine), result,
                                                       &driver->options->budgets}));
    run->has_measured |= result->rounds > 0;
    report_failures(run, result);
    if (driver->prints_table)
        case_report_print(stdout, result, &driver->options->model, &driver->options->adapter);
    check_budgets(driver, result);
    advise_merging(driver, result);

    struct error error;
    if (!batching_add(&run->batching, result, &error)) {
        driver->cannot_save = true;
        driver->status = report(STATUS_FAILED, &error);
    }
}

static void advise_batch(struct run *run)
{
    const struct driver *const driver = &run->driver;
    struct batch_advice advice;
    while (!driver->cannot_save && batching_next(&run->batching, &advice))
        case_report_print_batches(driver_notes(driver), &advice);
    if (run->batching.count > 0 && run->plan.axes[AXIS_BATCH].count == 1 && driver->prints_table &&
        !driver->options->watch && !driver_must_stop(driver))
        puts("\nFor the best batch size and the batch scaling efficiency, add --batch 1..64.");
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
    foresee_budgets(run);
    for (bool again = driver_begin(driver, columns_name, &run->plan); again;) {
        run->has_measured = false;
        driver_follow(driver, plan_cases(&run->plan), record, run);
        advise_batch(run);
        again = driver->options->watch && run->has_measured && !driver_must_stop(driver);
    }
}

enum status command_run(const struct options *options)
{
    struct run run = {.plan = options->plan};
    struct error error;
    for (size_t i = 0; i < run.plan.selection.plugin_count; i++) {
        const char *const path = run.plan.selection.plugins[i];
        if (access(path, R_OK) != 0) {
            error_format(&error,
                         "cannot read %.300s (%s): build it first, as `loraprof new-plugin` shows",
                         path, strerror(errno));
            return report(STATUS_USAGE, &error);
        }
    }
    if (driver_open(&run.driver, options, size_min(options->engine.workers, plan_count(&run.plan))))
        measure(&run);
    return driver_close(&run.driver);
}
