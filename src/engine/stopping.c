#include "engine/stopping.h"

#define LEAST_UNRELATED_NS (500 * NS_PER_MS)

size_t stopping_sample_cap(const struct sampling_rules *rules)
{
    return rules->max_samples == 0 && rules->stop == STOP_RULE_CV ? rules->cv.give_up
                                                                  : rules->max_samples;
}

static bool is_median_settled(const struct variant_result *row)
{
    return estimate_spread(row->ns.round) <= paired_target_spread(1);
}

bool stopping_has_settled(const struct case_result *result, const struct variant_result *row,
                          enum versus versus)
{
    const struct comparison *const comparison = &row->versus[versus];
    if (!comparison->exists)
        return is_median_settled(row);
    /* These two are read as amounts, not as verdicts. */
    if (versus == VERSUS_BASE || versus == VERSUS_UNFUSED)
        return estimate_spread(comparison->rounds) <=
               paired_target_spread(comparison->rounds.value);
    /* Unrelated kernels react differently to other load, which a few quiet rounds would hide. */
    return comparison_is_settled(comparison) &&
           (comparison->is_related || result->sampled_ns >= LEAST_UNRELATED_NS ||
            4 * result->sampled_ns >= result->rules.max_ns);
}

/* True for the rows of a subject's provider, and for all rows if there is no subject. */
static bool is_asked_about(const struct case_result *result, const struct variant_result *row)
{
    bool has_subject = false;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant *const other = &result->variants[i].variant;
        if (other->is_subject &&
            other->implementation->provider == row->variant.implementation->provider)
            return true;
        has_subject |= other->is_subject;
    }
    return !has_subject;
}

static bool must_settle(const struct case_result *result, const struct variant_result *row,
                        enum versus versus)
{
    if (versus == VERSUS_BASE && !(overhead_is_meaningful(row) && is_asked_about(result, row)))
        return false;
    return row->versus[versus].exists && (versus != VERSUS_BASELINE || row->variant.is_subject ||
                                          !result_is_reference(result, row));
}

/* Every verdict and overhead is settled. Where there is none to settle, every median is. */
static bool is_precise(const struct case_result *result)
{
    bool compared = false, comparisons_settled = true, medians_settled = true;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        for (enum versus versus = 0; versus < VERSUS_COUNT; versus++) {
            if (!must_settle(result, row, versus))
                continue;
            compared = true;
            comparisons_settled &= stopping_has_settled(result, row, versus);
        }
        if (!row->failed)
            medians_settled &= is_median_settled(row);
    }
    return compared ? comparisons_settled : medians_settled;
}

static bool is_over(double value, double limit)
{
    return limit > 0 && value >= limit;
}

static bool contains(struct estimate interval, double limit)
{
    return limit > 0 && interval.low < limit && limit <= interval.high;
}

/*
 * To a third either way, so that its interval spans one doubling; or to within the usual limit, of
 * which only the part above zero counts, as an adapter saves no time.
 */
static bool is_narrow(struct estimate overhead)
{
    return overhead.high - fmax(overhead.low, 0) <=
           fmax(USUAL_OVERHEAD_LIMIT, overhead.value * 2 / 3);
}

/*
 * Every subject's overhead is known. Short rounds in a row share one state of the machine, so that
 * takes an eighth of the time; and half for one that may lie on either side of the usual limit. A
 * case without overheads must be precise instead.
 */
static bool knows_overheads(const struct case_result *result)
{
    const bool has_time = 2 * result->sampled_ns < result->rules.max_ns;
    bool has_overhead = false, are_known = 8 * result->sampled_ns >= result->rules.max_ns;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (!row->variant.is_subject || !row->versus[VERSUS_BASE].exists)
            continue;
        const struct estimate overhead = estimate_overhead(row->versus[VERSUS_BASE].rounds);
        has_overhead = true;
        are_known &= is_narrow(overhead) && !(has_time && contains(overhead, USUAL_OVERHEAD_LIMIT));
    }
    return has_overhead ? are_known : is_precise(result);
}

/* A p99 fails early: half the rounds have a sample above their median, and two are too many. */
static bool has_failed(const struct variant_result *row, const struct row_limits *limits)
{
    return is_over(row->ns.round.value, limits->p99_ns) ||
           is_over(fmin(row->ns.round.low, row->ns.median), limits->median_ns) ||
           is_over(row->memory_bytes, limits->memory_bytes) ||
           is_over(row->overhead.low, limits->overhead) ||
           row->versus[VERSUS_BASELINE].speedup.high < limits->least_speedup;
}

/* An interval may never leave its limit, so the wait for that has a bound. */
static bool needs_more_for_limits(const struct case_result *result)
{
    const struct row_limits *const limits = &result->rules.limits;
    const bool has_time = result->sampled_ns / EXTRA_TIME_FACTOR < result->rules.max_ns;
    bool awaits = false;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        if (!row->variant.is_subject || row->failed)
            continue;
        if (has_failed(row, limits))
            return false;
        awaits |= limits->p99_ns > 0 && row->samples < P99_SAMPLES;
        awaits |=
            has_time && (contains(row->overhead, limits->overhead) ||
                         contains(row->versus[VERSUS_BASELINE].speedup, limits->least_speedup));
    }
    return awaits;
}

static bool is_settled_by_rule(const struct case_result *result)
{
    if (result->rules.stop == STOP_RULE_OVERHEAD)
        return knows_overheads(result);
    return result->rules.stop == STOP_RULE_PRECISE && is_precise(result);
}

enum stop stopping_decide(const struct case_result *result)
{
    const struct sampling_rules *const rules = &result->rules;
    if (rules->lasts_ns > 0)
        return result->elapsed_ns >= rules->lasts_ns ? STOP_TIME : STOP_RUNNING;
    if (result->rounds < PAIRED_MIN_ROUNDS)
        return STOP_RUNNING;

    const size_t cap = stopping_sample_cap(rules);
    bool enough = true, converged = true, capped = cap > 0;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        enough &= row->failed || row->samples >= rules->min_samples;
        capped &= row->failed || row->samples >= cap;
        converged &= row->failed || row->cv_converged;
    }
    if (needs_more_for_limits(result))
        return capped ? STOP_SAMPLES : STOP_RUNNING;
    if (enough && result->sampled_ns >= rules->min_ns) {
        if (rules->stop == STOP_RULE_CV && converged)
            return STOP_CV;
        if (is_settled_by_rule(result))
            return STOP_PRECISE;
    }
    if (capped)
        return STOP_SAMPLES;
    const bool may_time_out = enough || !rules->min_samples_outrank_time;
    return may_time_out && result->sampled_ns >= rules->max_ns ? STOP_TIME : STOP_RUNNING;
}
