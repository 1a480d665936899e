#include "features/load/checks.h"

/* A lower bound on the p99 of 100 samples, from fewer. */
static double second_slowest_ns(const struct histogram_digest *digest)
{
    uint64_t samples = 0;
    for (size_t bin = digest->count; bin-- > 0;) {
        samples += digest->bins[bin].samples;
        if (samples >= 2)
            return (double)digest->bins[bin].low;
    }
    return NAN;
}

/* Why this load can never judge the metric, or NULL. Its number of tokens is known in advance. */
static const char *why_unmeasurable(enum metric metric, const struct load_spec *spec)
{
    const struct request_group requests = spec->traffic.requests;
    const size_t gaps = requests.count * (requests.output_tokens - 1);
    if (metric == METRIC_OVERHEAD && load_has_convoy(spec))
        return "the convoy test has no run without adapters: drop --convoy";
    if (gaps == 0 && (metric == METRIC_MEDIAN || metric == METRIC_P99 || metric == METRIC_OVERHEAD))
        return "it needs at least two output tokens: raise --output-tokens";
    if (gaps < P99_SAMPLES && metric == METRIC_P99)
        return "it needs 100 samples of inter-token latency: drop --requests, or raise it";
    return NULL;
}

static struct check check_overhead(struct budget budget, const struct load_row *row)
{
    struct check check = budget_check_overhead(budget, row->overhead);
    if (check.grade == GRADE_UNMEASURABLE)
        check.note = isnan(row->overhead.low)
                         ? "it needs 8 paired rounds: raise --requests or --output-tokens"
                         : "too near the limit to tell: raise --requests on a quiet machine, or "
                           "move the limit";
    return check;
}

static struct check check_budget(struct budget budget, const struct load_result *result,
                                 const struct load_row *row)
{
    const char *const cause = why_unmeasurable(budget.metric, &result->spec);
    const char *const no_energy =
        result->energy_source == ENERGY_NONE
            ? NO_ENERGY_READ
            : "the load was too short for the energy meter: raise --requests";
    const struct {
        double value;
        const char *lack;
    } metrics[METRIC_COUNT] = {
        [METRIC_MEDIAN] = {row->inter_token.p50, NULL},
        [METRIC_P99] = {row->inter_token.p99, NULL},
        [METRIC_MEMORY] = {row->memory_bytes, NULL},
        [METRIC_WATTS] = {row->watts, no_energy},
        [METRIC_CALLS_PER_JOULE] = {1 / row->joules_per_token, no_energy},
        [METRIC_BATTERY] = {row->battery_hours,
                            isnan(result->battery_wh) ? NO_BATTERY_READ : no_energy},
    };
    if (cause && budget.metric == METRIC_P99)
        return budget_check_at_least(budget_check_unmeasurable(budget, cause),
                                     second_slowest_ns(&row->inter_token_digest));
    if (cause)
        return budget_check_unmeasurable(budget, cause);
    if (budget.metric == METRIC_OVERHEAD)
        return check_overhead(budget, row);
    return budget_check(budget, metrics[budget.metric].value, metrics[budget.metric].lack);
}

size_t load_unmeasurable_budgets(const struct budgets *budgets, const struct load_spec *spec,
                                 struct check *checks)
{
    size_t count = 0;
    for (size_t i = 0; i < budgets->count; i++) {
        const char *const cause = why_unmeasurable(budgets->list[i].metric, spec);
        if (cause)
            checks[count++] = budget_check_unmeasurable(budgets->list[i], cause);
    }
    return count;
}

size_t load_check_budgets(const struct budgets *budgets, const struct load_result *result,
                          size_t row, struct check *checks)
{
    const bool is_checked = row + 1 < result->spec.side_count && result->stop == LOAD_DONE;
    for (size_t i = 0; is_checked && i < budgets->count; i++)
        checks[i] = check_budget(budgets->list[i], result, &result->rows[row]);
    return is_checked ? budgets->count : 0;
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
        verdict.grade = check->grade > verdict.grade ? check->grade : verdict.grade;
    }
    return verdict;
}

bool load_needs_more(const struct budgets *budgets, const struct load_result *result)
{
    bool is_open = false, has_failed = load_check_convoy(result).grade == GRADE_FAILED;
    for (size_t row = 0; row < result->spec.side_count; row++) {
        struct check checks[MAX_CHECKS];
        const size_t count = load_check_budgets(budgets, result, row, checks);
        is_open |= checks_need_more_rounds(checks, count);
        has_failed |= checks_grade(checks, count) == GRADE_FAILED;
    }
    return is_open && !has_failed;
}
