#include "features/compare/diff.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "base/thread.h"
#include "io/lines.h"
#include "report/import/importer.h"
#include "stats/order.h"
#include "workloads/catalog.h"

struct reading {
    const char *path;
    struct export_rows *list;
    struct figure_rows *figures;
    enum saved_kind kind;
    bool is_read;
    struct error error;
};

static bool take_row(void *context, const struct saved_row *row, struct error *error)
{
    struct reading *const reading = context;
    if (reading->list->count + reading->figures->count > 0 && row->kind != reading->kind)
        return FAIL(error,
                    "this row is from `loraprof %s`, and those above it from `loraprof %s`: keep "
                    "them in separate files",
                    saved_schemas[row->kind].command, saved_schemas[reading->kind].command);
    reading->kind = row->kind;
    return row->kind == SAVED_RUN ? export_rows_add(reading->list, row, error)
                                  : figure_rows_add(reading->figures, row, error);
}

static void *read_export(void *context)
{
    struct reading *const reading = context;
    reading->is_read = importer_read_file(reading->path, take_row, reading, &reading->error);
    if (reading->is_read)
        export_rows_finish(reading->list);
    return NULL;
}

bool diff_read_files(const char *const paths[AGE_COUNT], struct diff *diff, struct error *error)
{
    if (strcmp(paths[OLD], "-") == 0 && strcmp(paths[NEW], "-") == 0)
        return FAIL(error, "standard input can be only one of the two files");
    struct reading old = {
        .path = paths[OLD], .list = &diff->lists[OLD], .figures = &diff->figures.lists[OLD]};
    struct reading new = {
        .path = paths[NEW], .list = &diff->lists[NEW], .figures = &diff->figures.lists[NEW]};
    pthread_t thread;
    if (!thread_start(&thread, "reader", read_export, &old, error))
        return false;
    read_export(&new);
    pthread_join(thread, NULL);
    *error = old.is_read ? new.error : old.error;
    diff->kind = old.kind;
    return old.is_read && new.is_read &&
           (old.kind == new.kind ||
            FAIL(error,
                 "the old file is from `loraprof %s`, and the new one from `loraprof %s`: compare "
                 "two exports of the same command",
                 saved_schemas[old.kind].command, saved_schemas[new.kind].command));
}

static const struct row_span none = {NULL, 0};

/* Takes the next group from each side, or from the one side that has it. */
static bool take_pair(struct row_span *rest, enum label end, struct row_span *pair)
{
    int order = (rest[OLD].count == 0) - (rest[NEW].count == 0);
    if (rest[OLD].count > 0 && rest[NEW].count > 0)
        order = timed_row_order(rest[OLD].first, rest[NEW].first, end);
    pair[OLD] = order <= 0 ? row_span_take(&rest[OLD], end) : none;
    pair[NEW] = order >= 0 ? row_span_take(&rest[NEW], end) : none;
    return pair[OLD].count + pair[NEW].count > 0;
}

/*
 * Pairs the rows of one case and implementation, which concatenated files may have from several
 * machines. Each machine is compared with itself. If just one machine is then left in each file,
 * those two are compared.
 */
static void match_machines(struct diff *diff, const struct row_span *rows, double *scratch)
{
    struct row_span pair[AGE_COUNT], unmatched[AGE_COUNT] = {none, none};
    size_t unmatched_count[AGE_COUNT] = {0};
    for (struct row_span rest[] = {rows[OLD], rows[NEW]}; take_pair(rest, LABEL_VERSION, pair);) {
        const enum age age = pair[OLD].count > 0 ? OLD : NEW;
        if (pair[OLD].count == 0 || pair[NEW].count == 0) {
            unmatched[age] = pair[age];
            unmatched_count[age]++;
        }
    }
    const bool pairs_two_machines = unmatched_count[OLD] == 1 && unmatched_count[NEW] == 1;
    for (struct row_span rest[] = {rows[OLD], rows[NEW]}; take_pair(rest, LABEL_VERSION, pair);)
        if (!pairs_two_machines || (pair[OLD].count > 0 && pair[NEW].count > 0))
            diff->changes[diff->count++] = change_between(pair[OLD], pair[NEW], scratch);
    if (pairs_two_machines)
        diff->changes[diff->count++] = change_between(unmatched[OLD], unmatched[NEW], scratch);
}

static void match(struct diff *diff, double *scratch)
{
    struct row_span rest[AGE_COUNT], pair[AGE_COUNT];
    for (enum age age = 0; age < AGE_COUNT; age++)
        rest[age] = (struct row_span){diff->lists[age].rows, diff->lists[age].count};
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
    return change->outcome == change->typical_outcome
               ? change->slowdown.value
               : change_deciding_statistic(change).slowdown.value;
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
    return timed_row_order(change_row(a), change_row(b), LABEL_VERSION);
}

/* The row that best explains why none was judged: preferably one under test, and in both files. */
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

static bool is_plugin_row(const struct change *change)
{
    const struct labels *const labels = change_row(change)->labels;
    const char *const name = labels->of[LABEL_IMPL];
    const struct workload *const hosts[] = {&forward_workload, &layer_workload};
    for (size_t i = 0; i < COUNT_OF(hosts) && change->is_under_test; i++) {
        if (strcmp(hosts[i]->name, labels->of[LABEL_WORKLOAD]) != 0)
            continue;
        const struct implementation *const row = workload_row_named(hosts[i], name);
        return (!row || row->provider->is_external) &&
               strcmp(labels->of[LABEL_DEVICE], device_names[DEVICE_CUDA]) != 0;
    }
    return false;
}

