#include "features/compare/figure_change.h"

#include <string.h>

#include "base/sizes.h"
#include "features/compare/pooling.h"

/* The chance that any figure fails if nothing has changed. */
#define ALPHA 0.05

/*
 * What one run cannot show, as logarithms. Times that no baseline cancels move with the machine. A
 * baseline cancels most of that, but runs other code on other memory.
 */
#define UNCANCELLED_DRIFT 0.10
#define UNEQUAL_DRIFT 0.03
#define DRIFT_SHARE 0.25

/* A disturbance that moves the baseline by more than this hits other kernels unequally. */
#define MOST_CALM_DRIFT 0.15

/* A baseline that gets faster by more than this was held up in the old run: it is no drift. */
#define MOST_DRIFT 0.4

/* Another seed gives requests of other lengths, which spread by about this much. */
#define TRAFFIC_SPREAD 0.5

/* No run is taken to be more exact than this; nor is one that cannot show its error. */
#define LEAST_ERROR 0.002
#define LEAST_UNKNOWN_ERROR 0.05

/* A figure does not pass if its interval reaches this slowdown. */
#define LEAST_RULED_OUT 0.5

/* Nor is it judged at all, if its interval reaches this many times its value. */
#define WIDEST_JUDGED 4

static const struct uncertain unknown = {NAN, NAN, NAN};

const struct saved_row *figure_change_row(const struct figure_change *change)
{
    return change->sides[NEW].row ? change->sides[NEW].row : change->sides[OLD].row;
}

bool figure_change_is_main(const struct figure_change *change)
{
    return change->figure == figures_of(figure_change_row(change)->kind);
}

static enum row_quality quality_of(const struct saved_row *row)
{
    if (row->stop == STOP_ERROR || strcmp(row->load.stop, "error") == 0 ||
        (row->kind == SAVED_MODEL && isnan(row->model.adapted_ns)))
        return QUALITY_FAILED;
    if (row->thermal == THERMAL_INVALID)
        return QUALITY_HOT;
    return *row->load.stop && strcmp(row->load.stop, "done") != 0 ? QUALITY_UNFINISHED
                                                                  : QUALITY_GOOD;
}

static bool is_used(const struct saved_row *row, const struct figure_side *side)
{
    return quality_of(row) == quality_of(side->row) && quality_of(row) != QUALITY_FAILED;
}

/* Only the repeats of the best quality are used. */
static struct figure_side side_of(struct figure_span repeats)
{
    struct figure_side side = {.runs = repeats.count, .value = NAN};
    const struct saved_row *const end = repeats.first + repeats.count, *disturbed = NULL;
    for (const struct saved_row *row = repeats.first; row < end; row++) {
        if (!side.row || quality_of(row) < quality_of(side.row))
            side.row = row;
        if (quality_of(row) == QUALITY_FAILED) {
            side.failure = row->error.message;
            side.failures++;
        }
    }
    size_t disturbed_count = 0;
    for (const struct saved_row *row = repeats.first; row < end; row++) {
        side.used += is_used(row, &side);
        if (is_used(row, &side) && *row_disturbances(row).text) {
            disturbed = row;
            disturbed_count++;
        }
    }
    side.is_disturbed = 2 * disturbed_count > side.used;
    side.row = side.is_disturbed ? disturbed : side.row;
    return side;
}

/* A hash of the requests that the runs served, in any order. */
static uint32_t traffic_of(struct figure_span repeats)
{
    uint32_t sum = 0;
    for (const struct saved_row *row = repeats.first; row < repeats.first + repeats.count; row++) {
        const double parts[] = {fmax(row->load.seed, 0),
                                fmax(row->load.requests, 0) + fmax(row->load.failed_requests, 0)};
        sum += text_hash(parts, sizeof parts);
    }
    return sum;
}

/* Requests of one length differ only in when they arrive, and a lone one's ITL hardly varies. */
static double traffic_error(const struct judged_figure *figure, const struct saved_row *row)
{
    const bool is_lone_itl = figure == figures_of(SAVED_LOAD) && row->load.concurrency == 1;
    if (figure->unit == UNIT_OVERHEAD || is_lone_itl ||
        (strstr(row->flags, "fixed_lengths") && isnan(row->load.rate)))
        return 0;
    return TRAFFIC_SPREAD / sqrt(fmax(row->load.requests, 1));
}

