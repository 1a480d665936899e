#include "features/compare/diff.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "stats/order.h"
#include "workloads/catalog.h"

static const struct timings none = {NULL, 0};

/* Takes the next group from each side, or from the one side that has it. */
static bool take_pair(struct timings *rest, enum label end, struct timings *pair)
{
    int order = (rest[OLD].count == 0) - (rest[NEW].count == 0);
    if (rest[OLD].count > 0 && rest[NEW].count > 0)
        order = timing_order(rest[OLD].first, rest[NEW].first, end);
    pair[OLD] = order <= 0 ? timings_take(&rest[OLD], end) : none;
    pair[NEW] = order >= 0 ? timings_take(&rest[NEW], end) : none;
    return pair[OLD].count + pair[NEW].count > 0;
}

/*
 * One key's rows, which stacked files may have from several machines. Each machine is compared
 * with itself. If that leaves one in each file, those two are compared.
 */
static void match_machines(struct diff *diff, const struct timings *rows, double *scratch)
{
    struct timings pair[AGE_COUNT], lone[AGE_COUNT] = {none, none};
    size_t lone_count[AGE_COUNT] = {0};
    for (struct timings rest[] = {rows[OLD], rows[NEW]}; take_pair(rest, LABEL_VERSION, pair);) {
        const enum age age = pair[OLD].count > 0 ? OLD : NEW;
        if (pair[OLD].count == 0 || pair[NEW].count == 0) {
            lone[age] = pair[age];
            lone_count[age]++;
        }
    }
    const bool crosses = lone_count[OLD] == 1 && lone_count[NEW] == 1;
    for (struct timings rest[] = {rows[OLD], rows[NEW]}; take_pair(rest, LABEL_VERSION, pair);)
        if (!crosses || (pair[OLD].count > 0 && pair[NEW].count > 0))
            diff->changes[diff->count++] = change_between(pair[OLD], pair[NEW], scratch);
    if (crosses)
        diff->changes[diff->count++] = change_between(lone[OLD], lone[NEW], scratch);
}

static void match(struct diff *diff, double *scratch)
{
    struct timings rest[AGE_COUNT], pair[AGE_COUNT];
    for (enum age age = 0; age < AGE_COUNT; age++)
        rest[age] = (struct timings){diff->lists[age].timings, diff->lists[age].count};
    while (take_pair(rest, LABEL_CPU, pair))
        match_machines(diff, pair, scratch);
}

static struct estimate find_drift(const struct diff *diff, double *values)
{
    size_t count = 0;
    for (size_t i = 0; i < diff->count; i++)
        if (diff->changes[i].outcome == OUTCOME_DRIFT)
            values[count++] = expm1(diff->changes[i].log_slowdown.value);
    order_sort(values, count);
    return (struct estimate){order_median(values, count), order_quantile(values, count, 0),
                             order_quantile(values, count, 1)};
}

static double shown_slowdown(const struct change *change)
{
    return change->outcome == change->typical_outcome ? change->slowdown.value
                                                      : change_finding(change).slowdown.value;
}

static int worst_first(const void *left, const void *right)
{
    const struct change *const a = left, *const b = right;
    if (a->outcome != b->outcome)
        return a->outcome < b->outcome ? -1 : 1;
    const double sign = a->outcome == OUTCOME_FASTER ? -1 : 1;
    const double worse_by = sign * (shown_slowdown(a) - shown_slowdown(b));
    if (fabs(worse_by) > 0)
        return worse_by > 0 ? -1 : 1;
    return timing_order(change_row(a), change_row(b), LABEL_VERSION);
}

/* The row that came nearest to being judged: one under test, and matched, if there is one. */
static const struct change *nearest_to_judged(const struct diff *diff)
{
    const struct change *unmatched = NULL;
    for (const struct change *change = diff->changes; change < diff->changes + diff->count;
         change++) {
        if (!change->is_under_test)
            continue;
        if (change->outcome < OUTCOME_ONLY_OLD)
            return change;
        unmatched = unmatched ? unmatched : change;
    }
    return unmatched ? unmatched : diff->changes;
}

static bool is_plugins(const struct change *change)
{
    const struct labels *const labels = change_row(change)->labels;
    const char *const name = labels->of[LABEL_IMPL];
    const struct workload *const takers[] = {&forward_workload, &layer_workload};
    for (size_t i = 0; i < COUNT_OF(takers) && change->is_under_test; i++) {
        if (strcmp(takers[i]->name, labels->of[LABEL_WORKLOAD]) != 0)
            continue;
        const struct implementation *const row = workload_row_named(takers[i], name);
        return (!row || row->provider->is_external) &&
               strcmp(labels->of[LABEL_DEVICE], device_names[DEVICE_CUDA]) != 0;
    }
    return false;
}

