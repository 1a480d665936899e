/* Decides which changes are larger than noise, allowing for the number of rows. */
#include "features/compare/change.h"
#include "stats/order.h"

/* The significance level. The test is one-sided, since only a slowdown matters. */
#define ALPHA 0.05

/* Real changes in both directions look like scatter, so the scatter is capped at this. */
#define MAX_SCATTER 0.05

/* A machine's drift affects kernels unequally, so this share of it stays in their ratio. */
#define DRIFT_SHARE 0.1
#define MAX_DRIFT_MARGIN 0.04

/* No machine drifts this much, so one of our own baselines that slows by more has regressed. */
#define MAX_DRIFT 0.5

enum { FEWEST_CASES_FOR_SCATTER = 6, MAX_DEGREES = 100 };

struct test {
    struct change_limits limits;
    double scatter[2]; /* of rows compared with a baseline; and by time alone */
    double alpha;
    double critical_t[MAX_DEGREES + 1]; /* at that alpha, by degrees of freedom; 0 until needed */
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
 * Estimates the noise from how all the rows changed. Noise moves rows both ways and a code change
 * mostly one way, so it takes the smaller of the 16th and 84th percentiles' distances from zero.
 */
static double find_scatter(const struct change *changes, size_t count, bool by_time, double *values)
{
    size_t rows = 0, cases = 0;
    const struct timed_row *last = NULL;
    for (const struct change *change = changes; change < changes + count; change++) {
        if (!is_tested(change) || (change->basis == BASIS_TIME) != by_time)
            continue;
        values[rows++] = change->log_slowdown.value;
        cases += !last || timed_row_order(last, change_row(change), LABEL_IMPL) != 0;
        last = change_row(change);
    }
    if (cases < FEWEST_CASES_FOR_SCATTER)
        return 0;
    order_sort(values, rows);
    const double tail =
        fmin(-order_quantile(values, rows, 0.16), order_quantile(values, rows, 0.84));
    return fmin(fmax(tail, 0), MAX_SCATTER);
}

static double critical_t(struct test *test, double degrees_of_freedom)
{
    const size_t freedom = (size_t)fmax(1, fmin(degrees_of_freedom, MAX_DEGREES));
    if (test->critical_t[freedom] == 0)
        test->critical_t[freedom] = welch_critical_t(2 * test->alpha, (double)freedom);
    return test->critical_t[freedom];
}

/*
 * Half the interval's width, as a logarithm. Repeats already show drift and placement in their
 * variance, so those allowances shrink with more repeats. Half of the placement allowance stays,
 * because repeats may get the same pages.
 */
static double margin_around(struct test *test, const struct change *change, double standard_error,
                            double degrees_of_freedom)
{
    const double own = critical_t(test, degrees_of_freedom) * standard_error;
    const double from_scatter =
        critical_t(test, MAX_DEGREES) * test->scatter[change->basis == BASIS_TIME];
    const double per_run = 0.5 / change->sides[OLD].used + 0.5 / change->sides[NEW].used;
    const double placement = log1p(test->limits.placement) * fmax(sqrt(per_run), 0.5);
    const double drift = fmax(fabs(log1p(change_drift(change))), 0);
    return fmax(own + placement, from_scatter) +
           per_run * fmin(DRIFT_SHARE * drift, MAX_DRIFT_MARGIN);
}

static double margin_of(struct test *test, const struct change *change)
{
    return margin_around(test, change, sqrt(change->log_slowdown.variance),
                         change->log_slowdown.degrees_of_freedom);
}

static size_t count_failing(struct test *test, const struct change *changes, size_t count)
{
    size_t failing = 0;
    const double limit = log1p(test->limits.fail);
    for (const struct change *change = changes; change < changes + count; change++)
        failing += is_tested(change) && change->log_slowdown.value > limit &&
                   change->log_slowdown.value - margin_of(test, change) > limit;
    return failing;
}

/*
 * The Benjamini-Hochberg procedure: alpha is divided by the number of rows, and multiplied by the
 * number that fail. If nothing has regressed, the chance that any row fails is under ALPHA.
 */
static void adjust_alpha(struct test *test, const struct change *changes, size_t count)
{
    size_t tested = 0;
    for (size_t i = 0; i < count; i++)
        tested += is_tested(&changes[i]);
    for (size_t assumed = tested; assumed > 0;) {
        *test = (struct test){test->limits,
                              {test->scatter[0], test->scatter[1]},
                              .alpha = ALPHA * (double)assumed / (double)tested};
        const size_t failing = count_failing(test, changes, count);
        if (failing >= assumed || assumed == 1)
            return;
        assumed = failing > 0 ? failing : 1;
    }
}

/* The causes that apply to every statistic of the row. */
static enum excuse excuse_for_run(const struct change *change)
{
    const struct timed_row *const old = change->sides[OLD].row, *const new = change->sides[NEW].row;
    if (new->quality == QUALITY_HOT || old->quality == QUALITY_HOT)
        return EXCUSE_HOT;
    if (change->basis == BASIS_TIME && new->labels->of[LABEL_DISTURBANCES][0])
        return EXCUSE_DISTURBED;
    return EXCUSE_NONE;
}

static enum excuse excuse_for_median(const struct change *change, struct change_limits limits)
{
    if (excuse_for_run(change) != EXCUSE_NONE)
        return excuse_for_run(change);
    if (change->outcome == OUTCOME_DRIFT && change->slowdown.low <= MAX_DRIFT)
        return EXCUSE_OWN_BASELINE;
    if (change->same_machine && runs_library(change))
        return EXCUSE_LIBRARY;
    if (change->basis == BASIS_SPEEDUP &&
        (double)change->log_slowdown_of_medians < log1p(limits.warn))
        return EXCUSE_MEDIANS;
    return EXCUSE_NONE;
}

static enum outcome outcome_of(const struct change *change, struct change_limits limits)
{
    const struct estimate slowdown = change->slowdown;
    if (change->outcome == OUTCOME_DRIFT && (runs_library(change) || slowdown.low <= limits.fail))
        return OUTCOME_DRIFT;
    if (slowdown.low > limits.fail && change->excuse == EXCUSE_NONE)
        return OUTCOME_REGRESSION;
    if (slowdown.low > limits.warn)
        return OUTCOME_WARNING;
    if (slowdown.value > limits.fail)
        return OUTCOME_UNCLEAR;
    return (1 + slowdown.high) * (1 + limits.warn) < 1 ? OUTCOME_FASTER : OUTCOME_PASS;
}

/*
 * A disturbance may explain a slower median. If the statistic still fails with the median's change
 * taken out, the disturbance does not excuse it.
 */
static enum excuse excuse_for_statistic(const struct change *change, double low, double limit)
{
    const enum excuse excuse = excuse_for_run(change);
    return excuse == EXCUSE_DISTURBED && low - fmax(change->log_slowdown.value, 0) > limit
               ? EXCUSE_NONE
               : excuse;
}

static void judge_statistic(struct test *test, struct change *change, enum statistic statistic)
{
    struct statistic_change *const own = &change->statistics[statistic];
    if (isnan(own->value))
        return;
    const double limit = log1p(test->limits.fail), error = (double)own->standard_error;
    const double margin = margin_around(test, change, error, (double)own->degrees_of_freedom);
    const double beyond_noise = (double)own->low, low = beyond_noise - margin;
    const enum excuse excuse = low > limit ? excuse_for_statistic(change, low, limit) : EXCUSE_NONE;
    own->low = (float)low;
    own->high += (float)margin;
    if (low > limit && excuse == EXCUSE_NONE)
        own->outcome = OUTCOME_REGRESSION;
    else if (low > log1p(test->limits.warn))
        own->outcome = OUTCOME_WARNING;
    else
        own->outcome = beyond_noise - error > limit ? OUTCOME_UNCLEAR : OUTCOME_PASS;
    if (excuse != EXCUSE_NONE)
        change->excuse = excuse;
    if (own->outcome <= OUTCOME_UNCLEAR && own->outcome < change->outcome)
        change->outcome = own->outcome;
}

struct noise_estimate changes_judge(struct change *changes, size_t count,
                                    struct change_limits limits, double *scratch)
{
    struct test test = {
        limits,
        {find_scatter(changes, count, false, scratch), find_scatter(changes, count, true, scratch)},
        .alpha = ALPHA,
    };
    adjust_alpha(&test, changes, count);
    size_t tested = 0;
    for (struct change *change = changes; change < changes + count; change++) {
        const double value = change->log_slowdown.value;
        if (isnan(value))
            continue;
        const double margin = margin_of(&test, change);
        if (is_tested(change))
            scratch[tested++] = margin;
        change->slowdown =
            (struct estimate){expm1(value), expm1(value - margin), expm1(value + margin)};
        if (change->slowdown.low > limits.fail)
            change->excuse = excuse_for_median(change, limits);
        change->outcome = change->typical_outcome = outcome_of(change, limits);
        for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
            judge_statistic(&test, change, statistic);
    }
    order_sort(scratch, tested);
    return (struct noise_estimate){
        fmax(test.scatter[0], test.scatter[1]),
        expm1(log1p(limits.fail) + order_quantile(scratch, tested, 0.5))};
}
