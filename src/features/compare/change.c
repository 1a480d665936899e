#include "features/compare/change.h"

#include "features/compare/pooling.h"

static const struct uncertain unknown = {NAN, NAN, NAN};

struct pooled_excess {
    struct pooled excess;
    double over, under; /* as in struct excess */
    double ns;          /* the statistic itself */
};

/* Percentiles come from a histogram with buckets of this relative width. */
#define LEAST_ERROR 0.001

/* Pools the repeats of this quality that have the value. NaN if there are none. */
static struct pooled pool_basis(struct row_span repeats, enum row_quality quality, enum basis basis,
                                double *scratch)
{
    struct gathered gathered = {.count = 0};
    gathered.values = scratch;
    for (const struct timed_row *row = repeats.first; row < repeats.first + repeats.count; row++)
        if (row->quality == quality)
            gathered_add(&gathered, (double)row->value[basis], (double)row->standard_error[basis],
                         (double)row->rounds - 1);
    return gathered_pool(&gathered);
}

static struct pooled_excess pool_excess(struct row_span repeats, const struct change_side *side,
                                        enum statistic statistic, double *scratch)
{
    struct gathered gathered = {.count = 0};
    gathered.values = scratch;
    const enum row_quality quality = side->row->quality;
    double over = 0, under = 0;
    for (const struct timed_row *row = repeats.first; row < repeats.first + repeats.count; row++) {
        if (row->quality != quality)
            continue;
        const struct excess excess =
            slow_calls_excess(&row->calls, row->has_baseline_calls ? &row->baseline_calls : NULL,
                              statistic, side->used);
        if (gathered_add(&gathered, excess.value, excess.standard_error + LEAST_ERROR,
                         (double)row->rounds - 1)) {
            over += excess.over;
            under += excess.under;
        }
    }
    const double count = (double)gathered.count;
    struct pooled_excess pooled = {gathered_pool(&gathered), over / count, under / count, NAN};
    size_t known = 0;
    for (const struct timed_row *row = repeats.first; row < repeats.first + repeats.count; row++)
        if (row->quality == quality && distribution_statistic(&row->calls, statistic) > 0)
            scratch[known++] = distribution_statistic(&row->calls, statistic);
    if (known > 0)
        pooled.ns = known == 1 ? *scratch : welch_trimmed_mean(scratch, known).value;
    return pooled;
}

/* One file's repeats, pooled for each basis. */
struct pool {
    struct pooled of[BASIS_COUNT];
};

static bool is_better_row(const struct timed_row *row, const struct timed_row *best)
{
    return !best || row->quality < best->quality ||
           (row->quality == best->quality && row->labels->of[LABEL_DISTURBANCES][0]);
}

static struct change_side pool_side(struct row_span repeats, double *scratch, struct pool *pool)
{
    struct change_side side = {
        .runs = (uint32_t)repeats.count, .median_ns = NAN, .speedup = NAN, .baseline_ns = NAN};
    for (size_t i = 0; i < repeats.count; i++) {
        const struct timed_row *const row = &repeats.first[i];
        if (is_better_row(row, side.row))
            side.row = row;
        if (row->quality == QUALITY_FAILED) {
            side.failure = row->labels->of[LABEL_ERROR];
            side.failures++;
        }
    }
    if (!side.row)
        return side;
    for (size_t i = 0; i < repeats.count; i++)
        side.used += repeats.first[i].quality == side.row->quality;
    for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
        pool->of[basis] = pool_basis(repeats, side.row->quality, basis, scratch);
    const double log_ns = pool->of[BASIS_TIME].mean.value;
    side.median_ns = side.used == 1 ? side.row->calls.median : (float)exp(log_ns);
    side.speedup = (float)exp(-pool->of[BASIS_SPEEDUP].mean.value);
    side.baseline_ns = (float)exp(log_ns - pool->of[BASIS_MEDIANS].mean.value);
    return side;
}

static struct uncertain difference(const struct pool *pools, enum basis basis)
{
    return pool_growth(pools[OLD].of[basis], pools[NEW].of[basis]);
}

/* An empty label matches any other, since a file may lack the column. */
static bool labels_match(const struct labels *old, const struct labels *new, enum label label)
{
    return !*old->of[label] || !*new->of[label] || labels_order(old, new, label, label + 1) == 0;
}

