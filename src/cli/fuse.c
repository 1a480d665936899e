#include "cli/driver.h"
#include "features/fusion/report.h"
#include "features/fusion/store.h"

struct fuse_command {
    struct driver driver;
    struct fusion_run run;
    struct decision_counts counts;
};

static void show(struct fuse_command *command, const struct fusion *fusion)
{
    struct driver *const driver = &command->driver;
    driver_save(driver,
                fusion_columns_of(&(struct fusion_rows){engine_facts(driver->engine), fusion}));
    if (driver->prints_table)
        fusion_print(&driver->printer, fusion, &command->counts);
}

static void show_result(void *context, const struct case_result *result)
{
    struct fuse_command *const command = context;
    struct driver *const driver = &command->driver;
    if (result->stop == STOP_INTERRUPTED)
        return;
    show(command, &command->run.last);
    if (driver->prints_table)
        print_sentences(&driver->printer, remark_on_disturbance(result).text);
    for (size_t i = 0; i < result->variant_count; i++) {
        if (result->variants[i].failed) {
            driver_fail(driver, &result->variants[i].error);
            break;
        }
    }
}

static void predict(struct fuse_command *command)
{
    const struct fusion_run *const run = &command->run;
    const size_t count = plan_count(run->plan);
    for (size_t i = 0; i < count && !driver_must_stop(&command->driver); i++) {
        struct case_spec spec;
        plan_case(run->plan, i, &spec);
        const struct fusion fusion =
            fusion_predict(spec.workload, &spec.problem, &run->rules, run->history);
        show(command, &fusion);
    }
}

static void decide(struct fuse_command *command, struct fusion_store *store)
{
    struct driver *const driver = &command->driver;
    const struct options *const options = driver->options;
    fusion_store_read(store);
    command->run = (struct fusion_run){&options->plan, options_fusion_rules(options),
                                       &store->history, fusion_store_add, .context = store};
    if (!driver_begin(driver, &options->plan))
        return;
    if (options->predict)
        predict(command);
    else
        driver_follow(driver, fusion_run_cases(&command->run), show_result, command);
    fusion_store_flush(store);
    fusion_print_summary(&driver->printer, &command->counts, &store->history);
}

enum status command_fuse(const struct options *options)
{
    struct fuse_command command = {.counts = {{0}}};
    struct driver *const driver = &command.driver;
    struct error error;
    if (!fusion_check(&options->plan, &error))
        return report(STATUS_USAGE, &error);
    if (!driver_open(driver, options, 1))
        return driver_close(driver);
    struct fusion_store store = fusion_store_for(engine_topology(driver->engine), driver->warnings);
    if (!options->clear)
        decide(&command, &store);
    else if (fusion_store_clear(&store, &error))
        print_conclusion(&driver->printer, "This machine's fusion history is cleared.");
    else
        driver_fail(driver, &error);
    fusion_store_free(&store);
    return driver_close(driver);
}
