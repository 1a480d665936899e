/* `model --train` */
#include "cli/driver.h"
#include "features/cost/remarks.h"
#include "features/cost/table.h"
#include "features/train/report.h"

struct train_run {
    struct driver driver;
    struct train_step first;
    struct train_timings timings;
    size_t step_count, shown_steps;
};

static size_t rank_count(const struct options *options)
{
    return options->model_words.rank > 0 ? options->plan.axes[AXIS_RANK].count : 1;
}

/* The threads vary fastest, so that steps which need the same memory are together. */
static struct train_step step_at(const struct train_run *run, const struct options *options,
                                 size_t index)
{
    const struct axis *const axes = options->plan.axes;
    struct train_step step = run->first;
    step.threads = axis_take_value(&axes[AXIS_THREADS], &index);
    step.sequences = axis_take_value(&axes[AXIS_BATCH], &index);
    step.rank = options->model_words.rank > 0 ? axis_take_value(&axes[AXIS_RANK], &index) : 0;
    step.choice = plan_type_choice(&options->plan, axes[AXIS_DTYPE].values[index]);
    step.dtype = dtype_of_choice(axes[AXIS_DTYPE].values[index]);
    return step;
}

static bool open_steps(struct train_run *run, const struct options *options, struct error *error)
{
    enum { MAX_STEPS = 256 };
    const struct axis *const axes = options->plan.axes;
    run->step_count = axes[AXIS_THREADS].count * axes[AXIS_BATCH].count * rank_count(options) *
                      axes[AXIS_DTYPE].count;
    if (run->step_count > MAX_STEPS)
        return FAIL(error, "these lists cross into over %d steps: shorten one of them", MAX_STEPS);
    if (!model_cost_check_providers(&options->plan.selection, error) ||
        !train_step_open(&run->first, &options->plan, &options->model, &options->adapter,
                         &options->training, error) ||
        !train_timings_open(&run->timings, &options->plan, true, error))
        return false;
    for (size_t i = 0; i < run->step_count; i++) {
        const struct train_step step = step_at(run, options, i);
        if (!train_timings_add(&run->timings, &step, error))
            return false;
    }
    return true;
}

static size_t check_budgets(const struct train_run *run, const struct train_step *step,
                            struct check *checks)
{
    const struct budgets *const budgets = &run->driver.options->budgets;
    for (size_t i = 0; i < budgets->count; i++)
        checks[i] = train_check(budgets->list[i], train_time_of(&run->timings, step, 0).total,
                                train_memory_of(step).peak);
    return budgets->count;
}

static void show_step(struct train_run *run, const struct train_step *step)
{
    struct driver *const driver = &run->driver;
    struct check checks[MAX_CHECKS];
    const size_t count = check_budgets(run, step, checks);
    driver_save(driver,
                train_columns_of(&(struct train_rows){engine_facts(driver->engine), &run->timings,
                                                      step, &driver->options->budgets}));
    if (driver->prints_table)
        train_print_time(&driver->printer, &run->timings, step);
    for (size_t i = 0; i < count; i++)
        if (driver->prints_table || checks[i].grade >= GRADE_UNMEASURABLE)
            print_formatted(&driver->printer, "Budget, %s.", check_describe(&checks[i]).text);
    driver_judge_checks(driver, checks, count);
}

static bool is_measured(const struct train_run *run, const struct train_step *step)
{
    for (size_t i = 0; i < run->timings.provider_count; i++)
        if (isnan(train_time_of(&run->timings, step, i).total))
            return false;
    return true;
}

/* Without a result, the run is over: the rest are shown with their memory and any times. */
static void show_finished(void *context, const struct case_result *result)
{
    struct train_run *const run = context;
    for (; run->shown_steps < run->step_count; run->shown_steps++) {
        const struct train_step step = step_at(run, run->driver.options, run->shown_steps);
        if (result && !is_measured(run, &step))
            return;
        show_step(run, &step);
    }
}

static void measure(struct train_run *run)
{
    struct driver *const driver = &run->driver;
    const struct options *const options = driver->options;
    const struct adapter *const adapter = &options->adapter;
    struct check checks[MAX_CHECKS];
    driver_warn_unmeasurable(checks, check_budgets(run, &run->first, checks));
    if (!driver_begin(driver, NULL))
        return;
    print_subject(&driver->printer, adapter_subject(&options->model, adapter).text);
    for (size_t i = 0; driver->prints_table && i < run->step_count;
         i += options->plan.axes[AXIS_THREADS].count) {
        const struct train_step step = step_at(run, options, i);
        train_print_memory(&driver->printer, &step, options->training.memory_bytes);
    }
    driver_flush(driver);
    driver_follow(driver, train_timings_cases(&run->timings), show_finished, run);
    show_finished(run, NULL);
    print_gap(&driver->printer);
    print_sentences(&driver->printer, train_memory_caveats(&run->first).text);
    print_sentences(&driver->printer, train_time_caveats(&run->timings, &run->first).text);
    cost_print_adapter_notes(&driver->printer, adapter);
    if (*run->timings.error.message)
        driver_fail(driver, &run->timings.error);
}

enum status command_train(const struct options *options)
{
    struct train_run run = {.step_count = 0};
    struct error error;
    enum status status;
    if (open_steps(&run, options, &error)) {
        if (driver_open(&run.driver, options, 1))
            measure(&run);
        status = driver_close(&run.driver);
    } else {
        status = report(STATUS_USAGE, &error);
    }
    train_timings_free(&run.timings);
    return status;
}
