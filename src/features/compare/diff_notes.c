#include "features/compare/diff_notes.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"

struct quantity diff_percent(double fraction)
{
    const double shown = fabs(fraction) < 0.0005 ? 0 : fraction;
    return quantity_format("%s%s", shown > 0 ? "+" : "", units_percent(shown).text);
}

static const char *separator(const struct remark *note)
{
    return note->text[0] ? "; " : "";
}

static void note_side(struct remark *note, const struct change_side *side, const char *age)
{
    static const char *const faults[QUALITY_FAILED + 1] = {
        [QUALITY_UNFINISHED] = "unfinished",
        [QUALITY_HOT] = "thermally invalid",
        [QUALITY_UNTIMED] = "too few rounds",
    };
    if (!side->row)
        return;
    const char *const flags = side->row->labels->of[LABEL_DISTURBANCES];
    if (faults[side->row->quality])
        SAY(note, "%s%s: %s", separator(note), age, faults[side->row->quality]);
    else if (*flags)
        SAY(note, "%s%s: %s", separator(note), age, flags);
    if (side->failures == 0)
        return;
    SAY(note, "%s%s failed", separator(note), age);
    if (side->failures < side->runs)
        SAY(note, " %" PRIu32 " of %" PRIu32 " times", side->failures, side->runs);
    if (*side->failure)
        SAY(note, ": %s", side->failure);
}

struct remark change_regressed(const struct change *change)
{
    struct remark note = {""};
    if (change->typical_outcome == OUTCOME_REGRESSION)
        SAY(&note, "typical");
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        if (change->statistics[statistic].outcome == OUTCOME_REGRESSION)
            SAY(&note, "%s%s", note.text[0] ? " " : "", statistic_names[statistic]);
    return note;
}

/*
 * Lists every statistic's change if the mean or tail sets the outcome, or regressed by more than
 * the typical call. The table shows only one of them.
 */
static void note_statistics(struct remark *note, const struct change *change)
{
    bool is_worth_listing = change_basis(change) && change->outcome != change->typical_outcome;
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        is_worth_listing |= change->statistics[statistic].outcome == OUTCOME_REGRESSION &&
                            change_of_statistic(change, statistic).low > change->slowdown.high;
    if (!is_worth_listing)
        return;
    SAY(note, "%stypical %s", separator(note), diff_percent(change->slowdown.value).text);
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        const enum outcome outcome = change->statistics[statistic].outcome;
        if (outcome != OUTCOME_UNJUDGED)
            SAY(note, ", %s %s", statistic_names[statistic],
                diff_percent(change_of_statistic(change, statistic).value).text);
        if (outcome <= OUTCOME_UNCLEAR)
            SAY(note, " (%s)", outcome_names[outcome]);
    }
}

struct remark change_note(const struct change *change)
{
    static const char *const excuses[] = {
        [EXCUSE_HOT] = "heat may explain it",
        [EXCUSE_DISTURBED] = "the disturbance may explain it",
        [EXCUSE_LIBRARY] = "the same library code in both files",
        [EXCUSE_OWN_BASELINE] = "a baseline, so it may be drift",
        [EXCUSE_MEDIANS] = "the medians do not show it",
    };
    struct remark note = {""};
    if (change->outcome == OUTCOME_WARNING && change->excuse != EXCUSE_NONE)
        SAY(&note, "%s", excuses[change->excuse]);
    else if (change_not_judged(change) == NOT_JUDGED_LIBRARY)
        SAY(&note, "not judged: the library's own code");
    note_statistics(&note, change);
    note_side(&note, &change->sides[NEW], age_names[NEW]);
    note_side(&note, &change->sides[OLD], age_names[OLD]);
    if (!change_basis(change) || change->outcome == OUTCOME_DRIFT)
        return note;
    const char *const *const old = change->sides[OLD].row->labels->of;
    const char *const *const new = change->sides[NEW].row->labels->of;
    if (strcasecmp(old[LABEL_BASELINE], new[LABEL_BASELINE]) != 0)
        SAY(&note, "%sbaseline was %s", separator(&note), old[LABEL_BASELINE]);
    if (*old[LABEL_KERNEL] && *new[LABEL_KERNEL] && !labels_name_library(new[LABEL_IMPL]) &&
        strcasecmp(old[LABEL_KERNEL], new[LABEL_KERNEL]) != 0)
        SAY(&note, "%skernel was %s, is %s", separator(&note), old[LABEL_KERNEL],
            new[LABEL_KERNEL]);
    return note;
}

