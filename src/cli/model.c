#include <string.h>

#include "cli/driver.h"
#include "features/cost/columns.h"
#include "features/cost/extra_time.h"
#include "features/cost/remarks.h"
#include "report/text_table.h"
#include "report/width.h"
#include "report/wording.h"

enum column {
    MODULE,
    SHAPE,
    COUNT,
    RANK,
    THEIRS,
    THEIRS_ADDED,
    OURS,
    ADAPTED,
    OURS_ADDED,
    ARITHMETIC,
    COLUMNS
};

enum { WIDE = 140, NARROW_NAME = 24 };

static const struct text_column columns[COLUMNS] = {
    {"module", true, 0, 0},      {"shape", false, 2, 0},    {"count", false, 3, 0},
    {"rank", false, 0, 0},       {"OpenBLAS", false, 0, 9}, {"adds", false, 0, 7},
    {"ours", false, 0, 9},       {"adapted", false, 1, 0},  {"adds", false, 0, 7},
    {"arithmetic", false, 0, 0},
};

struct study {
    struct driver driver;
    struct model_cost cost;
    size_t shown_groups;
    struct model_report report; /* of the group being shown */
};

static void fill_line(const void *source, size_t index, struct text_row *row)
{
    const struct study *const study = source;
    const struct model_cost *const cost = &study->cost;
    const struct cost_line *const line = index < cost->line_count ? &cost->lines[index] : NULL;
    struct step_cost steps[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        steps[side] = line ? model_line_cost(cost, study->shown_groups, line, side)
                           : study->report.totals[side];
    const char *const name = line ? model_cost_short_name(cost, line) : "total";
    const size_t room = width_of(stdout) < WIDE ? NARROW_NAME : TEXT_CELL_SIZE - 1;
    if (strlen(name) > room)
        text_row_format(row, MODULE, "..%s", name + strlen(name) - room + 2);
    else
        text_row_set(row, MODULE, name);
    text_row_set(row, THEIRS, units_duration(steps[SIDE_OPENBLAS].base_ns).text);
    text_row_set(row, OURS, units_duration(steps[SIDE_OURS].base_ns).text);
    if (line) {
        text_row_format(row, SHAPE, "%zux%zu", line->in, line->out);
        text_row_format(row, COUNT, "%zu", line->count);
    }
    if (line && !line->adapted)
        return;
    if (line)
        text_row_format(row, RANK, "%zu", model_cost_rank(cost, study->shown_groups, line));
    text_row_set(row, THEIRS_ADDED, step_cost_overhead_text(&steps[SIDE_OPENBLAS]).text);
    text_row_set(row, ADAPTED, units_duration(steps[SIDE_OURS].adapted_ns).text);
    text_row_set(row, OURS_ADDED, step_cost_overhead_text(&steps[SIDE_OURS]).text);
    text_row_set(row, ARITHMETIC, step_cost_arithmetic_text(&steps[SIDE_OURS]).text);
}

static bool has_unsure_figure(const struct study *study)
{
    const struct model_cost *const cost = &study->cost;
    for (const struct cost_line *line = cost->lines; line < cost->lines + cost->line_count; line++)
        for (enum side side = 0; line->adapted && side < SIDE_COUNT; side++)
            if (estimate_may_be(model_line_cost(cost, study->shown_groups, line, side).overhead, 0))
                return true;
    return false;
}

static void print_group(const struct study *study)
{
    const struct model_report *const report = &study->report;
    printf("\nTime for one step's linear layers: %s\n",
           model_cost_title(&study->cost, study->shown_groups).text);
    text_table_print(
        stdout,
        &(struct text_table){columns, COLUMNS, study->cost.line_count + 1, fill_line, study},
        width_of(stdout));
    if (report->totals[SIDE_OURS].is_estimate || report->totals[SIDE_OPENBLAS].is_estimate)
        puts("  ~ is from the adapter timed alone, where the layer's noise hides it.");
    if (has_unsure_figure(study))
        puts("  " UNSURE_MARK " follows a figure when " UNSURE_MEANING ".");
    putchar('\n');
    for (enum model_topic topic = 0; topic < TOPIC_COUNT; topic++)
        text_print_sentences(stdout, model_report_say(report, topic).text);
}

static void check_budgets(struct study *study)
{
    struct check checks[MAX_CHECKS];
    const size_t count =
        model_report_check(&study->report, &study->driver.options->budgets, checks);
    for (size_t i = 0; i < count; i++) {
        char check[CHECK_TEXT_SIZE];
        check_describe(&checks[i], check, sizeof check);
        if (study->driver.prints_table || checks[i].grade > GRADE_PASSED)
            text_print_format(driver_notes(&study->driver), "Budget, %s.", check);
    }
    driver_judge_checks(&study->driver, checks, count);
}

static void show_finished(void *context, const struct case_result *result)
{
    (void)result;
    struct study *const study = context;
    struct driver *const driver = &study->driver;
    const struct budgets *const budgets = &driver->options->budgets;
    for (; study->shown_groups < study->cost.finished_groups; study->shown_groups++) {
        study->report = model_report(&study->cost, study->shown_groups, budgets);
        driver_save(driver,
                    model_columns_of(&(struct model_rows){
                        engine_facts(driver->engine), &study->cost, study->shown_groups, budgets}));
        if (driver->prints_table)
            print_group(study);
        check_budgets(study);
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

static void measure(struct study *study)
{
    struct driver *const driver = &study->driver;
    const struct options *const options = driver->options;
    struct error error;
    if (!all_cases_fit(driver, model_cost_cases(&study->cost), &error)) {
        driver->status = report(STATUS_USAGE, &error);
        return;
    }
    struct check checks[MAX_CHECKS];
    study->report = model_report(&study->cost, 0, &options->budgets);
    driver_foresee(checks, model_report_check(&study->report, &options->budgets, checks));
    if (!driver_begin(driver, model_columns_name, NULL))
        return;
    fprintf(driver_notes(driver), "%s\n", model_cost_subject(&study->cost).text);
    fflush(stdout);
    struct model_overtime overtime = {&study->cost, .budgets = &options->budgets};
    driver_follow(driver, model_overtime_cases(&overtime), show_finished, study);
    fputc('\n', driver_notes(driver));
    text_print_sentences(driver_notes(driver), model_cost_caveats(&study->cost).text);
    if (*options->adapter.assumed)
        text_print_format(driver_notes(driver), "Assumed: %s.", options->adapter.assumed);
    if (*options->adapter.not_timed)
        text_print_format(driver_notes(driver), "Not timed: %s.", options->adapter.not_timed);
    if (*study->cost.error.message)
        driver->status = report(STATUS_FAILED, &study->cost.error);
}

enum status command_model(const struct options *options)
{
    struct study study = {.shown_groups = 0};
    struct error error;
    enum status status;
    if (model_cost_open(&study.cost, &options->plan, &options->model, &options->adapter,
                        options->model_words.rank > 0, &error)) {
        if (driver_open(&study.driver, options, 1))
            measure(&study);
        status = driver_close(&study.driver);
    } else {
        status = report(STATUS_USAGE, &error);
    }
    model_cost_free(&study.cost);
    return status;
}
