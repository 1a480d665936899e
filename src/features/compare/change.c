#include "features/compare/change.h"

#include "features/compare/pooling.h"

static const struct uncertain unknown = {NAN, NAN, NAN};

/* The measures of one side's repeats. */
struct pool {
    struct pooled of[MEASURE_COUNT];
};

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
        pool->of[measure] = pool_measure(repeats, side.row->soundness, measure, scratch);
    const double log_ns = pool->of[MEASURE_TIME].mean.value;
    side.median_ns = side.used == 1 ? side.row->calls->median : (float)exp(log_ns);
    side.speedup = (float)exp(-pool->of[MEASURE_SPEEDUP].mean.value);
    side.baseline_ns = (float)exp(log_ns - pool->of[MEASURE_MEDIANS].mean.value);
    return side;
}

static struct uncertain difference(const struct pool *pools, enum measure measure)
{
    return pool_growth(pools[OLD].of[measure], pools[NEW].of[measure]);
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

/* A figure's change is the median's, and that of its excess over the median. */
static void estimate_figures(struct change *change, const struct timings *repeats,
                             struct uncertain median, double *scratch)
{
    const struct timing *const old_row = change->sides[OLD].row;
    const struct timing *const new_row = change->sides[NEW].row;
    /* A sample that is the mean of more calls hides more of a slow one. */
    const double regrouped =
        log((double)(old_row->calls->calls_per_sample / new_row->calls->calls_per_sample));
    for (enum statistic figure = 0; figure < STATISTIC_COUNT; figure++) {
        const struct pooled_excess old =
            pool_excess(repeats[OLD], old_row->soundness, figure, scratch);
        const struct pooled_excess new =
            pool_excess(repeats[NEW], new_row->soundness, figure, scratch);
        struct uncertain shrinkage = pool_growth(old.excess, new.excess);
        shrinkage.value = -shrinkage.value;
        const struct uncertain sum = welch_difference(median, shrinkage);
        const double hidden = figure == STATISTIC_MEAN ? 0 : regrouped;
        change->figures[figure] = (struct figure_change){
            .ns = {(float)old.ns, (float)new.ns},
            .value = (float)sum.value,
            .standard_error = (float)sqrt(sum.variance),
            .degrees_of_freedom = (float)sum.degrees_of_freedom,
            .low = (float)(sum.value - new.over - old.under - fmax(hidden, 0)),
            .high = (float)(sum.value + new.under + old.over - fmin(hidden, 0)),
            .outcome = OUTCOME_UNJUDGED,
        };
    }
}

/*
 * Without the baseline's row there is only the speedup, which slow calls may have moved already,
 * and the time, which holds the drift. The smaller change has less of either.
 */
static struct uncertain slowdown_of_median(const struct change *change, const struct pool *pools)
{
    if (!isnan(change->log_slowdown_of_medians))
        return difference(pools, MEASURE_MEDIANS);
    const struct uncertain time = difference(pools, MEASURE_TIME);
    return time.value < change->log_slowdown.value ? time : change->log_slowdown;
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
        .typical_outcome = OUTCOME_UNJUDGED,
    };
    for (enum statistic figure = 0; figure < STATISTIC_COUNT; figure++)
        change.figures[figure] =
            (struct figure_change){{NAN, NAN}, NAN, NAN, NAN, NAN, NAN, OUTCOME_UNJUDGED};
    const struct timing *const row = change_row(&change), *const old_row = change.sides[OLD].row;
    change.is_baseline = timing_is_baseline(row) && (!old_row || timing_is_baseline(old_row));
    change.is_under_test = !change.is_baseline && !labels_name_library(row->labels->of[LABEL_IMPL]);
    if (!change.sides[OLD].row || !change.sides[NEW].row) {
        change.outcome = change.sides[OLD].row ? OUTCOME_ONLY_OLD : OUTCOME_ONLY_NEW;
        return change;
    }
    change.outcome = outcome_without_times(&change.sides[OLD], &change.sides[NEW]);
    if (change.outcome != OUTCOME_PASS)
        return change;
    estimate(&change, pools);
    if (change.same_machine && change.is_baseline)
        change.outcome = OUTCOME_DRIFT;
    if (change.is_under_test)
        estimate_figures(&change, (struct timings[]){old, new}, slowdown_of_median(&change, pools),
                         scratch);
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
