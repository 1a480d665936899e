#include "features/compare/diff_notes.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "report/wording.h"

static const char *const age_names[AGE_COUNT] = {"old", "new"};

struct quantity diff_percent(double fraction)
{
    struct quantity quantity;
    const double shown = fabs(fraction) < 0.0005 ? 0 : fraction;
    text_format(quantity.text, sizeof quantity.text, "%s%s", shown > 0 ? "+" : "",
                units_percent(shown).text);
    return quantity;
}

static const char *joint(const struct diff_note *note)
{
    return note->text[0] ? "; " : "";
}

static void note_side(struct diff_note *note, const struct change_side *side, const char *age)
{
    static const char *const flaws[UNSOUND_FAILED + 1] = {
        [UNSOUND_UNFINISHED] = "unfinished",
        [UNSOUND_HOT] = "thermally invalid",
        [UNSOUND_UNTIMED] = "too little measured",
    };
    if (!side->row)
        return;
    const char *const flags = side->row->labels->of[LABEL_DISTURBANCES];
    if (flaws[side->row->soundness])
        SAY(note, "%s%s: %s", joint(note), age, flaws[side->row->soundness]);
    else if (*flags)
        SAY(note, "%s%s: %s", joint(note), age, flags);
    if (side->failures == 0)
        return;
    SAY(note, "%s%s failed", joint(note), age);
    if (side->failures < side->runs)
        SAY(note, " %" PRIu32 " of %" PRIu32 " times", side->failures, side->runs);
    if (*side->failure)
        SAY(note, ": %s", side->failure);
}

struct diff_note change_regressed(const struct change *change)
{
    struct diff_note note = {""};
    if (change->typical_outcome == OUTCOME_REGRESSION)
        SAY(&note, "typical");
    for (enum statistic figure = 0; figure < STATISTIC_COUNT; figure++)
        if (change->figures[figure].outcome == OUTCOME_REGRESSION)
            SAY(&note, "%s%s", note.text[0] ? " " : "", statistic_name(figure));
    return note;
}

/* Where slow calls decide, or are worse than the typical one, which the table then does not show.
 */
static void note_figures(struct diff_note *note, const struct change *change)
{
    bool is_news = change_basis(change) && change->outcome != change->typical_outcome;
    for (enum statistic figure = 0; figure < STATISTIC_COUNT; figure++)
        is_news |= change->figures[figure].outcome == OUTCOME_REGRESSION &&
                   change_of_figure(change, figure).low > change->slowdown.high;
    if (!is_news)
        return;
    SAY(note, "%stypical %s", joint(note), diff_percent(change->slowdown.value).text);
    for (enum statistic figure = 0; figure < STATISTIC_COUNT; figure++) {
        const enum outcome outcome = change->figures[figure].outcome;
        if (outcome != OUTCOME_UNJUDGED)
            SAY(note, ", %s %s", statistic_name(figure),
                diff_percent(change_of_figure(change, figure).value).text);
        if (outcome <= OUTCOME_UNCLEAR)
            SAY(note, " (%s)", outcome_name(outcome));
    }
}

struct diff_note change_note(const struct change *change)
{
    static const char *const doubts[] = {
        [DOUBT_HOT] = "may be heat",
        [DOUBT_DISTURBED] = "may be the disturbance",
        [DOUBT_LIBRARY] = "the library's code, which is the same",
        [DOUBT_OWN_BASELINE] = "a baseline, so it may be drift",
        [DOUBT_MEDIANS] = "the medians do not show it",
    };
    struct diff_note note = {""};
    if (change->outcome == OUTCOME_WARNING && change->doubt != DOUBT_NONE)
        SAY(&note, "%s", doubts[change->doubt]);
    else if (change_exemption(change) == EXEMPT_LIBRARY)
        SAY(&note, "not judged: the library's own code");
    note_figures(&note, change);
    note_side(&note, &change->sides[NEW], age_names[NEW]);
    note_side(&note, &change->sides[OLD], age_names[OLD]);
    if (!change_basis(change) || change->outcome == OUTCOME_DRIFT)
        return note;
    const char *const *const old = change->sides[OLD].row->labels->of;
    const char *const *const new = change->sides[NEW].row->labels->of;
    if (strcasecmp(old[LABEL_BASELINE], new[LABEL_BASELINE]) != 0)
        SAY(&note, "%sbaseline was %s", joint(&note), old[LABEL_BASELINE]);
    if (*old[LABEL_KERNEL] && *new[LABEL_KERNEL] && !labels_name_library(new[LABEL_IMPL]) &&
        strcasecmp(old[LABEL_KERNEL], new[LABEL_KERNEL]) != 0)
        SAY(&note, "%skernel was %s, is %s", joint(&note), old[LABEL_KERNEL], new[LABEL_KERNEL]);
    return note;
}