/* Our kernel runs beside every plugin, and its passing must not stand in for theirs. */
static const struct change *unjudged_plugin(const struct diff *diff)
{
    const struct change *first = NULL;
    for (const struct change *change = diff->changes; change < diff->changes + diff->count;
         change++) {
        if (!is_plugins(change))
            continue;
        if (change_exemption(change) == EXEMPT_NOT)
            return NULL;
        first = first ? first : change;
    }
    return first;
}

static bool fail_unjudged(const char *subject, const struct change *change, struct error *error)
{
    _Static_assert(PAIRED_MIN_ROUNDS == 8, "a message gives the number");
    static const char *const causes[EXEMPT_COUNT] = {
        [EXEMPT_ONLY_OLD] =
            "is only in the old file: measure both with the same --impl and --plugin",
        [EXEMPT_ONLY_NEW] =
            "is only in the new file: measure both with the same --impl and --plugin",
        [EXEMPT_UNTIMED] = "lacks times from 8 rounds, with their spread, in one file or both: "
                           "measure again with a longer --time, and keep all columns",
        [EXEMPT_MENDED] = "failed in the old file: compare with an export in which it ran",
        [EXEMPT_HOT] = "is thermally invalid: let the machine cool, and measure again",
        [EXEMPT_DISTURBED] = "is slower, but was disturbed, and no shared baseline cancels that: "
                             "measure again on a quiet machine",
        [EXEMPT_LIBRARY] = "is the library's own code: add a kernel with --impl or --plugin",
        [EXEMPT_BASELINE] = "is the baseline: add a kernel with --impl or --plugin",
    };
    const struct timing *const row = change_row(change);
    const char *cause = causes[change_exemption(change)];
    if (change->outcome == OUTCOME_UNJUDGED && change->sides[NEW].row->soundness == UNSOUND_FAILED)
        cause = "fails in both files: see their column `error`";
    return FAIL(error, "no %s was judged. %s for %s %s", subject, row->labels->of[LABEL_IMPL],
                timing_title(row).text, cause);
}

static bool check_judged(const struct diff *diff, struct error *error)
{
    if (diff->exemptions[EXEMPT_NOT] > 0) {
        const struct change *const plugin =
            diff_has_regression(diff) ? NULL : unjudged_plugin(diff);
        return !plugin || fail_unjudged("plugin's row", plugin, error);
    }
    if (diff->count > diff->counts[OUTCOME_ONLY_OLD] + diff->counts[OUTCOME_ONLY_NEW])
        return fail_unjudged("row under test", nearest_to_judged(diff), error);
    const struct timing *const old = change_row(&diff->changes[0]);
    const struct timing *const new = change_row(&diff->changes[diff->count - 1]);
    return FAIL(
        error,
        "no row matches: the old file has %s for %s on '%s', and the new one %s for %s on '%s'; "
        "measure both with the same options, and stack the same machines",
        old->labels->of[LABEL_IMPL], timing_title(old).text, old->labels->of[LABEL_CPU],
        new->labels->of[LABEL_IMPL], timing_title(new).text, new->labels->of[LABEL_CPU]);
}

bool diff_compare(struct diff *diff, struct change_limits rules, struct error *error)
{
    const size_t rows = diff->lists[OLD].count + diff->lists[NEW].count;
    if (rows == 0)
        return FAIL(error, "there are no rows to compare");
    rules.warn = fmin(rules.warn, rules.fail);
    diff->rules = rules;
    diff->changes = error_calloc(rows * sizeof *diff->changes, error);
    double *const scratch = diff->changes ? error_calloc(rows * sizeof *scratch, error) : NULL;
    if (!scratch)
        return false;
    match(diff, scratch);
    diff->drift = find_drift(diff, scratch);
    diff->findings = alarms_raise(diff->changes, diff->count, rules, scratch);
    free(scratch);
    for (size_t i = 0; i < diff->count; i++) {
        diff->counts[diff->changes[i].outcome]++;
        const enum exemption exemption = change_exemption(&diff->changes[i]);
        diff->judged[diff->changes[i].outcome] += exemption == EXEMPT_NOT;
        diff->exemptions[exemption]++;
    }
    qsort(diff->changes, diff->count, sizeof *diff->changes, worst_first);
    return check_judged(diff, error);
}

void diff_free(struct diff *diff)
{
    for (enum age age = 0; age < AGE_COUNT; age++)
        timing_list_free(&diff->lists[age]);
    free(diff->changes);
    *diff = (struct diff){.count = 0};
}
