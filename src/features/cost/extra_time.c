#include "features/cost/extra_time.h"

static size_t count_cases(const void *context)
{
    const struct extra_time *const extra = context;
    const struct case_source own = model_cost_cases(extra->cost);
    return own.count(own.context) + extra->repeated;
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    const struct extra_time *const extra = context;
    const struct case_source own = model_cost_cases(extra->cost);
    own.give(own.context, index - extra->repeated, spec);
}

static bool is_undecided(const struct extra_time *extra, size_t group)
{
    const struct cost_summary summary = cost_summarise(extra->cost, group, extra->budgets);
    struct check checks[MAX_CHECKS];
    const size_t count = cost_summary_check(&summary, extra->budgets, checks);
    return !*extra->cost->error.message && checks_need_more_rounds(checks, count) &&
           checks_grade(checks, count) != GRADE_FAILED;
}

static void take_result(void *context, const struct case_result *result)
{
    struct extra_time *const extra = context;
    struct model_cost *const cost = extra->cost;
    const struct case_source own = model_cost_cases(cost);
    const size_t group = cost->finished_groups;
    /* The repeats take up indices of their own, which the cost knows nothing of. */
    struct case_result renumbered = *result;
    renumbered.index -= extra->repeated;
    own.take(own.context, &renumbered);
    if (cost->finished_groups == group)
        return;
    extra->is_repeating = !extra->is_repeating && is_undecided(extra, group);
    cost->time_factor = extra->is_repeating ? EXTRA_TIME_FACTOR - 1 : 1;
    if (extra->is_repeating) {
        extra->repeated += renumbered.index + 1 - extra->group_start;
        cost->finished_groups = group;
    } else {
        extra->group_start = renumbered.index + 1;
    }
}

struct case_source extra_time_cases(struct extra_time *extra)
{
    return (struct case_source){extra, count_cases, give_case, take_result};
}

void extra_time_cut_short(struct extra_time *extra)
{
    extra->cost->finished_groups += extra->is_repeating;
    extra->is_repeating = false;
}
