#include "features/cost/extra_time.h"

static size_t count_cases(const void *context)
{
    const struct model_overtime *const overtime = context;
    const struct case_source own = model_cost_cases(overtime->cost);
    return own.count(own.context) + overtime->repeated;
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    const struct model_overtime *const overtime = context;
    const struct case_source own = model_cost_cases(overtime->cost);
    own.give(own.context, index - overtime->repeated, spec);
    if (overtime->is_repeating && spec->rules.min_ns > 0) {
        spec->rules.min_ns *= OVERTIME_FACTOR - 1;
        spec->rules.max_ns *= OVERTIME_FACTOR - 1;
    }
}

static bool is_open(const struct model_overtime *overtime, size_t group)
{
    const struct model_report report = model_report(overtime->cost, group, overtime->budgets);
    struct check checks[MAX_CHECKS];
    const size_t count = model_report_check(&report, overtime->budgets, checks);
    return !*overtime->cost->error.message && checks_need_more_rounds(checks, count) &&
           checks_grade(checks, count) != GRADE_FAILED;
}

static void take_result(void *context, const struct case_result *result)
{
    struct model_overtime *const overtime = context;
    struct model_cost *const cost = overtime->cost;
    const struct case_source own = model_cost_cases(cost);
    const size_t group = cost->finished_groups;
    struct case_result renumbered = *result;
    renumbered.index -= overtime->repeated;
    own.take(own.context, &renumbered);
    if (cost->finished_groups == group)
        return;
    overtime->is_repeating = !overtime->is_repeating && is_open(overtime, group);
    if (overtime->is_repeating) {
        overtime->repeated += renumbered.index + 1 - overtime->group_start;
        cost->finished_groups = group;
    } else {
        overtime->group_start = renumbered.index + 1;
    }
}

struct case_source model_overtime_cases(struct model_overtime *overtime)
{
    return (struct case_source){overtime, count_cases, give_case, take_result};
}
