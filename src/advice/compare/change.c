#include "advice/compare/change.h"

/*
 * The scatter of a few repeats is never taken as less than each one's own error. That floor is
 * knowledge too, and counts as this many degrees of freedom.
 */
#define FLOOR_FREEDOM 3

static const struct uncertain unknown = {NAN, NAN, NAN};

/* The measures of one side's repeats, pooled. */
struct pool {
    struct uncertain of[MEASURE_COUNT];
    double scatter[MEASURE_COUNT]; /* the variance from run to run; NaN without repeats */
};

static void pool_measure(struct timings repeats, enum soundness soundness, enum measure measure,
                         double *values, struct pool *pool)
{
    size_t count = 0;
    double precision = 0, freedom = 0;
    for (const struct timing *row = repeats.first; row < repeats.first + repeats.count; row++) {
        if (row->soundness != soundness ||
            !isfinite(row->value[measure] + row->standard_error[measure]))
            continue;
        values[count++] = (double)row->value[measure];
        precision += 1 / pow((double)row->standard_error[measure], 2);
        freedom += (double)row->rounds - 1;
    }
    struct uncertain mean = count > 0 ? welch_trimmed_mean(values, count) : unknown;
    pool->scatter[measure] = mean.variance * (double)count;
    if (mean.variance > 1 / precision)
        mean.degrees_of_freedom += FLOOR_FREEDOM;
    else if (count > 0)
        mean = (struct uncertain){mean.value, 1 / precision, freedom};
    pool->of[measure] = mean;
}

static bool is_better_example(const struct timing *row, const struct timing *best)
{
    return !best || row->soundness < best->soundness ||
           (row->soundness == best->soundness && row->labels->of[LABEL_DISTURBANCES][0]);
}

static struct change_side pool_side(struct timings repeats, double *scratch, struct pool *pool)
{
    struct change_side side = {
        .runs = (uint32_t)repeats.count, .median_ns = NAN, .speedup = NAN, .baseline_ns = NAN};
    for (size_t i = 0; i < repeats.count; i++) {
        const struct timing *const row = &repeats.first[i];
        if (is_better_example(row, side.row))
            side.row = row;
        if (row->soundness == UNSOUND_FAILED) {
            side.failure = row->labels->of[LABEL_ERROR];
            side.failures++;
        }
    }
    if (!side.row)
        return side;
    for (size_t i = 0; i < repeats.count; i++)
        side.used += repeats.first[i].soundness == side.row->soundness;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        pool_measure(repeats, side.row->soundness, measure, scratch, pool);
    const double log_ns = pool->of[MEASURE_TIME].value;
    side.median_ns = side.used == 1 ? side.row->median_ns : (float)exp(log_ns);
    side.speedup = (float)exp(-pool->of[MEASURE_SPEEDUP].value);
    side.baseline_ns = (float)exp(log_ns - pool->of[MEASURE_MEDIANS].value);
    return side;
}

/* A single run is taken to scatter as the other file's repeats do. */
static struct uncertain with_scatter(const struct pool *own, const struct pool *other,
                                     enum measure measure)
{
    struct uncertain mean = own->of[measure];
    if (isnan(own->scatter[measure]) && other->scatter[measure] > mean.variance) {
        mean.variance = other->scatter[measure];
        mean.degrees_of_freedom = other->of[measure].degrees_of_freedom;
    }
    return mean;
}

static struct uncertain difference(const struct pool *pools, enum measure measure)
{
    return welch_difference(with_scatter(&pools[NEW], &pools[OLD], measure),
                            with_scatter(&pools[OLD], &pools[NEW], measure));
}

/* A file that lacks the column is given the benefit of the doubt. */
static bool agree(const struct labels *old, const struct labels *new, enum label label)
{
    return !*old->of[label] || !*new->of[label] || labels_order(old, new, label, label + 1) == 0;
}

static bool share_machine(const struct labels *old, const struct labels *new)
{
    const bool needs_library =
        labels_name_library(new->of[LABEL_BASELINE]) || labels_name_library(new->of[LABEL_IMPL]);
    return agree(old, new, LABEL_CPU) &&
           (!needs_library || (agree(old, new, LABEL_BLAS) && agree(old, new, LABEL_BLAS_CORE)));
}

