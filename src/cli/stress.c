#include <string.h>

#include "cli/driver.h"
#include "features/stress/report.h"

static void record(void *context, const struct case_result *result)
{
    struct driver *const driver = context;
    const struct stress_rows rows = {{.facts = engine_facts(driver->engine), .result = result},
                                     stress_judge(result, driver->options->stress_limits)};
    driver_save(driver, stress_columns_of(&rows));
    const enum grade grade = stress_error(result) ? GRADE_FAILED : rows.verdict.grade;
    struct error outcome;
    error_format(&outcome, "the %s test of %s. %s", stress_test_names[rows.verdict.test],
                 case_title(result->workload, &result->problem).text, rows.verdict.reason.text);
    char *const stop = strrchr(outcome.message, '.');
    if (stop && !stop[1])
        *stop = '\0';
    driver_judge(driver, grade, outcome.message);
    if (driver->prints_table)
        stress_print(&driver->printer, result, &rows.verdict, engine_cpus(driver->engine));
    else if (grade > GRADE_PASSED)
        fprintf(stderr, "loraprof: %s: %s\n", grade_name(grade), outcome.message);
}

enum status command_stress(const struct options *options)
{
    struct stress stress = {&options->plan, &options->stress_tests, options->plan.rules.max_ns,
                            options->stress_limits};
    struct driver driver;
    if (driver_open(&driver, options, 1) && driver_begin(&driver, &options->plan))
        driver_follow(&driver, stress_cases(&stress), record, &driver);
    return driver_close(&driver);
}