static bool share_machine(const struct labels *old, const struct labels *new)
{
    const bool needs_library =
        labels_name_library(new->of[LABEL_BASELINE]) || labels_name_library(new->of[LABEL_IMPL]);
    return labels_match(old, new, LABEL_CPU) &&
           (!needs_library ||
            (labels_match(old, new, LABEL_BLAS) && labels_match(old, new, LABEL_BLAS_CORE)));
}

/*
 * The paired speedup is a ratio of means, which a few preemptions can spoil. The ratio of the
 * medians of the same rounds replaces it if it has under half the variance.
 */
static void choose_basis(struct change *change, const struct pool *pools)
{
    const struct labels *const old = change->sides[OLD].row->labels;
    const struct labels *const new = change->sides[NEW].row->labels;
    change->same_machine = share_machine(old, new);
    change->basis = BASIS_TIME;
    change->log_slowdown = difference(pools, BASIS_TIME);
    if (!change->same_machine || labels_order(old, new, LABEL_BASELINE, LABEL_VERSION) != 0)
        return;
    const struct uncertain paired = difference(pools, BASIS_SPEEDUP);
    const struct uncertain medians = difference(pools, BASIS_MEDIANS);
    change->log_slowdown_of_medians = (float)medians.value;
    if (!isnan(paired.value) && !(2 * medians.variance < paired.variance)) {
        change->basis = BASIS_SPEEDUP;
        change->log_slowdown = paired;
    } else if (!isnan(medians.value)) {
        change->basis = BASIS_MEDIANS;
        change->log_slowdown = medians;
    }
}