/* What to pool: a figure, less the baseline's if there are `baselines`, one for each repeat. */
struct pooling {
    const struct judged_figure *figure;
    struct figure_span repeats;
    const struct saved_row *baselines;
    bool has_other_traffic;
    bool takes_any; /* also the runs that cannot show their error */
};

static struct pooled pool(struct pooling pooling, const struct figure_side *side, double *scratch)
{
    const struct judged_figure *const figure = pooling.figure;
    struct gathered gathered = {.count = 0};
    gathered.values = scratch;
    for (size_t i = 0; i < pooling.repeats.count; i++) {
        const struct saved_row *const row = &pooling.repeats.first[i];
        if (!is_used(row, side))
            continue;
        const struct figure_reading reading = figure->read(row);
        double cost = figure_cost(figure, reading.value), error = reading.error;
        if (pooling.baselines) {
            const struct figure_reading baseline = figure->read(&pooling.baselines[i]);
            cost -= figure_cost(figure, baseline.value);
            error = hypot(error, baseline.error);
        }
        if (isnan(error) && (pooling.takes_any || side->used >= LEAST_REPEATS))
            error = LEAST_UNKNOWN_ERROR;
        if (pooling.has_other_traffic)
            error = hypot(error, traffic_error(figure, row));
        gathered_add(&gathered, cost, error + LEAST_ERROR, fmax(reading.freedom, 1));
    }
    return gathered_pool(&gathered);
}

static double pooled_value(const struct judged_figure *figure, struct figure_span repeats,
                           const struct figure_side *side, double *scratch)
{
    if (figure->unit != UNIT_FAILURES)
        return figure_from_cost(
            figure,
            pool((struct pooling){figure, repeats, .takes_any = true}, side, scratch).mean.value);
    double sum = 0;
    for (size_t i = 0; i < repeats.count; i++)
        sum += figure->read(&repeats.first[i]).value;
    return sum / (double)repeats.count;
}

static struct uncertain growth(const struct figure_change *change, const struct row_pair *pair,
                               bool cancels_drift, double *scratch)
{
    struct pooled pools[AGE_COUNT];
    for (enum age age = 0; age < AGE_COUNT; age++) {
        const struct pooling pooling = {
            change->figure, pair->rows[age], cancels_drift ? pair->baselines[age].first : NULL,
            .has_other_traffic = figure_change_row(change)->kind == SAVED_LOAD &&
                                 traffic_of(pair->rows[OLD]) != traffic_of(pair->rows[NEW])};
        pools[age] = pool(pooling, &change->sides[age], scratch);
    }
    return pool_growth(pools[OLD], pools[NEW]);
}

static double raw_change(const struct figure_change *change)
{
    return figure_cost(change->figure, change->sides[NEW].value) -
           figure_cost(change->figure, change->sides[OLD].value);
}

static void estimate_slowdown(struct figure_change *change, const struct row_pair *pair,
                              double *scratch)
{
    const struct judged_figure *const time = figures_of(figure_change_row(change)->kind);
    if (change->figure->unit == UNIT_OVERHEAD) {
        change->basis = BASIS_SPEEDUP;
        change->log_time_change =
            log(pooled_value(time, pair->rows[NEW], &change->sides[NEW], scratch) /
                pooled_value(time, pair->rows[OLD], &change->sides[OLD], scratch));
    } else if (pair->baselines[OLD].count == pair->rows[OLD].count &&
               pair->baselines[NEW].count == pair->rows[NEW].count) {
        change->log_slowdown = growth(change, pair, true, scratch);
        change->log_drift = raw_change(change) - change->log_slowdown.value;
        change->basis = isnan(change->log_drift) ? BASIS_TIME : BASIS_MEDIANS;
    }
    /* A baseline that is noisier than any drift would only hide the change. */
    const struct uncertain direct = growth(change, pair, false, scratch);
    if (change->basis == BASIS_MEDIANS &&
        (sqrt(change->log_slowdown.variance) > sqrt(direct.variance) + UNCANCELLED_DRIFT ||
         change->log_drift < -MOST_DRIFT))
        change->basis = BASIS_TIME;
    if (change->basis != BASIS_MEDIANS) {
        change->log_slowdown = direct;
        change->log_drift = NAN;
    }
    change->slowdown.value =
        expm1(isnan(change->log_slowdown.value) ? raw_change(change) : change->log_slowdown.value);
    if (isnan(change->log_slowdown.value)) {
        change->outcome = OUTCOME_UNJUDGED;
        change->doubt = DOUBT_NO_SPREAD;
    }
    if (change->is_baseline && !isnan(change->slowdown.value)) {
        change->outcome = OUTCOME_DRIFT;
        change->doubt = DOUBT_NONE;
    }
}

