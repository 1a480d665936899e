#include "cli/driver.h"
#include "features/stress/columns.h"
#include "report/print.h"
#include "report/remarks.h"

enum column { PART, MEAN, MEDIAN, P99, MHZ, CELSIUS, COLUMNS };

static const struct table_column columns[COLUMNS] = {
    {"", 9, .drop_order = 0, .is_text = true},
    {"mean", 8, .drop_order = 0},
    {"median", 8, .drop_order = 0},
    {"p99", 8, .drop_order = 0},
    {"MHz", 8, .drop_order = 0},
    {"temp C", 8, .drop_order = 0},
};

static void fill_latency(struct table_cell *row, struct period_latency ns)
{
    row[MEAN] = cell_text(units_duration((double)ns.mean).text);
    row[MEDIAN] = cell_text(units_duration((double)ns.p50).text);
    row[P99] = cell_text(units_duration((double)ns.p99).text);
}

static void fill_tenth(const void *timeline, size_t index, struct table_cell *row)
{
    const struct period *const period = &((const struct timeline *)timeline)->periods[index];
    row[PART] = cell_format("to %s", units_duration((double)period->seconds * NS_PER_S).text);
    fill_latency(row, period->ns[0]);
    row[MHZ] = cell_text(units_number((double)period->mhz).text);
    row[CELSIUS] = cell_text(units_number((double)period->celsius).text);
}

static void fill_side(const void *source, size_t index, struct table_cell *row)
{
    const struct stress_verdict *const verdict = source;
    row[PART] = cell_text(index == 0 ? "calm" : "contested");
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
    const struct table tenths = {columns, COLUMNS, result->timeline.count, .fill_row = fill_tenth,
                                 .context = &result->timeline};
    const struct table sides = {columns, P99 + 1, 2, .fill_row = fill_side, .context = verdict};
    if (verdict->test == STRESS_SUSTAINED ? tenths.row_count > 0 : !isnan(verdict->before.mean))
        print_table(stdout, verdict->test == STRESS_SUSTAINED ? &tenths : &sides);
    print_sentences(stdout, verdict->reason);
    print_sentences(stdout, verdict->cause);
    if (stress_shares_a_cpu(result, cpus))
        puts("  The kernel had to share a CPU with that work.");
    else
        print_sentences(stdout, remark_on_disturbance(result).text);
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
