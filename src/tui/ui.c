#include "tui/ui.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define LEAST_CASE_NS (3 * NS_PER_S)
#define MOST_CASE_NS (15 * NS_PER_S)

void ui_init(struct ui *ui, const struct options *options, const struct device_facts *facts,
             size_t cpus)
{
    memset(ui, 0, sizeof *ui);
    ui->options = options;
    ui->facts = facts;
    ui->fields = fields_from(options, cpus);
    ui->focus = FIELD_RANK;
    ui->watching = options->watch;
    const size_t cases = plan_count(&options->plan);
    if (cases > 1)
        ui_notify(ui, false, "This is the first of %zu cases: +/- steps through the %s.", cases,
                  options->model.layer_count > 0 ? "model's sizes" : "values that you gave");
}

/* The fused variant where there is one, or else the first that faces the baseline. */
static size_t most_telling_row(const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count; row++)
        if (result->variants[row].variant.implementation->unfused)
            return row;
    return result->row_count > 1;
}

void ui_begin_case(struct ui *ui, struct case_spec *spec)
{
    fields_case(&ui->fields, spec);
    spec->isolated = true;
    spec->rules.min_ns = LEAST_CASE_NS;
    if (!ui->options->time_given)
        spec->rules.max_ns = MOST_CASE_NS;

    struct case_result *const result = &ui->snapshot.result;
    const bool is_new_workload = result->workload != spec->workload;
    memset(&ui->snapshot, 0, sizeof ui->snapshot);
    result_init(result, spec);
    if (is_new_workload)
        ui->selected = most_telling_row(result);
    if (!ui_has_field(ui, ui->focus))
        ui->focus = FIELD_WORKLOAD;
    ui->paused = false;
}

void ui_notify(struct ui *ui, bool is_warning, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ui->notice.text, sizeof ui->notice.text, format, arguments);
    va_end(arguments);
    ui->notice.is_warning = is_warning;
}