/* The share of a side's requests that failed. */
static double failed_share(struct figure_span repeats)
{
    double failed = 0, served = 0;
    for (const struct saved_row *row = repeats.first; row < repeats.first + repeats.count; row++) {
        failed += fmax(row->load.failed_requests, 0);
        served += fmax(row->load.requests, 0);
    }
    return failed > 0 ? failed / (failed + served) : 0;
}

static bool judge_failures(struct figure_change *change, const struct row_pair *pair)
{
    const double old = failed_share(pair->rows[OLD]), new = failed_share(pair->rows[NEW]);
    if (new > old || change->sides[NEW].value > change->sides[OLD].value)
        change->outcome = old > 0 ? OUTCOME_REGRESSION : OUTCOME_BROKEN;
    else
        change->outcome = new > 0 ? OUTCOME_PASS : OUTCOME_MENDED;
    return old + new > 0;
}

/* OUTCOME_PASS for a row whose figures can be compared. */
static enum outcome outcome_of_row(const struct figure_side *old, const struct figure_side *new)
{
    if (!old->row || !new->row)
        return old->row ? OUTCOME_ONLY_OLD : OUTCOME_ONLY_NEW;
    if (old->used == 0)
        return new->used > 0 ? OUTCOME_MENDED : OUTCOME_UNJUDGED;
    return new->used == 0 || (old->failures == 0 && new->failures > 0) ? OUTCOME_BROKEN
                                                                       : OUTCOME_PASS;
}

bool figure_change_between(const struct judged_figure *figure, const struct row_pair *pair,
                           double *scratch, struct figure_change *change)
{
    *change = (struct figure_change){figure,
                                     {side_of(pair->rows[OLD]), side_of(pair->rows[NEW])},
                                     pair->is_baseline,
                                     BASIS_TIME,
                                     unknown,
                                     NAN,
                                     NAN,
                                     .slowdown = UNKNOWN_ESTIMATE};
    struct figure_side *const old = &change->sides[OLD], *const new = &change->sides[NEW];
    old->value = pooled_value(figure, pair->rows[OLD], old, scratch);
    new->value = pooled_value(figure, pair->rows[NEW], new, scratch);
    const bool is_main = figure_change_is_main(change);
    change->outcome = outcome_of_row(old, new);
    if (figure->unit == UNIT_FAILURES && old->row && new->row)
        return judge_failures(change, pair);
    if (change->outcome != OUTCOME_PASS)
        return is_main;
    if (pair->has_other_lines) {
        change->outcome = OUTCOME_UNJUDGED;
        change->doubt = DOUBT_OTHER_LINES;
        return is_main;
    }
    if (!is_main && (pair->is_baseline || isnan(old->value)))
        return false;
    estimate_slowdown(change, pair, scratch);
    return !figure->is_optional || change->doubt != DOUBT_NO_SPREAD;
}

/*
 * Half the interval's width, as a logarithm. Repeats show drift and placement in their variance, so
 * those allowances shrink with their number. An overhead's two times share the machine's state and
 * most of their memory.
 */
static double margin_of(const struct figure_change *change, struct change_limits limits,
                        double alpha)
{
    const struct uncertain slowdown = change->log_slowdown;
    const double own =
        welch_critical_t(2 * alpha, fmax(1, fmin(slowdown.degrees_of_freedom, 100))) *
        sqrt(slowdown.variance);
    const double per_run =
        0.5 / (double)change->sides[OLD].used + 0.5 / (double)change->sides[NEW].used;
    const double placement = log1p(limits.placement) * fmax(sqrt(per_run), 0.5);
    if (change->basis == BASIS_SPEEDUP)
        return own + placement / 2;
    if (change->basis == BASIS_TIME)
        return own + placement + per_run * UNCANCELLED_DRIFT;
    /* A faster baseline must not be all that makes a row fail. */
    const double drift = fmax(DRIFT_SHARE * change->log_drift, -change->log_drift);
    return own + placement + per_run * (UNEQUAL_DRIFT + drift);
}

/*
 * The most slowdown that a disturbance can explain, as a logarithm: twice the time that was lost,
 * for the caches that went cold, and a doubling for memory that others used.
 */
