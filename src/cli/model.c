#include <string.h>

#include "cli/driver.h"
#include "features/cost/columns.h"
#include "features/cost/extra_time.h"
#include "features/cost/remarks.h"
#include "report/print.h"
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

static const struct table_column columns[COLUMNS] = {
    {"module", 0, .drop_order = 0, .is_text = true},
    {"shape", 0, .drop_order = 2},
    {"count", 0, .drop_order = 3},
    {"rank", 0, .drop_order = 0},
    {"OpenBLAS", 9, .drop_order = 0},
    {"adds", 7, .drop_order = 0},
    {"ours", 9, .drop_order = 0},
    {"adapted", 0, .drop_order = 1},
    {"adds", 7, .drop_order = 0},
    {"arithmetic", 0, .drop_order = 0},
};

struct study {
    struct driver driver;
    struct model_cost cost;
    size_t shown_groups;
    struct model_report report; /* of the group being shown */
};

static void fill_line(const void *source, size_t index, struct table_cell *row)
{
    const struct study *const study = source;
    const struct model_cost *const cost = &study->cost;
    const struct cost_line *const line = index < cost->line_count ? &cost->lines[index] : NULL;
    struct step_cost steps[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        steps[side] = line ? model_line_cost(cost, study->shown_groups, line, side)
                           : study->report.totals[side];
    const char *const name = line ? model_cost_short_name(cost, line) : "total";
    const size_t room = width_of(stdout) < WIDE ? NARROW_NAME : CELL_TEXT_SIZE - 1;
    if (strlen(name) > room)
        row[MODULE] = cell_format("..%s", name + strlen(name) - room + 2);
    else
        row[MODULE] = cell_text(name);
    row[THEIRS] = cell_text(units_duration(steps[SIDE_OPENBLAS].base_ns).text);
    row[OURS] = cell_text(units_duration(steps[SIDE_OURS].base_ns).text);
    if (line) {
        row[SHAPE] = cell_format("%zux%zu", line->in, line->out);
        row[COUNT] = cell_format("%zu", line->count);
    }
    if (line && !line->adapted)
        return;
    if (line)
        row[RANK] = cell_format("%zu", model_cost_rank(cost, study->shown_groups, line));
    row[THEIRS_ADDED] = cell_text(step_cost_overhead_text(&steps[SIDE_OPENBLAS]).text);
    row[ADAPTED] = cell_text(units_duration(steps[SIDE_OURS].adapted_ns).text);
    row[OURS_ADDED] = cell_text(step_cost_overhead_text(&steps[SIDE_OURS]).text);
    row[ARITHMETIC] = cell_text(step_cost_arithmetic_text(&steps[SIDE_OURS]).text);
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
    print_table(stdout, &(struct table){columns, COLUMNS, study->cost.line_count + 1,
                                        .fill_row = fill_line, .context = study});
    if (report->totals[SIDE_OURS].is_estimate || report->totals[SIDE_OPENBLAS].is_estimate)
        puts("  ~ is from the adapter timed alone, where the layer's noise hides it.");
    if (has_unsure_figure(study))
        puts("  " UNSURE_MARK " follows a figure when " UNSURE_MEANING ".");
    putchar('\n');
    for (enum model_topic topic = 0; topic < TOPIC_COUNT; topic++)
        print_sentences(stdout, model_report_say(report, topic).text);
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
            print_formatted(driver_notes(&study->driver), "Budget, %s.", check);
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
    print_sentences(driver_notes(driver), model_cost_caveats(&study->cost).text);
    if (*options->adapter.assumed)
        print_formatted(driver_notes(driver), "Assumed: %s.", options->adapter.assumed);
    if (*options->adapter.not_timed)
        print_formatted(driver_notes(driver), "Not timed: %s.", options->adapter.not_timed);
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
