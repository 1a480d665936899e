#include "report/budget.h"

#include <string.h>

#include "base/sizes.h"
#include "engine/stopping.h"
#include "workloads/catalog.h"

static struct quantity format_watts(double watts)
{
    return quantity_format("%s W", units_number(watts).text);
}

static struct quantity format_hours(double hours)
{
    return quantity_format("%s h", units_number(hours).text);
}

const struct metric_kind metric_kinds[METRIC_COUNT] = {
    [METRIC_MEDIAN] = {"median", "500us", .format = units_duration},
    [METRIC_P99] = {"p99", "2ms", .format = units_duration},
    [METRIC_MEMORY] = {"memory", "64MiB", .format = units_bytes},
    [METRIC_WATTS] = {"watts", "5", .needs_energy = true, .format = format_watts},
    [METRIC_CALLS_PER_JOULE] = {"calls-per-joule", "1000", true, true, units_number},
    [METRIC_BATTERY] = {"battery", "8h", true, true, format_hours},
    [METRIC_OVERHEAD] = {"overhead", "5%", .format = percent_visible},
};

const struct latency_class latency_classes[LATENCY_CLASS_COUNT] = {
    {"real-time", 16.67e6}, {"interactive", 100e6}, {"batch", 1e9}};

const char *latency_class_name(double step_ns)
{
    for (size_t i = 0; i < LATENCY_CLASS_COUNT; i++)
        if (step_ns < latency_classes[i].limit_ns)
            return latency_classes[i].name;
    return isnan(step_ns) ? NULL : "slower than batch";
}

struct check budget_check(struct budget budget, double value, const char *note)
{
    if (isnan(value))
        return (struct check){budget, value, GRADE_UNMEASURABLE, .note = note};
    const bool holds =
        metric_kinds[budget.metric].is_floor ? value > budget.limit : value < budget.limit;
    return (struct check){budget, value, .grade = holds ? GRADE_PASSED : GRADE_FAILED};
}

static struct check check_median(struct budget budget, const struct latency *ns)
{
    struct check check = budget_check(budget, ns->median, NULL);
    if (ns->round.low < budget.limit && budget.limit < ns->round.high)
        check.note = "the limit lies within its interval, so another run may differ";
    return check;
}

struct check budget_check_unmeasurable(struct budget budget, const char *cause)
{
    struct check check = budget_check(budget, NAN, cause);
    check.is_known_unmeasurable = true;
    return check;
}

struct check budget_check_at_least(struct check undecided, double bound)
{
    if (!(bound >= undecided.budget.limit))
        return undecided;
    return (struct check){undecided.budget, bound, GRADE_FAILED, .is_at_least = true};
}

struct check budget_check_overhead(struct budget budget, struct estimate overhead)
{
    if (isnan(overhead.low))
        return budget_check(budget, NAN, "it needs 8 rounds, with the adapter and without");
    if (overhead.high < budget.limit || overhead.low >= budget.limit)
        return budget_check(budget, overhead.value, NULL);
    return (struct check){budget,
                          overhead.value,
                          GRADE_UNMEASURABLE,
                          .note = "too near the limit to tell: give a longer --time on a quiet "
                                  "machine, or move the limit",
                          .low = overhead.low,
                          .high = overhead.high};
}

static struct check check_row_overhead(struct budget budget, const struct variant_result *row)
{
    if (!row->variant.base)
        return budget_check_unmeasurable(
            budget, row->variant.plugin.path
                        ? "a plugin has no run without the adapter: limit its median instead"
                        : "this row has no run without the adapter: use --workload layer or dora, "
                          "with --impl tuned");
    return budget_check_overhead(budget, row->overhead);
}

static struct check check_missing_p99(struct budget budget, const struct sampling_rules *rules)
{
    const size_t cap = stopping_sample_cap(rules);
    if (cap == 0 || cap >= P99_SAMPLES)
        return budget_check(budget, NAN, "the case ended before the 100 samples that a p99 needs");
    return budget_check_unmeasurable(
        budget, rules->max_samples > 0 ? "a p99 needs 100 samples: raise --max-samples to 100"
                                       : "a p99 needs 100 samples: raise --cv-give-up to 100");
}

/*
 * With too few samples for a p99, any time that two samples reach is a lower bound on the p99 of
 * 100. When calls are timed in groups, a slow call can hide in its group's mean, but cannot take
 * longer than the whole group.
 */
static struct check check_p99(struct budget budget, const struct case_result *result,
                              const struct variant_result *row)
{
    const struct latency *const ns = &row->ns;
    const double group_ns = ns->p99 * (double)row->calls_per_sample;
    if (isnan(ns->p99))
        return budget_check_at_least(
            check_missing_p99(budget, &result->rules),
            result->rounds < 2 ? (double)NAN : fmax(ns->round.value, fmax(ns->median, ns->p95)));
    if (ns->p99 >= budget.limit || group_ns < budget.limit)
        return budget_check(budget, ns->p99, NULL);
    return (struct check){
        budget,
        NAN,
        GRADE_UNMEASURABLE,
        .note =
            "calls this short are timed in groups: set the limit above that, or limit the median",
        .low = ns->p99,
        .high = group_ns};
}

static struct check check_metric(struct budget budget, const struct case_result *result,
                                 const struct variant_result *measured)
{
    switch (budget.metric) {
    case METRIC_MEDIAN:
        return check_median(budget, &measured->ns);
    case METRIC_P99:
        return check_p99(budget, result, measured);
    case METRIC_MEMORY:
        return budget_check(budget, measured->memory_bytes, NULL);
    case METRIC_WATTS:
        return budget_check(budget, measured->energy.watts, NO_ENERGY_READ);
    case METRIC_CALLS_PER_JOULE:
        return budget_check(budget, 1 / measured->energy.joules_per_call, NO_ENERGY_READ);
    case METRIC_BATTERY:
        return budget_check(budget, measured->energy.battery_hours, NO_BATTERY_READ);
    default:
        return check_row_overhead(budget, measured);
    }
}