static double explained_by(const struct saved_row *row)
{
    const double lost =
        (row->preempted_pct + fmax(row->steal_pct, 0) + fmax(row->cgroup_throttled_pct, 0)) / 100;
    return lost < 1 ? M_LN2 - 2 * log1p(-lost) : (double)INFINITY;
}

/* Whether the time that the adapter adds has held, although its share has risen. */
static bool has_faster_base(const struct figure_change *change, struct change_limits limits)
{
    const double old = change->sides[OLD].value, new = change->sides[NEW].value;
    return change->log_time_change < 0 &&
           exp(change->log_time_change) * new / (1 + new) < (1 + limits.fail) * old / (1 + old);
}

/* Repeats that were disturbed in both files show what that does in their variance. */
static enum doubt doubt_about_slowdown(const struct figure_change *change,
                                       struct change_limits limits)
{
    const struct figure_side *const old = &change->sides[OLD], *const new = &change->sides[NEW];
    const bool is_shown = old->is_disturbed && size_min(old->used, new->used) >= LEAST_REPEATS;
    if (quality_of(old->row) == QUALITY_HOT || quality_of(new->row) == QUALITY_HOT)
        return DOUBT_HOT;
    if (change->figure->unit == UNIT_OVERHEAD && has_faster_base(change, limits))
        return DOUBT_FASTER_BASE;
    if (!(fabs(change->log_drift) <= MOST_CALM_DRIFT) && new->is_disturbed && !is_shown &&
        log1p(change->slowdown.low) - explained_by(new->row) <= log1p(limits.fail))
        return DOUBT_DISTURBED;
    return DOUBT_NONE;
}

static void judge(struct figure_change *change, struct change_limits limits)
{
    const struct estimate slowdown = change->slowdown;
    if (slowdown.low > limits.fail)
        change->doubt = doubt_about_slowdown(change, limits);
    if (slowdown.low > limits.fail && change->doubt == DOUBT_NONE) {
        change->outcome = OUTCOME_REGRESSION;
    } else if (slowdown.low > limits.warn) {
        change->outcome = OUTCOME_WARNING;
    } else if (1 + slowdown.high > WIDEST_JUDGED * (1 + slowdown.value)) {
        change->outcome = OUTCOME_UNJUDGED;
        change->doubt = DOUBT_NOISY;
    } else if (slowdown.value > limits.fail) {
        change->outcome = OUTCOME_UNCLEAR;
    } else if (slowdown.high > fmax(LEAST_RULED_OUT, 2 * limits.fail)) {
        change->outcome = OUTCOME_UNCLEAR;
        change->doubt = DOUBT_NOISY;
    } else if ((1 + slowdown.high) * (1 + limits.warn) < 1) {
        const bool is_doubted = change->basis == BASIS_TIME && change->sides[OLD].is_disturbed;
        change->outcome = is_doubted ? OUTCOME_UNCLEAR : OUTCOME_FASTER;
        change->doubt = is_doubted ? DOUBT_OLD_DISTURBED : DOUBT_NONE;
    }
}

/* ALPHA is shared among the figures, by Bonferroni's rule. */
void figure_changes_judge(struct figure_change *changes, size_t count, struct change_limits limits)
{
    size_t tested = 0;
    for (size_t i = 0; i < count; i++)
        tested += changes[i].outcome == OUTCOME_PASS;
    for (struct figure_change *change = changes; change < changes + count; change++) {
        const double value = change->log_slowdown.value;
        if (isnan(value) || change->outcome != OUTCOME_PASS)
            continue;
        const double margin = margin_of(change, limits, ALPHA / (double)tested);
        change->slowdown =
            (struct estimate){expm1(value), expm1(value - margin), expm1(value + margin)};
        judge(change, limits);
    }
}

enum not_judged figure_change_not_judged(const struct figure_change *change)
{
    if (outcome_not_judged(change->outcome) != JUDGED || change->outcome <= OUTCOME_REGRESSION)
        return outcome_not_judged(change->outcome);
    if (change->is_baseline)
        return NOT_JUDGED_BASELINE;
    if (change->doubt == DOUBT_HOT || quality_of(change->sides[OLD].row) == QUALITY_HOT)
        return NOT_JUDGED_HOT;
    return change->doubt == DOUBT_DISTURBED ? NOT_JUDGED_DISTURBED : JUDGED;
}