struct remark diff_headline(const struct diff *diff)
{
    struct remark note = {""};
    const size_t *const counts = diff->judged;
    const size_t judged = diff->not_judged[JUDGED];
    if (diff_has_regression(diff))
        SAY(&note, "FAILED");
    else
        SAY(&note, "No regression found in the %zu row%s judged", judged, plural(judged));
    const char *before = ":";
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        const bool is_noun = outcome == OUTCOME_REGRESSION || outcome == OUTCOME_WARNING;
        if (counts[outcome] == 0)
            continue;
        SAY(&note, "%s %zu %s%s", before, counts[outcome], outcome_names[outcome],
            is_noun ? plural(counts[outcome]) : "");
        before = ",";
    }
    SAY(&note, ".");

    const size_t others = diff->count - judged;
    if (others == 0)
        return note;
    SAY(&note, " %zu row%s not judged", others, plural(others));
    before = ":";
    for (enum not_judged reason = JUDGED + 1; reason < NOT_JUDGED_COUNT; reason++) {
        const size_t count = diff->not_judged[reason];
        if (count == 0)
            continue;
        SAY(&note, "%s %zu %s%s", before, count, not_judged_names[reason],
            reason == NOT_JUDGED_BASELINE ? plural(count) : "");
        before = ",";
    }
    SAY(&note, ".");
    return note;
}

static void note_limits(const struct diff *diff, struct remark *note)
{
    if (isnan(diff->noise.detectable))
        return;
    SAY(note,
        "A row warns if its whole interval is past %s, and fails past %s. With this much noise, a "
        "typical call must slow by about %s to fail.",
        diff_percent(diff->limits.warn).text, diff_percent(diff->limits.fail).text,
        diff_percent(diff->noise.detectable).text);
    if (diff->noise.scatter > diff->limits.placement / 2)
        SAY(note, " Rows moved both ways by %s, which is taken for noise.",
            units_percent(diff->noise.scatter).text);
    if (diff->counts[OUTCOME_UNCLEAR] > 0)
        SAY(note, " To settle what is unclear, stack several runs in each file.");
}

static void note_missing_statistics(const struct diff *diff, struct remark *note)
{
    size_t means = 0, tails = 0;
    for (const struct change *change = diff->changes; change < diff->changes + diff->count;
         change++) {
        if (!change_basis(change) || !change->is_under_test)
            continue;
        means += isnan(change->statistics[STATISTIC_MEAN].value) != 0;
        tails += isnan(change->statistics[STATISTIC_P95].value) &&
                 isnan(change->statistics[STATISTIC_P99].value);
    }
    if (means > 0)
        SAY(note, "The mean of %zu row%s was not judged: keep all columns in both files. ", means,
            plural(means));
    if (tails > 0)
        SAY(note,
            "The tail of %zu row%s was not judged: it takes 20 samples, and p95_ns or p99_ns, in "
            "both files. ",
            tails, plural(tails));
    if (means + tails > 0)
        note->text[strlen(note->text) - 1] = '\0';
}

static void note_drift(const struct diff *diff, struct remark *note)
{
    if (isnan(diff->drift.value))
        return;
    SAY(note, "Drift: the baselines' times changed by %s", diff_percent(diff->drift.value).text);
    if (diff->drift.low < diff->drift.high)
        SAY(note, " (the median; %s to %s)", diff_percent(diff->drift.low).text,
            diff_percent(diff->drift.high).text);
    SAY(note, ". %s",
        isnan(diff->noise.detectable) ? "No other row has times in both files."
                                      : "Rows compared by speedup or by medians leave it out.");
}

