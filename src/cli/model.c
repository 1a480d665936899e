#include "cli/driver.h"
#include "features/cost/columns.h"
#include "features/cost/extra_time.h"
#include "features/cost/remarks.h"
#include "features/cost/table.h"

struct model_run {
    struct driver driver;
    struct model_cost cost;
    size_t shown_groups;
};

static void check_budgets(struct model_run *run)
{
    struct driver *const driver = &run->driver;
    const struct budgets *const budgets = &driver->options->budgets;
    const struct cost_summary summary = cost_summarise(&run->cost, run->shown_groups, budgets);
    struct check checks[MAX_CHECKS];
    cost_print_checks(&driver->printer, &run->cost, run->shown_groups, budgets,
                      driver->prints_table ? GRADE_NONE : GRADE_UNMEASURABLE);
    driver_judge_checks(driver, checks, cost_summary_check(&summary, budgets, checks));
}

static void print_room(struct model_run *run)
{
    const struct options *const options = run->driver.options;
    if (options->training.memory_bytes == 0)
        return;
    const struct cost_summary summary =
        cost_summarise(&run->cost, run->shown_groups, &options->budgets);
    const struct serving_memory memory =
        serving_memory_of(&options->model, model_cost_layout(&run->cost, run->shown_groups)->choice,
                          summary.group.batch, options->training.tokens);
    print_sentences(
        &run->driver.printer,
        serving_memory_say(&memory, options->training.memory_bytes, summary.adapter_bytes).text);
}

static void show_finished(void *context, const struct case_result *result)
{
    (void)result;
    struct model_run *const run = context;
    struct driver *const driver = &run->driver;
    const struct budgets *const budgets = &driver->options->budgets;
    for (; run->shown_groups < run->cost.finished_groups; run->shown_groups++) {
        driver_save(driver,
                    model_columns_of(&(struct model_rows){engine_facts(driver->engine), &run->cost,
                                                          run->shown_groups, budgets}));
        if (driver->prints_table) {
            cost_print_group(&driver->printer, &run->cost, run->shown_groups, budgets);
            print_room(run);
        }
        check_budgets(run);
    }
}

static bool all_cases_fit(const struct driver *driver, struct case_source cases,
                          struct error *error)
{
    const struct memory_room room = engine_memory_room(driver->engine);
    for (size_t i = 0; i < cases.count(cases.context); i++) {
        struct case_spec spec;
        struct error cause;
        case_source_get(&cases, i, &spec);
        if (!engine_check_memory(driver->engine, &spec, room, &cause))
            return FAIL(error, "%s: %.380s", case_title(spec.workload, &spec.problem).text,
                        cause.message);
    }
    return true;
}

static void measure(struct model_run *run)
{
    struct driver *const driver = &run->driver;
    const struct options *const options = driver->options;
    struct error error;
    if (!all_cases_fit(driver, model_cost_cases(&run->cost), &error)) {
        driver->status = report(STATUS_USAGE, &error);
        return;
    }
    struct check checks[MAX_CHECKS];
    const struct cost_summary summary = cost_summarise(&run->cost, 0, &options->budgets);
    driver_warn_unmeasurable(checks, cost_summary_check(&summary, &options->budgets, checks));
    if (!driver_begin(driver, NULL))
        return;
    print_subject(&driver->printer, adapter_subject(&options->model, &options->adapter).text);
    fflush(stdout);
    struct extra_time extra = {&run->cost, .budgets = &options->budgets};
    driver_follow(driver, extra_time_cases(&extra), show_finished, run);
    extra_time_cut_short(&extra);
    show_finished(run, NULL);
    cost_print_caveats(&driver->printer, &run->cost);
    if (*run->cost.error.message)
        driver_fail(driver, &run->cost.error);
}

enum status command_model(const struct options *options)
{
    if (options->training.chooses)
        return command_choose(options);
    if (options->training.trains)
        return command_train(options);
    struct model_run run = {.shown_groups = 0};
    struct error error;
    enum status status;
    if (model_cost_check_providers(&options->plan.selection, &error) &&
        model_cost_open(&run.cost, &options->plan, &options->model, &options->adapter,
                        options_cost_ranks(options), &error)) {
        if (driver_open(&run.driver, options, 1))
            measure(&run);
        status = driver_close(&run.driver);
    } else {
        status = report(STATUS_USAGE, &error);
    }
    model_cost_free(&run.cost);
    return status;
}