/*
 * A neighbour that takes the CPU for milliseconds spoils the paired speedup, which is of means.
 * The medians of the same rounds stand in if they are clearly more precise.
 */
static void estimate(struct change *change, const struct pool *pools)
{
    const struct labels *const old = change->sides[OLD].row->labels;
    const struct labels *const new = change->sides[NEW].row->labels;
    change->same_machine = share_machine(old, new);
    change->measure = MEASURE_TIME;
    change->log_slowdown = difference(pools, MEASURE_TIME);
    if (!change->same_machine || labels_order(old, new, LABEL_BASELINE, LABEL_VERSION) != 0)
        return;
    const struct uncertain paired = difference(pools, MEASURE_SPEEDUP);
    const struct uncertain medians = difference(pools, MEASURE_MEDIANS);
    change->log_slowdown_of_medians = (float)medians.value;
    if (!isnan(paired.value) && !(2 * medians.variance < paired.variance)) {
        change->measure = MEASURE_SPEEDUP;
        change->log_slowdown = paired;
    } else if (!isnan(medians.value)) {
        change->measure = MEASURE_MEDIANS;
        change->log_slowdown = medians;
    }
}

static enum outcome outcome_without_times(const struct change_side *old,
                                          const struct change_side *new)
{
    const bool old_ran = old->failures < old->runs, new_ran = new->failures < new->runs;
    if ((old_ran && !new_ran) || (old->failures == 0 && new->failures > 0))
        return OUTCOME_BROKEN;
    if (!old_ran && new_ran)
        return OUTCOME_MENDED;
    return old->row->soundness >= UNSOUND_UNTIMED || new->row->soundness >= UNSOUND_UNTIMED
               ? OUTCOME_UNJUDGED
               : OUTCOME_PASS;
}

struct change change_between(struct timings old, struct timings new, double *scratch)
{
    struct pool pools[AGE_COUNT];
    struct change change = {
        .sides = {pool_side(old, scratch, &pools[OLD]), pool_side(new, scratch, &pools[NEW])},
        .log_slowdown = unknown,
        .log_slowdown_of_medians = NAN,
        .slowdown = UNKNOWN_ESTIMATE,
    };
    if (!change.sides[OLD].row || !change.sides[NEW].row) {
        change.outcome = change.sides[OLD].row ? OUTCOME_ONLY_OLD : OUTCOME_ONLY_NEW;
        return change;
    }
    change.outcome = outcome_without_times(&change.sides[OLD], &change.sides[NEW]);
    if (change.outcome != OUTCOME_PASS)
        return change;
    estimate(&change, pools);
    const struct timing *const row = change.sides[NEW].row;
    if (change.same_machine && timing_is_baseline(row) && timing_is_baseline(change.sides[OLD].row))
        change.outcome = OUTCOME_DRIFT;
    return change;
}

const struct timing *change_row(const struct change *change)
{
    return change->sides[NEW].row ? change->sides[NEW].row : change->sides[OLD].row;
}

double change_drift(const struct change *change)
{
    return change->measure == MEASURE_TIME
               ? (double)NAN
               : (double)(change->sides[NEW].baseline_ns / change->sides[OLD].baseline_ns) - 1;
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {
        [OUTCOME_BROKEN] = "broken",     [OUTCOME_REGRESSION] = "regression",
        [OUTCOME_WARNING] = "warning",   [OUTCOME_UNCLEAR] = "unclear",
        [OUTCOME_FASTER] = "faster",     [OUTCOME_MENDED] = "mended",
        [OUTCOME_PASS] = "pass",         [OUTCOME_DRIFT] = "drift",
        [OUTCOME_UNJUDGED] = "unjudged", [OUTCOME_ONLY_OLD] = "only_old",
        [OUTCOME_ONLY_NEW] = "only_new",
    };
    return names[outcome];
}

const char *change_basis(const struct change *change)
{
    static const char *const names[MEASURE_COUNT] = {"speedup", "medians", "time"};
    return isnan(change->log_slowdown.value) ? NULL : names[change->measure];
}