/*
 * The first plugin's row, if no plugin's row was judged. Our own kernel runs beside every plugin,
 * and its pass must not hide that.
 */
static const struct change *unjudged_plugin(const struct diff *diff)
{
    const struct change *first = NULL;
    for (const struct change *change = diff->changes; change < diff->changes + diff->count;
         change++) {
        if (!is_plugin_row(change))
            continue;
        if (change_not_judged(change) == JUDGED)
            return NULL;
        first = first ? first : change;
    }
    return first;
}

_Static_assert(PAIRED_MIN_ROUNDS == 8, "a message gives the number");
const char *const not_judged_causes[NOT_JUDGED_COUNT] = {
    [NOT_JUDGED_ONLY_OLD] =
        "is only in the old file: measure both with the same --impl and --plugin",
    [NOT_JUDGED_ONLY_NEW] =
        "is only in the new file: measure both with the same --impl and --plugin",
    [NOT_JUDGED_UNTIMED] = "lacks times from 8 rounds, with their spread, in one file or both: "
                           "measure again with a longer --time, and keep all columns",
    [NOT_JUDGED_MENDED] = "failed in the old file: compare with an export in which it ran",
    [NOT_JUDGED_HOT] = "is thermally invalid: let the machine cool, and measure again",
    [NOT_JUDGED_DISTURBED] = "is slower, but was disturbed, and no shared baseline cancels that: "
                             "measure again on a quiet machine",
    [NOT_JUDGED_LIBRARY] = "is the library's own code: add a kernel with --impl or --plugin",
    [NOT_JUDGED_BASELINE] = "is the baseline: add a kernel with --impl or --plugin",
};

static bool fail_unjudged(const char *subject, const struct change *change, struct error *error)
{
    const struct timed_row *const row = change_row(change);
    const char *cause = not_judged_causes[change_not_judged(change)];
    if (change->outcome == OUTCOME_UNJUDGED && change->sides[NEW].row->quality == QUALITY_FAILED)
        cause = "fails in both files: see their column `error`";
    return FAIL(error, "no %s was judged. %s for %s %s", subject, row->labels->of[LABEL_IMPL],
                timed_row_title(row).text, cause);
}

/* A name that a spreadsheet saved in another encoding no longer matches the other file's. */
static bool check_encoding(const struct diff *diff, struct error *error)
{
    for (const struct change *change = diff->changes; change < diff->changes + diff->count;
         change++)
        if (change->outcome >= OUTCOME_ONLY_OLD &&
            !text_is_utf8(change_row(change)->labels->of[LABEL_IMPL]))
            return FAIL(error,
                        "on line %" PRIu32 " of the %s file, impl is not UTF-8 text and matches no "
                        "row: save the file as \"CSV UTF-8\"",
                        change_row(change)->line,
                        change->outcome == OUTCOME_ONLY_OLD ? "old" : "new");
    return true;
}

static bool check_judged(const struct diff *diff, struct error *error)
{
    if (diff->not_judged[JUDGED] > 0) {
        const struct change *const plugin =
            diff_has_regression(diff) ? NULL : unjudged_plugin(diff);
        return !plugin || fail_unjudged("plugin's row", plugin, error);
    }
    if (diff->count > diff->counts[OUTCOME_ONLY_OLD] + diff->counts[OUTCOME_ONLY_NEW])
        return fail_unjudged("row under test", nearest_to_judged(diff), error);
    const struct timed_row *const old = change_row(&diff->changes[0]);
    const struct timed_row *const new = change_row(&diff->changes[diff->count - 1]);
    return FAIL(
        error,
        "no row matches: the old file has %s for %s on '%s', and the new one %s for %s on '%s'; "
        "measure both with the same options, and stack the same machines",
        old->labels->of[LABEL_IMPL], timed_row_title(old).text, old->labels->of[LABEL_CPU],
        new->labels->of[LABEL_IMPL], timed_row_title(new).text, new->labels->of[LABEL_CPU]);
}

void diff_count(struct diff *diff, enum outcome outcome, enum not_judged reason)
{
    diff->counts[outcome]++;
    diff->judged[outcome] += reason == JUDGED;
    diff->not_judged[reason]++;
}

bool diff_compare(struct diff *diff, struct change_limits limits, struct error *error)
{
    limits.warn = fmin(limits.warn, limits.fail);
    diff->limits = limits;
    if (diff->kind != SAVED_RUN)
        return figure_diff_compare(diff, error);
    const size_t rows = diff->lists[OLD].count + diff->lists[NEW].count;
    if (rows == 0)
        return FAIL(error, "there are no rows to compare");
    diff->changes = error_calloc(rows * sizeof *diff->changes, error);
    double *const scratch = diff->changes ? error_calloc(rows * sizeof *scratch, error) : NULL;
    if (!scratch)
        return false;
    match(diff, scratch);
    diff->drift = find_drift(diff, scratch);
    diff->noise = changes_judge(diff->changes, diff->count, limits, scratch);
    free(scratch);
    for (size_t i = 0; i < diff->count; i++)
        diff_count(diff, diff->changes[i].outcome, change_not_judged(&diff->changes[i]));
    qsort(diff->changes, diff->count, sizeof *diff->changes, worst_first);
    return check_encoding(diff, error) && check_judged(diff, error);
}

void diff_free(struct diff *diff)
{
    for (enum age age = 0; age < AGE_COUNT; age++) {
        export_rows_free(&diff->lists[age]);
        free(diff->figures.lists[age].rows);
    }
    free(diff->figures.changes);
    free(diff->changes);
    *diff = (struct diff){.count = 0};
}