static void say_judged(struct diff_note *note, const struct diff *diff)
{
    const size_t *const counts = diff->judged;
    const size_t judged = diff->exemptions[EXEMPT_NOT];
    if (diff_has_regression(diff))
        SAY(note, "FAILED");
    else
        SAY(note, "No regression found in the %zu row%s judged", judged, plural(judged));
    const char *before = ":";
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        const bool is_noun = outcome == OUTCOME_REGRESSION || outcome == OUTCOME_WARNING;
        if (counts[outcome] == 0)
            continue;
        SAY(note, "%s %zu %s%s", before, counts[outcome], outcome_name(outcome),
            is_noun ? plural(counts[outcome]) : "");
        before = ",";
    }
    SAY(note, ".");
}

struct diff_note diff_headline(const struct diff *diff)
{
    struct diff_note note = {""};
    say_judged(&note, diff);
    const size_t others = diff->count - diff->exemptions[EXEMPT_NOT];
    if (others == 0)
        return note;
    SAY(&note, " %zu row%s not judged", others, plural(others));
    const char *before = ":";
    for (enum exemption exemption = EXEMPT_NOT + 1; exemption < EXEMPT_COUNT; exemption++) {
        const size_t count = diff->exemptions[exemption];
        if (count == 0)
            continue;
        SAY(&note, "%s %zu %s%s", before, count, exemption_name(exemption),
            exemption == EXEMPT_BASELINE ? plural(count) : "");
        before = ",";
    }
    SAY(&note, ".");
    return note;
}

static void note_lines(const struct diff *diff, struct diff_note *note)
{
    if (isnan(diff->findings.detectable))
        return;
    SAY(note,
        "A row warns if its whole interval is past %s, and fails past %s. At this precision, "
        "a row's typical call fails from about %s on.",
        diff_percent(diff->rules.warn).text, diff_percent(diff->rules.fail).text,
        diff_percent(diff->findings.detectable).text);
    if (diff->findings.scatter > diff->rules.placement / 2)
        SAY(note, " Rows moved both ways by %s, which is taken for noise.",
            units_percent(diff->findings.scatter).text);
    if (diff->counts[OUTCOME_UNCLEAR] > 0)
        SAY(note, " To settle what is unclear, stack several runs in each file.");
}

static void note_missing_figures(const struct diff *diff, struct diff_note *note)
{
    size_t means = 0, tails = 0;
    for (const struct change *change = diff->changes; change < diff->changes + diff->count;
         change++) {
        if (!change_basis(change) || !change->is_under_test)
            continue;
        means += isnan(change->figures[STATISTIC_MEAN].value) != 0;
        tails += isnan(change->figures[STATISTIC_P95].value) &&
                 isnan(change->figures[STATISTIC_P99].value);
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

static void note_drift(const struct diff *diff, struct diff_note *note)
{
    if (isnan(diff->drift.value))
        return;
    SAY(note, "Drift: the baselines' times changed by %s", diff_percent(diff->drift.value).text);
    if (diff->drift.low < diff->drift.high)
        SAY(note, " (the median; %s to %s)", diff_percent(diff->drift.low).text,
            diff_percent(diff->drift.high).text);
    SAY(note, ". %s",
        isnan(diff->findings.detectable) ? "No other row has times in both files."
                                         : "Rows compared by speedup or by medians leave it out.");
}

static void note_uncancelled(const struct diff *diff, struct diff_note *note)
{
    size_t count = 0;
    for (const struct change *change = diff->changes; change < diff->changes + diff->count;
         change++)
        count += change_basis(change) && change->measure == MEASURE_TIME &&
                 change->outcome != OUTCOME_DRIFT;
    if (count > 0)
        SAY(note,
            "Drift is not cancelled in %zu row%s compared by time, with Welch's test, for "
            "want of a shared CPU, BLAS and baseline. A change there may be the machine's.",
            count, plural(count));
}

static void note_repeats(const struct diff *diff, struct diff_note *note)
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
            SAY(note, " %zu failed, unfinished or hot rows give way to sounder repeats;", unused);
        if (copies > 0)
            SAY(note, " %zu exact copies of rows are left out;", copies);
        note->text[strlen(note->text) - 1] = '.';
    }
}

/* The first few in alphabetical order, which does not depend on the order of the rows. */
static struct diff_note list_labels(const struct timing_list *list, enum label label)
{
    enum { MOST_LISTED = 3 };
    struct diff_note note = {""};
    const char *last = NULL;
    for (size_t listed = 0; listed <= MOST_LISTED; listed++) {
        const char *next = NULL;
        for (size_t i = 0; i < list->count; i++) {
            const char *const text = list->timings[i].labels->of[label];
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

void diff_notes(const struct diff *diff, struct diff_note notes[DIFF_NOTE_COUNT])
{
    static void (*const writers[])(const struct diff *, struct diff_note *) = {
        note_lines, note_missing_figures, note_drift, note_uncancelled, note_repeats};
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
        const struct diff_note old = list_labels(&diff->lists[OLD], facts[i].label);
        const struct diff_note new = list_labels(&diff->lists[NEW], facts[i].label);
        if (strcasecmp(old.text, new.text) != 0)
            SAY(notes, "%s: was %s; is %s.", facts[i].name, old.text, new.text);
    }
}