struct check budget_check_row(struct budget budget, const struct case_result *result, size_t row)
{
    const struct variant_result *const measured = &result->variants[row];
    if (measured->failed)
        return budget_check(budget, NAN, "the row has an error");
    const struct check check = check_metric(budget, result, measured);
    if (check.is_known_unmeasurable)
        return check;
    if (measured->samples == 0)
        return budget_check(budget, NAN, "it was not timed");
    const bool was_cut_short = result->stop == STOP_INTERRUPTED &&
                               result->rounds < PAIRED_MIN_ROUNDS && budget.metric != METRIC_MEMORY;
    return was_cut_short && check.grade != GRADE_FAILED
               ? budget_check(budget, NAN, "it was interrupted")
               : check;
}

/* True for a row that is the no-adapter reference of a checked row. It has no overhead itself. */
static bool is_base_of_a_subject(const struct case_result *result, size_t row)
{
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant *const other = &result->variants[i].variant;
        if (other->is_subject && other->base == result->variants[row].variant.implementation)
            return true;
    }
    return false;
}

/* The default limit on the median, or NaN if the case has none. */
static double default_limit_ns(const struct case_result *result)
{
    static const struct {
        const struct workload *workload;
        size_t size; /* 0 for any */
        double limit_ns;
    } defaults[] = {
        {&forward_workload, 768, 500e3},
        {&forward_workload, 4096, 1e6},
        {&backward_workload, 0, 100e3},
        {&ewc_workload, 0, 200e3},
    };
    const struct problem *const problem = &result->problem;
    for (size_t i = 0; i < COUNT_OF(defaults) && problem->rank == 2 && problem->batch == 1; i++) {
        const size_t size = defaults[i].size;
        if (defaults[i].workload == result->workload &&
            (size == 0 || (problem->in == size && problem->out == size)))
            return defaults[i].limit_ns;
    }
    return NAN;
}

size_t budgets_check_row(const struct budgets *budgets, const struct case_result *result,
                         size_t row, struct check *checks)
{
    if (!result->variants[row].variant.is_subject)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < budgets->count; i++)
        if (budgets->list[i].metric != METRIC_OVERHEAD || !is_base_of_a_subject(result, row))
            checks[count++] = budget_check_row(budgets->list[i], result, row);
    const struct budget default_budget = {METRIC_MEDIAN, default_limit_ns(result)};
    if (!isnan(default_budget.limit)) {
        checks[count] = budget_check_row(default_budget, result, row);
        checks[count++].is_advisory = !budgets->enforces_default;
    } else if (budgets->enforces_default) {
        checks[count++] = budget_check_unmeasurable(
            default_budget, "only forward at 768 or 4096, backward and ewc have one, "
                            "at rank 2 and batch 1: write a limit, as 'median<2ms'");
    }
    return count;
}

enum grade checks_grade(const struct check *checks, size_t count)
{
    enum grade worst = GRADE_NONE;
    for (size_t i = 0; i < count; i++)
        if (!checks[i].is_advisory && checks[i].grade > worst)
            worst = checks[i].grade;
    return worst;
}

bool checks_need_more_rounds(const struct check *checks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (checks[i].budget.metric == METRIC_OVERHEAD && checks[i].grade == GRADE_UNMEASURABLE &&
            !checks[i].is_known_unmeasurable)
            return true;
    return false;
}

double budgets_limit(const struct budgets *budgets, enum metric metric)
{
    double limit = NAN;
    for (size_t i = 0; i < budgets->count; i++)
        if (budgets->list[i].metric == metric)
            limit = (metric_kinds[metric].is_floor ? fmax : fmin)(limit, budgets->list[i].limit);
    return limit;
}

struct row_limits budgets_row_limits(const struct budgets *budgets)
{
    return (struct row_limits){.median_ns = fmax(0, budgets_limit(budgets, METRIC_MEDIAN)),
                               .p99_ns = fmax(0, budgets_limit(budgets, METRIC_P99)),
                               .memory_bytes = fmax(0, budgets_limit(budgets, METRIC_MEMORY)),
                               .overhead = fmax(0, budgets_limit(budgets, METRIC_OVERHEAD))};
}

struct remark check_describe(const struct check *check)
{
    const struct metric_kind *const kind = &metric_kinds[check->budget.metric];
    struct remark remark = {""};
    if (isnan(check->budget.limit))
        SAY(&remark, "default: %s", grade_name(check->grade));
    else
        SAY(&remark, "%s %c %s%s: %s", kind->name, kind->is_floor ? '>' : '<',
            kind->format(check->budget.limit).text, check->is_advisory ? " (default)" : "",
            grade_name(check->grade));
    if (check->low < check->high)
        SAY(&remark, ", between %s and %s", kind->format(check->low).text,
            kind->format(check->high).text);
    else if (!isnan(check->value))
        SAY(&remark, ", at %s%s", kind->format(check->value).text,
            check->is_at_least ? " or more" : "");
    if (check->note)
        SAY(&remark, "; %s", check->note);
    return remark;
}

const char *grade_name(enum grade grade)
{
    static const char *const names[] = {[GRADE_PASSED] = "passed",
                                        [GRADE_UNMEASURABLE] = "not measurable",
                                        [GRADE_FAILED] = "failed"};
    return names[grade];
}