static void note_uncancelled(const struct diff *diff, struct remark *note)
{
    size_t count = 0;
    for (const struct change *change = diff->changes; change < diff->changes + diff->count;
         change++)
        count +=
            change_basis(change) && change->basis == BASIS_TIME && change->outcome != OUTCOME_DRIFT;
    if (count > 0)
        SAY(note,
            "Drift is not cancelled in %zu row%s: the files differ in CPU, BLAS or baseline, so "
            "the times are compared directly. A change there may come from the machine.",
            count, plural(count));
}

static void note_repeats(const struct diff *diff, struct remark *note)
{
    for (enum age age = 0; age < AGE_COUNT; age++) {
        size_t most = 0, unused = 0;
        for (size_t i = 0; i < diff->count; i++) {
            const struct change_side *const side = &diff->changes[i].sides[age];
            most = size_max(most, side->used);
            unused += side->runs - side->used;
        }
        const size_t copies = diff->lists[age].copies;
        if (most <= 1 && unused + copies == 0)
            continue;
        SAY(note, "%sIn the %s file:", note->text[0] ? " " : "", age_names[age]);
        if (most > 1)
            SAY(note, " up to %zu runs of a row are pooled;", most);
        if (unused > 0)
            SAY(note, " %zu failed, unfinished or hot rows are left out for better repeats;",
                unused);
        if (copies > 0)
            SAY(note, " %zu exact copies of rows are left out;", copies);
        note->text[strlen(note->text) - 1] = '.';
    }
}

/* The first few in alphabetical order, which does not depend on the order of the rows. */
static struct remark list_labels(const struct export_rows *list, enum label label)
{
    enum { MOST_LISTED = 3 };
    struct remark note = {""};
    const char *last = NULL;
    for (size_t listed = 0; listed <= MOST_LISTED; listed++) {
        const char *next = NULL;
        for (size_t i = 0; i < list->count; i++) {
            const char *const text = list->rows[i].labels->of[label];
            if (text != last && text != next && *text && (!last || strcasecmp(text, last) > 0) &&
                (!next || strcasecmp(text, next) < 0))
                next = text;
        }
        if (!next)
            break;
        SAY(&note, "%s%.96s", last ? ", " : "", listed < MOST_LISTED ? next : "and more");
        last = next;
    }
    if (!last)
        SAY(&note, "%s", label == LABEL_SETTING ? "none" : "unknown");
    return note;
}

void diff_notes(const struct diff *diff, struct remark notes[DIFF_NOTE_COUNT])
{
    static void (*const writers[])(const struct diff *, struct remark *) = {
        note_limits, note_missing_statistics, note_drift, note_uncancelled, note_repeats};
    static const struct {
        const char *name;
        enum label label;
    } facts[] = {
        {"CPU", LABEL_CPU},       {"BLAS", LABEL_BLAS},        {"BLAS kernel", LABEL_BLAS_CORE},
        {"Flags", LABEL_SETTING}, {"loraprof", LABEL_VERSION},
    };
    _Static_assert(COUNT_OF(writers) + COUNT_OF(facts) == DIFF_NOTE_COUNT, "one note each");
    memset(notes, 0, DIFF_NOTE_COUNT * sizeof *notes);
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        writers[i](diff, notes++);
    for (size_t i = 0; i < COUNT_OF(facts); i++, notes++) {
        const struct remark old = list_labels(&diff->lists[OLD], facts[i].label);
        const struct remark new = list_labels(&diff->lists[NEW], facts[i].label);
        if (strcasecmp(old.text, new.text) != 0)
            SAY(notes, "%s: was %s; is %s.", facts[i].name, old.text, new.text);
    }
}
