#include "features/run/recommend.h"

#include "features/fusion/winner.h"
#include "report/wording.h"

struct failure {
    const struct case_result *result;
    const struct variant_result *row;
    struct check check;
};

/* Each writes its advice, or leaves the remark empty if it does not apply. */
typedef void adviser(const struct failure *failure, struct remark *remark);

static bool is_about_time(const struct failure *failure)
{
    return failure->check.budget.metric == METRIC_MEDIAN ||
           failure->check.budget.metric == METRIC_P99;
}

static void advise_on_disturbance(const struct failure *failure, struct remark *remark)
{
    char causes[512];
    conditions_describe(&failure->result->conditions, causes, sizeof causes);
    if (is_about_time(failure) && *causes)
        SAY(remark, "Measure again on a quiet machine first: %s.", causes);
}

static void advise_another_row(const struct failure *failure, struct remark *remark)
{
    const struct case_result *const result = failure->result;
    const struct metric_kind *const kind = &metric_kinds[failure->check.budget.metric];
    for (size_t i = 0; i < result->row_count && !*remark->text; i++) {
        const struct check other = budget_check_row(failure->check.budget, result, i);
        if (other.grade == GRADE_PASSED && winner_is_candidate(result, i))
            SAY(remark, "%s meets the budget, at %s.", result->variants[i].variant.name,
                kind->format(other.value).text);
    }
}

static void advise_on_outliers(const struct failure *failure, struct remark *remark)
{
    const struct variant_result *const row = failure->row;
    if (failure->check.budget.metric == METRIC_P99 && row->ns.median < failure->check.budget.limit)
        SAY(remark,
            "The median, %s, is within the budget, and %s of the samples are outliers: `loraprof "
            "doctor` lists what interrupts this machine.",
            units_duration(row->ns.median).text,
            units_percent((double)row->outliers / (double)row->samples).text);
}

static bool has_smaller_dtype(const struct failure *failure)
{
    return !failure->row->variant.plugin.path &&
           dtype_bytes(failure->row->facts.dtype) > dtype_bytes(DTYPE_Q4_0) &&
           failure->result->workload->dtypes & 1u << DTYPE_Q4_0;
}

static void advise_from_roofline(const struct failure *failure, struct remark *remark)
{
    const struct roof *const roof = &failure->row->roof;
    if (!is_about_time(failure) || roof->bound == BOUND_UNKNOWN)
        return;
    const double floor_ns = failure->row->ns.median * roof->share;
    const char *fix = "`loraprof tune` may close the gap";
    if (floor_ns >= failure->check.budget.limit && roof->bound == BOUND_COMPUTE)
        fix = "take more --threads, or a smaller batch or rank";
    else if (floor_ns >= failure->check.budget.limit)
        fix = has_smaller_dtype(failure) ? "read fewer bytes, with a narrower --dtype"
                                         : "read fewer bytes, with a smaller case";
    SAY(remark, "It runs at %s of the %s limit, which allows an estimated %s at best: %s.",
        units_percent(roof->share).text, roof_limit_name(roof), units_duration(floor_ns).text, fix);
}

static void advise_on_memory(const struct failure *failure, struct remark *remark)
{
    const struct variant_facts *const facts = &failure->row->facts;
    const double state = facts_state_bytes(facts);
    const char *const lighter = has_smaller_dtype(failure) ? "a narrower --dtype" : "a lower rank";
    if (failure->check.budget.metric == METRIC_MEMORY)
        SAY(remark, "Weights and their state take %s, and inputs and outputs %s: try %s.",
            units_bytes(state).text, units_bytes(facts->activation_bytes).text,
            state > facts->activation_bytes ? lighter : "a smaller batch");
}

static void advise_on_power(const struct failure *failure, struct remark *remark)
{
    const double idle = failure->result->idle.watts, active = failure->row->energy.watts;
    if (!metric_kinds[failure->check.budget.metric].needs_energy || isnan(idle + active))
        return;
    SAY(remark, "The meter read %s W at work and %s W idle: %s.", units_number(active).text,
        units_number(idle).text,
        2 * idle > active ? "most of that is not this kernel's, so close other programs"
                          : "try fewer --threads or a lower clock");
}

/* The adapter's work is in proportion to its rank. */
static void advise_lower_rank(const struct failure *failure, struct remark *remark)
{
    const size_t rank = failure->result->problem.rank;
    const double fitting = floor((double)rank * failure->check.budget.limit / failure->check.value);
    if (failure->check.budget.metric != METRIC_OVERHEAD)
        return;
    SAY(remark, "Rank %zu costs %s, so ", rank, percent_visible(failure->check.value).text);
    if (fitting >= 1)
        SAY(remark, "an estimated rank of %.0f fits; or merge.", fitting);
    else
        SAY(remark, "no rank is likely to fit: merge.");
}

struct remark recommend(const struct case_result *result, size_t row, const struct check *check)
{
    static adviser *const advisers[] = {
        advise_on_disturbance, advise_lower_rank, advise_another_row, advise_on_outliers,
        advise_from_roofline,  advise_on_memory,  advise_on_power,    NULL};
    const struct failure failure = {result, &result->variants[row], *check};
    struct remark remark = {""};
    for (size_t i = 0; check->grade == GRADE_FAILED && advisers[i] && !*remark.text; i++)
        advisers[i](&failure, &remark);
    return remark;
}
