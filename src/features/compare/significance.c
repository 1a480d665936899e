#include "features/compare/significance.h"

#include "stats/order.h"

/* One-sided, since only a slow-down is an alarm. */
#define ALPHA 0.05

/* Real changes in both directions pass for scatter, so it may hide only this much of them. */
#define MOST_SCATTER 0.05

/* Kernels do not feel a machine's drift alike, so this share of it stays in their ratio. */
#define DRIFT_LEFT 0.1
#define MOST_DRIFT_LEFT 0.04

/* More than a machine drifts, so a baseline of our own that is this much slower has regressed. */
#define BEYOND_DRIFT 0.5

enum { FEWEST_CASES_FOR_SCATTER = 6, MOST_FREEDOM = 100 };

struct gate {
    struct change_limits rules;
    double scatter[2]; /* by whether drift is left in */
    double alpha;
    double critical_t[MOST_FREEDOM + 1]; /* at that alpha, by degrees of freedom; 0 until needed */
};

static bool is_tested(const struct change *change)
{
    return change->outcome == OUTCOME_PASS;
}

static bool runs_library(const struct change *change)
{
    return labels_name_library(change_row(change)->labels->of[LABEL_IMPL]);
}

/*
 * Noise moves rows both ways, and a change of code mostly one way. So the smaller of the two
 * tails, each at one standard deviation, measures the noise.
 */
static double find_scatter(const struct change *changes, size_t count, bool by_time, double *values)
{
    size_t rows = 0, cases = 0;
    const struct timing *last = NULL;
    for (const struct change *change = changes; change < changes + count; change++) {
        if (!is_tested(change) || (change->measure == MEASURE_TIME) != by_time)
            continue;
        values[rows++] = change->log_slowdown.value;
        cases += !last || timing_order(last, change_row(change), LABEL_IMPL) != 0;
        last = change_row(change);
    }
    if (cases < FEWEST_CASES_FOR_SCATTER)
        return 0;
    order_sort(values, rows);
    const double tail =
        fmin(-order_quantile(values, rows, 0.16), order_quantile(values, rows, 0.84));
    return fmin(fmax(tail, 0), MOST_SCATTER);
}

static double critical_t(struct gate *gate, double degrees_of_freedom)
{
    const size_t freedom = (size_t)fmax(1, fmin(degrees_of_freedom, MOST_FREEDOM));
    if (gate->critical_t[freedom] == 0)
        gate->critical_t[freedom] = welch_critical_t(2 * gate->alpha, (double)freedom);
    return gate->critical_t[freedom];
}

/*
 * Half the interval, as a logarithm. Repeats show placement and drift in their own scatter, but may
 * share their pages, so half of placement stays.
 */
static double margin_around(struct gate *gate, const struct change *change, double standard_error,
                            double degrees_of_freedom)
{
    const double own = critical_t(gate, degrees_of_freedom) * standard_error;
    const double shown =
        critical_t(gate, MOST_FREEDOM) * gate->scatter[change->measure == MEASURE_TIME];
    const double per_run = 0.5 / change->sides[OLD].used + 0.5 / change->sides[NEW].used;
    const double placement = log1p(gate->rules.placement) * fmax(sqrt(per_run), 0.5);
    const double drift = fmax(fabs(log1p(change_drift(change))), 0);
    return fmax(own + placement, shown) + per_run * fmin(DRIFT_LEFT * drift, MOST_DRIFT_LEFT);
}

static double margin_of(struct gate *gate, const struct change *change)
{
    return margin_around(gate, change, sqrt(change->log_slowdown.variance),
                         change->log_slowdown.degrees_of_freedom);
}

static size_t count_clear(struct gate *gate, const struct change *changes, size_t count)
{
    size_t clear = 0;
    const double line = log1p(gate->rules.fail);
    for (const struct change *change = changes; change < changes + count; change++)
        clear += is_tested(change) && change->log_slowdown.value > line &&
                 change->log_slowdown.value - margin_of(gate, change) > line;
    return clear;
}

/*
 * Benjamini and Hochberg's rule: alpha is shared out among the rows, and grows again with the
 * number that fail. If nothing has regressed, the chance of any alarm stays under alpha.
 */
static void share_alpha(struct gate *gate, const struct change *changes, size_t count)
{
    size_t tested = 0;
    for (size_t i = 0; i < count; i++)
        tested += is_tested(&changes[i]);
    for (size_t claimed = tested; claimed > 0;) {
        *gate = (struct gate){gate->rules,
                              {gate->scatter[0], gate->scatter[1]},
                              .alpha = ALPHA * (double)claimed / (double)tested};
        const size_t clear = count_clear(gate, changes, count);
        if (clear >= claimed || claimed == 1)
            return;
        claimed = clear > 0 ? clear : 1;
    }
}

