#include "cli/driver.h"
#include "features/stress/columns.h"
#include "report/remarks.h"
#include "report/text_table.h"
#include "report/width.h"

enum column { PART, MEAN, MEDIAN, P99, MHZ, CELSIUS, COLUMNS };

static const struct text_column columns[COLUMNS] = {
    {"", true, 0, 9},     {"mean", false, 0, 8}, {"median", false, 0, 8},
    {"p99", false, 0, 8}, {"MHz", false, 0, 8},  {"temp C", false, 0, 8},
};

static void fill_latency(struct text_row *row, struct period_latency ns)
{
    text_row_set(row, MEAN, units_duration((double)ns.mean).text);
    text_row_set(row, MEDIAN, units_duration((double)ns.p50).text);
    text_row_set(row, P99, units_duration((double)ns.p99).text);
}

static void fill_tenth(const void *timeline, size_t index, struct text_row *row)
{
    const struct period *const period = &((const struct timeline *)timeline)->periods[index];
    text_row_format(row, PART, "to %s", units_duration((double)period->seconds * NS_PER_S).text);
    fill_latency(row, period->ns[0]);
    text_row_set(row, MHZ, units_number((double)period->mhz).text);
    text_row_set(row, CELSIUS, units_number((double)period->celsius).text);
}

static void fill_side(const void *source, size_t index, struct text_row *row)
{
    const struct stress_verdict *const verdict = source;
    text_row_set(row, PART, index == 0 ? "calm" : "contested");
    fill_latency(row, index == 0 ? verdict->before : verdict->after);
}

static void print_test(const struct driver *driver, const struct case_result *result,
                       const struct stress_verdict *verdict)
{
    const size_t cpus = engine_cpus(driver->engine);
    const size_t busy = antagonists_count(result->rules.antagonism, cpus);
    printf("\n%s on %s\n", result->variants[0].variant.name,
           case_title(result->workload, &result->problem).text);
    if (verdict->test == STRESS_SUSTAINED)
        printf("Sustained for %s", units_duration((double)result->elapsed_ns).text);
    else if (verdict->test == STRESS_MEMORY)
        printf("Memory pressure from a thread that streams past the cache");
    else
        printf("Saturation, with %zu of %zu CPUs kept busy", busy, cpus);
    printf(": %s\n", grade_name(verdict->grade));
    const struct text_table tenths = {columns, COLUMNS, result->timeline.count, fill_tenth,
                                      &result->timeline};
    const struct text_table sides = {columns, P99 + 1, 2, fill_side, verdict};
    if (verdict->test == STRESS_SUSTAINED ? tenths.row_count > 0 : !isnan(verdict->before.mean))
        text_table_print(stdout, verdict->test == STRESS_SUSTAINED ? &tenths : &sides,
                         width_of(stdout));
    text_print_sentences(stdout, verdict->reason);
    text_print_sentences(stdout, verdict->cause);
    if (stress_shares_a_cpu(result, cpus))
        puts("  The kernel had to share a CPU with that work.");
    else
        text_print_sentences(stdout, remark_on_disturbance(result).text);
}

static void record(void *context, const struct case_result *result)
{
    struct driver *const driver = context;
    const struct stress_rows rows = {{.facts = engine_facts(driver->engine), .result = result},
                                     stress_judge(result, driver->options->stress_limits)};
    driver_save(driver, stress_columns_of(&rows));
    const enum grade grade = stress_error(result) ? GRADE_FAILED : rows.verdict.grade;
    struct error outcome;
    error_format(&outcome, "the %s test of %s. %s", stress_test_names[rows.verdict.test],
                 case_title(result->workload, &result->problem).text, rows.verdict.reason);
    driver_judge(driver, grade, outcome.message);
    if (driver->prints_table)
        print_test(driver, result, &rows.verdict);
    else if (grade > GRADE_PASSED)
        fprintf(stderr, "loraprof: %s: %s\n", grade_name(grade), outcome.message);
}

enum status command_stress(const struct options *options)
{
    struct stress stress = {&options->plan, &options->stress_tests, options->plan.rules.max_ns,
                            options->stress_limits};
    struct driver driver;
    if (driver_open(&driver, options, 1) &&
        driver_begin(&driver, stress_columns_name, &options->plan))
        driver_follow(&driver, stress_cases(&stress), record, &driver);
    return driver_close(&driver);
}
