#include "features/load/checks.h"

#include "stats/paired.h"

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
    if (metric == METRIC_MEMORY && load_has_server(spec))
        return "a server does not report its memory: drop this budget";
    if (metric_kinds[metric].needs_energy && !load_is_local(spec))
        return "the server is on another machine: run loraprof there, or drop this budget";
    if (gaps == 0 && (metric == METRIC_MEDIAN || metric == METRIC_P99 || metric == METRIC_OVERHEAD))
        return "it needs at least two output tokens: raise --output-tokens";
    if (gaps < P99_SAMPLES && metric == METRIC_P99)
        return "it needs 100 samples of inter-token latency: drop --requests, or raise it";
    return NULL;
}

/* Of decoding, or of the throughput where that leads and is worse. */
static struct check check_overhead(struct budget budget, const struct load_result *result,
                                   const struct load_row *row)
{
    const struct estimate decoding = row->overheads[MEASURE_DECODING],
                          leading = row->overheads[load_leading_measure(result)];
    const struct estimate overhead =
        leading.high > decoding.high || isnan(decoding.value) ? leading : decoding;
    struct check check = budget_check_overhead(budget, overhead);
    if (check.grade == GRADE_UNMEASURABLE)
        check.note = isnan(overhead.low)
                         ? "it needs 8 paired rounds: raise --requests or --output-tokens"
                         : "too near the limit to tell: raise --requests on a quiet machine, or "
                           "move the limit";
    return check;
}

/* A pass means nothing if some requests failed, or the adapter may not have been applied. */
static struct check doubt_pass(struct check check, const struct load_result *result)
{
    if (check.grade == GRADE_PASSED && load_result_failures(result) > 0)
        return budget_check_unmeasurable(check.budget,
                                         "some requests failed: see the server's log");
    if (check.grade == GRADE_PASSED && result->server.text_check == TEXT_SAME &&
        estimate_may_be(result->rows[0].overheads[MEASURE_DECODING], 0))
        return budget_check_unmeasurable(
            check.budget,
            "the adapter changed neither the text nor the time: check that the server applies it");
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
    const char *const too_few = "too few tokens were streamed: raise --requests or --output-tokens";
    const struct {
        double value;
        const char *lack;
    } metrics[METRIC_COUNT] = {
        [METRIC_MEDIAN] = {row->inter_token.p50, too_few},
        [METRIC_P99] = {row->inter_token.p99, too_few},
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
        return check_overhead(budget, result, row);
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
        checks[i] = doubt_pass(check_budget(budgets->list[i], result, &result->rows[row]), result);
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
        if (!is_judged ||
            (check == &verdict.checks[CONVOY_FRAGMENTATION] && load_has_server(&result->spec)))
            check->value = NAN;
        else if (isnan(check->value))
            check->grade = GRADE_UNMEASURABLE;
        else
            check->grade = check->value > check->limit        ? GRADE_FAILED
                           : load_result_failures(result) > 0 ? GRADE_UNMEASURABLE
                                                              : GRADE_PASSED;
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

static bool awaits_limit(const struct load_result *result, const struct load_row *row)
{
    const struct row_limits *const limits = &result->spec.limits;
    const struct budget overhead = {METRIC_OVERHEAD, limits->overhead};
    return (limits->p99_ns > 0 && row->inter_token.samples < P99_SAMPLES) ||
           (limits->overhead > 0 &&
            check_overhead(overhead, result, row).grade == GRADE_UNMEASURABLE);
}

/* Failed requests can leave a round unpaired, so the wait for an interval has a bound too. */
bool load_may_end(const struct load_result *result, int64_t elapsed_ns)
{
    const enum load_measure leading = load_leading_measure(result);
    bool has_intervals = true, has_settled = true, awaits = false;
    for (const struct load_row *row = result->rows;
         row < result->rows + result->spec.side_count - 1; row++) {
        has_intervals &= !isnan(row->overheads[leading].low);
        has_settled &= row->has_settled[leading] && (row->has_settled[MEASURE_PROMPT] ||
                                                     isnan(row->typical_ns[MEASURE_PROMPT]) ||
                                                     result->spec.traffic.concurrency > 1);
        awaits |= awaits_limit(result, row);
    }
    if (!has_intervals && result->rounds < (size_t)3 * PAIRED_MIN_ROUNDS)
        return false;
    if (awaits)
        return elapsed_ns / EXTRA_TIME_FACTOR >= result->spec.longest_ns;
    return has_settled || !has_intervals || elapsed_ns >= result->spec.longest_ns;
}