/* These hold for all of a row's figures. */
static enum doubt doubt_about_run(const struct change *change)
{
    const struct timing *const old = change->sides[OLD].row, *const new = change->sides[NEW].row;
    if (new->soundness == UNSOUND_HOT || old->soundness == UNSOUND_HOT)
        return DOUBT_HOT;
    if (change->measure == MEASURE_TIME && new->labels->of[LABEL_DISTURBANCES][0])
        return DOUBT_DISTURBED;
    return DOUBT_NONE;
}

static enum doubt doubt_about(const struct change *change, struct change_limits rules)
{
    if (doubt_about_run(change) != DOUBT_NONE)
        return doubt_about_run(change);
    if (change->outcome == OUTCOME_DRIFT && change->slowdown.low <= BEYOND_DRIFT)
        return DOUBT_OWN_BASELINE;
    if (change->same_machine && runs_library(change))
        return DOUBT_LIBRARY;
    if (change->measure == MEASURE_SPEEDUP &&
        (double)change->log_slowdown_of_medians < log1p(rules.warn))
        return DOUBT_MEDIANS;
    return DOUBT_NONE;
}

static enum outcome outcome_of(const struct change *change, struct change_limits rules)
{
    const struct estimate slowdown = change->slowdown;
    if (change->outcome == OUTCOME_DRIFT && (runs_library(change) || slowdown.low <= rules.fail))
        return OUTCOME_DRIFT;
    if (slowdown.low > rules.fail && change->doubt == DOUBT_NONE)
        return OUTCOME_REGRESSION;
    if (slowdown.low > rules.warn)
        return OUTCOME_WARNING;
    if (slowdown.value > rules.fail)
        return OUTCOME_UNCLEAR;
    return (1 + slowdown.high) * (1 + rules.warn) < 1 ? OUTCOME_FASTER : OUTCOME_PASS;
}

/* The baseline's row shows what a disturbance did to the slow calls, but not to the typical one. */
static enum doubt doubt_about_figure(const struct change *change, double low, double line)
{
    const enum doubt doubt = doubt_about_run(change);
    return doubt == DOUBT_DISTURBED && low - fmax(change->log_slowdown.value, 0) > line ? DOUBT_NONE
                                                                                        : doubt;
}

static void judge_figure(struct gate *gate, struct change *change, enum statistic figure)
{
    struct figure_change *const own = &change->figures[figure];
    if (isnan(own->value))
        return;
    const double line = log1p(gate->rules.fail), error = (double)own->standard_error;
    const double margin = margin_around(gate, change, error, (double)own->degrees_of_freedom);
    const double beyond_noise = (double)own->low, low = beyond_noise - margin;
    const enum doubt doubt = low > line ? doubt_about_figure(change, low, line) : DOUBT_NONE;
    own->low = (float)low;
    own->high += (float)margin;
    if (low > line && doubt == DOUBT_NONE)
        own->outcome = OUTCOME_REGRESSION;
    else if (low > log1p(gate->rules.warn))
        own->outcome = OUTCOME_WARNING;
    else
        own->outcome = beyond_noise - error > line ? OUTCOME_UNCLEAR : OUTCOME_PASS;
    if (doubt != DOUBT_NONE)
        change->doubt = doubt;
    if (own->outcome <= OUTCOME_UNCLEAR && own->outcome < change->outcome)
        change->outcome = own->outcome;
}

struct alarm_findings alarms_raise(struct change *changes, size_t count, struct change_limits rules,
                                   double *scratch)
{
    struct gate gate = {
        rules,
        {find_scatter(changes, count, false, scratch), find_scatter(changes, count, true, scratch)},
        .alpha = ALPHA,
    };
    share_alpha(&gate, changes, count);
    size_t tested = 0;
    for (struct change *change = changes; change < changes + count; change++) {
        const double value = change->log_slowdown.value;
        if (isnan(value))
            continue;
        const double margin = margin_of(&gate, change);
        if (is_tested(change))
            scratch[tested++] = margin;
        change->slowdown =
            (struct estimate){expm1(value), expm1(value - margin), expm1(value + margin)};
        if (change->slowdown.low > rules.fail)
            change->doubt = doubt_about(change, rules);
        change->outcome = change->typical_outcome = outcome_of(change, rules);
        for (enum statistic figure = 0; figure < STATISTIC_COUNT; figure++)
            judge_figure(&gate, change, figure);
    }
    order_sort(scratch, tested);
    return (struct alarm_findings){fmax(gate.scatter[0], gate.scatter[1]),
                                   expm1(log1p(rules.fail) + order_quantile(scratch, tested, 0.5))};
}
