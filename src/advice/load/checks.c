#include "advice/load/checks.h"

static struct check check_budget(struct budget budget, const struct load_result *result,
                                 const struct load_row *row)
{
    const bool has_convoy = load_has_convoy(&result->spec);
    const struct {
        double value;
        const char *lack;
    } metrics[METRIC_COUNT] = {
        [METRIC_MEDIAN] = {row->inter_token.p50, "it takes two tokens: raise --output-tokens"},
        [METRIC_P99] = {row->inter_token.p99,
                        "it takes 100 samples: raise --requests or --output-tokens"},
        [METRIC_MEMORY] = {row->memory_bytes, NULL},
        [METRIC_WATTS] = {row->watts, NO_ENERGY_READ},
        [METRIC_CALLS_PER_JOULE] = {1 / row->joules_per_token, NO_ENERGY_READ},
        [METRIC_BATTERY] = {row->battery_hours, "no battery is discharging"},
        [METRIC_OVERHEAD] = {NAN, has_convoy ? "the convoy test has no run without adapters"
                                             : "it takes 8 rounds: raise --output-tokens"},
    };
    if (budget.metric == METRIC_OVERHEAD && !isnan(row->overhead.low))
        return budget_check_overhead(budget, row->overhead);
    return budget_check(budget, metrics[budget.metric].value, metrics[budget.metric].lack);
}

size_t load_check_budgets(const struct budgets *budgets, const struct load_result *result,
                          size_t row, struct check *checks)
{
    const bool is_checked = row + 1 < result->spec.server_count && result->stop == LOAD_DONE;
    for (size_t i = 0; is_checked && i < budgets->count; i++)
        checks[i] = check_budget(budgets->list[i], result, &result->rows[row]);
    return is_checked ? budgets->count : 0;
}

static enum grade worse(enum grade a, enum grade b)
{
    return a > b ? a : b;
}

struct convoy_verdict load_check_convoy(const struct load_result *result)
{
    const struct load_row *const behind = &result->rows[0], *const alone = &result->rows[1];
    const bool is_judged = load_has_convoy(&result->spec) && result->stop == LOAD_DONE;
    struct convoy_verdict verdict = {
        .checks = {
            [CONVOY_P99_RISE] = {behind->last_token.p99 / alone->last_token.p99 - 1, .limit = 0.5},
            [CONVOY_WORST_WAIT] = {behind->worst_wait_ns, .limit = 500.0 * NS_PER_MS},
            [CONVOY_FRAGMENTATION] = {behind->peak_kv.fragmentation, .limit = 0.15},
        }};
    for (struct convoy_check *check = verdict.checks; check < verdict.checks + CONVOY_LIMITS;
         check++) {
        if (!is_judged)
            check->value = NAN;
        else if (isnan(check->value))
            check->grade = GRADE_UNMEASURABLE;
        else
            check->grade = check->value > check->limit ? GRADE_FAILED : GRADE_PASSED;
        verdict.grade = worse(verdict.grade, check->grade);
    }
    return verdict;
}

enum grade load_grade(const struct budgets *budgets, const struct load_result *result)
{
    enum grade grade = load_check_convoy(result).grade;
    for (size_t row = 0; row < result->spec.server_count; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = load_check_budgets(budgets, result, row, checks);
        grade = worse(grade, checks_grade(checks, count));
    }
    return grade;
}