/* A statistic's change is the median's change, plus the change in its excess over the median. */
static void estimate_statistics(struct change *change, const struct row_span *repeats,
                                struct uncertain median, double *scratch)
{
    const struct timed_row *const old_row = change->sides[OLD].row;
    const struct timed_row *const new_row = change->sides[NEW].row;
    /* A sample that averages more calls dilutes a slow one, which lowers the tail. */
    const double log_dilution =
        log((double)(old_row->calls.calls_per_sample / new_row->calls.calls_per_sample));
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        const struct pooled_excess old =
            pool_excess(repeats[OLD], &change->sides[OLD], statistic, scratch);
        const struct pooled_excess new =
            pool_excess(repeats[NEW], &change->sides[NEW], statistic, scratch);
        struct uncertain shrinkage = pool_growth(old.excess, new.excess);
        shrinkage.value = -shrinkage.value;
        const struct uncertain sum = welch_difference(median, shrinkage);
        const double hidden = statistic == STATISTIC_MEAN ? 0 : log_dilution;
        change->statistics[statistic] = (struct statistic_change){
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
 * Without the baseline's row, the choice is between the speedup, which slow calls may have moved,
 * and the time, which includes drift. The smaller change has less of either.
 */
static struct uncertain slowdown_of_median(const struct change *change, const struct pool *pools)
{
    if (!isnan(change->log_slowdown_of_medians))
        return difference(pools, BASIS_MEDIANS);
    const struct uncertain time = difference(pools, BASIS_TIME);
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
    return old->row->quality >= QUALITY_UNTIMED || new->row->quality >= QUALITY_UNTIMED
               ? OUTCOME_UNJUDGED
               : OUTCOME_PASS;
}

struct change change_between(struct row_span old, struct row_span new, double *scratch)
{
    struct pool pools[AGE_COUNT];
    struct change change = {
        .sides = {pool_side(old, scratch, &pools[OLD]), pool_side(new, scratch, &pools[NEW])},
        .log_slowdown = unknown,
        .log_slowdown_of_medians = NAN,
        .slowdown = UNKNOWN_ESTIMATE,
        .typical_outcome = OUTCOME_UNJUDGED,
    };
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        change.statistics[statistic] =
            (struct statistic_change){{NAN, NAN}, NAN, NAN, NAN, NAN, NAN, OUTCOME_UNJUDGED};
    const struct timed_row *const row = change_row(&change), *const old_row = change.sides[OLD].row;
    change.is_baseline = timed_row_is_baseline(row) && (!old_row || timed_row_is_baseline(old_row));
    change.is_under_test = !change.is_baseline && !labels_name_library(row->labels->of[LABEL_IMPL]);
    if (!change.sides[OLD].row || !change.sides[NEW].row) {
        change.outcome = change.sides[OLD].row ? OUTCOME_ONLY_OLD : OUTCOME_ONLY_NEW;
        return change;
    }
    change.outcome = outcome_without_times(&change.sides[OLD], &change.sides[NEW]);
    if (change.outcome != OUTCOME_PASS)
        return change;
    choose_basis(&change, pools);
    if (change.same_machine && change.is_baseline)
        change.outcome = OUTCOME_DRIFT;
    if (change.is_under_test)
        estimate_statistics(&change, (struct row_span[]){old, new},
                            slowdown_of_median(&change, pools), scratch);
    return change;
}

const struct timed_row *change_row(const struct change *change)
{
    return change->sides[NEW].row ? change->sides[NEW].row : change->sides[OLD].row;
}

double change_drift(const struct change *change)
{
    return change->basis == BASIS_TIME
               ? (double)NAN
               : (double)(change->sides[NEW].baseline_ns / change->sides[OLD].baseline_ns) - 1;
}

const char *change_basis(const struct change *change)
{
    return isnan(change->log_slowdown.value) ? NULL : basis_names[change->basis];
}

struct estimate change_of_statistic(const struct change *change, enum statistic statistic)
{
    const struct statistic_change *const own = &change->statistics[statistic];
    return (struct estimate){expm1((double)own->value), expm1((double)own->low),
                             expm1((double)own->high)};
}

enum not_judged outcome_not_judged(enum outcome outcome)
{
    switch (outcome) {
    case OUTCOME_ONLY_OLD:
        return NOT_JUDGED_ONLY_OLD;
    case OUTCOME_ONLY_NEW:
        return NOT_JUDGED_ONLY_NEW;
    case OUTCOME_UNJUDGED:
        return NOT_JUDGED_UNTIMED;
    case OUTCOME_MENDED:
        return NOT_JUDGED_MENDED;
    default:
        return JUDGED;
    }
}

enum not_judged change_not_judged(const struct change *change)
{
    if (outcome_not_judged(change->outcome) != JUDGED || change->outcome <= OUTCOME_REGRESSION)
        return outcome_not_judged(change->outcome);
    if (!change->is_under_test)
        return change->is_baseline ? NOT_JUDGED_BASELINE : NOT_JUDGED_LIBRARY;
    /* Heat and other tasks only slow a run, so a new row that passes despite them is judged. */
    if (change->excuse == EXCUSE_HOT || change->sides[OLD].row->quality == QUALITY_HOT)
        return NOT_JUDGED_HOT;
    return change->excuse == EXCUSE_DISTURBED ? NOT_JUDGED_DISTURBED : JUDGED;
}

struct deciding_statistic change_deciding_statistic(const struct change *change)
{
    struct deciding_statistic deciding = {
        change_basis(change) ? "typical" : NULL,
        {(double)change->sides[OLD].median_ns, (double)change->sides[NEW].median_ns},
        change->slowdown,
    };
    if (!deciding.name || change->typical_outcome == change->outcome)
        return deciding;
    float most = -INFINITY;
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        const struct statistic_change *const own = &change->statistics[statistic];
        if (own->outcome != change->outcome || own->value <= most)
            continue;
        most = own->value;
        deciding = (struct deciding_statistic){statistic_names[statistic],
                                               {(double)own->ns[OLD], (double)own->ns[NEW]},
                                               change_of_statistic(change, statistic)};
    }
    return deciding;
}

const char *const age_names[AGE_COUNT] = {"old", "new"};
const char *const basis_names[BASIS_COUNT] = {"speedup", "medians", "time"};

const char *const outcome_names[OUTCOME_COUNT] = {
    [OUTCOME_BROKEN] = "broken",     [OUTCOME_REGRESSION] = "regression",
    [OUTCOME_WARNING] = "warning",   [OUTCOME_UNCLEAR] = "unclear",
    [OUTCOME_FASTER] = "faster",     [OUTCOME_MENDED] = "mended",
    [OUTCOME_PASS] = "pass",         [OUTCOME_DRIFT] = "drift",
    [OUTCOME_UNJUDGED] = "unjudged", [OUTCOME_ONLY_OLD] = "only_old",
    [OUTCOME_ONLY_NEW] = "only_new",
};

const char *const not_judged_names[NOT_JUDGED_COUNT] = {
    [NOT_JUDGED_ONLY_OLD] = "only_old", [NOT_JUDGED_ONLY_NEW] = "only_new",
    [NOT_JUDGED_UNTIMED] = "untimed",   [NOT_JUDGED_MENDED] = "mended",
    [NOT_JUDGED_HOT] = "hot",           [NOT_JUDGED_DISTURBED] = "disturbed",
    [NOT_JUDGED_LIBRARY] = "library",   [NOT_JUDGED_BASELINE] = "baseline",
};
