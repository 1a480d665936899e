/* What `compare` prints and exports for `model` and `load`: a row for each figure. */
#include <string.h>

#include "base/sizes.h"
#include "features/compare/diff_notes.h"
#include "features/compare/report.h"

enum { CASE, FIGURE, OLD_VALUE, NEW_VALUE, DRIFT, CHANGE, INTERVAL, VERDICT, NOTE, COLUMN_COUNT };

static const struct table_column columns[COLUMN_COUNT] = {
    [CASE] = {"case", .is_text = true},         [FIGURE] = {"figure", .is_text = true},
    [OLD_VALUE] = {"old", .drop_order = 1},     [NEW_VALUE] = {"new", .drop_order = 1},
    [DRIFT] = {"drift", .drop_order = 2},       [CHANGE] = {"slower by", .drop_order = 0},
    [INTERVAL] = {"interval", .drop_order = 3}, [VERDICT] = {"verdict", .is_text = true},
    [NOTE] = {"note", .is_text = true},
};

static void note_side(struct remark *note, const struct figure_side *side, const char *age)
{
    const char *const before = *note->text ? "; " : "";
    if (side->failures > 0 && side->used > 0)
        SAY(note, "%s%s failed %zu of %zu times", before, age, side->failures, side->runs);
    else if (side->failures > 0)
        SAY(note, "%s%s failed", before, age);
    else if (side->row && side->row->thermal == THERMAL_INVALID)
        SAY(note, "%s%s: thermally invalid", before, age);
    else if (side->row && *side->row->load.stop && strcmp(side->row->load.stop, "done") != 0)
        SAY(note, "%s%s: unfinished", before, age);
    else if (side->is_disturbed)
        SAY(note, "%s%s: %s", before, age, row_disturbances(side->row).text);
    if (side->failure && *side->failure)
        SAY(note, ": %s", side->failure);
}

static struct remark note_on(const struct figure_change *change)
{
    static const char *const doubts[] = {
        [DOUBT_NONE] = "",
        [DOUBT_HOT] = "heat may explain it",
        [DOUBT_DISTURBED] = "the disturbance may explain it",
        [DOUBT_OLD_DISTURBED] = "the old run's disturbance may explain it",
        [DOUBT_FASTER_BASE] = "the adapter takes no longer, but the rest got faster",
        [DOUBT_NOISY] = "too noisy to rule out a large slowdown",
        [DOUBT_NO_SPREAD] =
            "one run has too few steps, or lacks its spread: stack three in each file",
        [DOUBT_OTHER_LINES] = "the totals add up different lines",
    };
    struct remark note = {""};
    SAY(&note, "%s",
        isnan(change->sides[NEW].value) && change->doubt == DOUBT_NO_SPREAD
            ? "the new file lacks it"
            : doubts[change->doubt]);
    note_side(&note, &change->sides[NEW], age_names[NEW]);
    note_side(&note, &change->sides[OLD], age_names[OLD]);
    return note;
}

static struct quantity value_text(const struct judged_figure *figure, double value)
{
    if (isnan(value))
        return (struct quantity){"-"};
    if (figure->unit == UNIT_FAILURES)
        return quantity_format("%.4g", value);
    return (figure->unit == UNIT_TIME   ? units_duration
            : figure->unit == UNIT_RATE ? units_number
                                        : diff_percent)(value);
}

/* A module's name stands for its shape, except in a row that has no match. */
static uint32_t shape_columns(const struct row_key *key)
{
    uint32_t shape = 0;
    for (size_t i = 0; i < key->count; i++) {
        const char *const name = key->columns[i]->name;
        shape |= (uint32_t)(strcmp(name, "in") == 0 || strcmp(name, "out") == 0 ||
                            strcmp(name, "count") == 0)
                 << i;
    }
    return shape;
}

struct listing {
    const struct figure_diff *diff;
    uint32_t varying;
    struct shown_rows shown;
    struct footnotes footnotes;
};

static struct remark case_of(const struct listing *listing, const struct figure_change *change)
{
    const struct row_key *const key = &listing->diff->key;
    const uint32_t shown =
        listing->varying & ~(change->outcome >= OUTCOME_ONLY_OLD ? 0 : shape_columns(key));
    return row_key_describe(key, figure_change_row(change), shown ? shown : 1);
}

static void fill_row(const void *source, size_t index, struct table_cell *row)
{
    const struct listing *const listing = source;
    const struct figure_change *const change = &listing->diff->changes[listing->shown.at[index]];
    row[CASE] = cell_text(case_of(listing, change).text);
    row[FIGURE] = cell_text(change->figure->label);
    for (enum age age = 0; age < AGE_COUNT; age++)
        row[OLD_VALUE + age] = cell_text(value_text(change->figure, change->sides[age].value).text);
    if (!isnan(change->log_drift))
        row[DRIFT] = cell_text(diff_percent(expm1(change->log_drift)).text);
    if (!isnan(change->slowdown.value))
        row[CHANGE] = cell_text(diff_percent(change->slowdown.value).text);
    if (!isnan(change->slowdown.low))
        row[INTERVAL] = cell_format("%s to %s", diff_percent(change->slowdown.low).text,
                                    diff_percent(change->slowdown.high).text);
    row[VERDICT] = cell_text(outcome_names[change->outcome]);
    row[NOTE] = footnotes_cell(&listing->footnotes, index);
}

/* The first row, which is the worst, in words. */
static struct remark answer_of(const struct listing *listing)
{
    const struct figure_change *const change = listing->diff->changes;
    struct remark answer = {""};
    if (change->outcome > OUTCOME_WARNING && change->outcome != OUTCOME_FASTER)
        return answer;
    SAY(&answer, "The %s of '%s' ", change->figure->label, case_of(listing, change).text);
    if (change->outcome == OUTCOME_BROKEN && change->figure->unit != UNIT_FAILURES)
        SAY(&answer, "was measured before, but the new run failed.");
    else
        SAY(&answer, "went from %s to %s.",
            value_text(change->figure, change->sides[OLD].value).text,
            value_text(change->figure, change->sides[NEW].value).text);
    return answer;
}

static void print_method(struct printer *printer, const struct diff *diff)
{
    bool has_basis[BASIS_COUNT] = {false}, has_rate = false;
    size_t fewest_runs = SIZE_MAX, most_runs = 0;
    double least_margin = NAN;
    for (const struct figure_change *change = diff->figures.changes;
         change < diff->figures.changes + diff->count; change++) {
        if (isnan(change->slowdown.low) || change->outcome == OUTCOME_UNJUDGED)
            continue;
        has_basis[change->basis] = true;
        has_rate |= change->figure->unit == UNIT_RATE;
        fewest_runs =
            size_min(fewest_runs, size_min(change->sides[OLD].used, change->sides[NEW].used));
        most_runs = size_max(most_runs, size_max(change->sides[OLD].used, change->sides[NEW].used));
        if (figure_change_is_main(change))
            least_margin =
                fmin(least_margin, (1 + change->slowdown.high) / (1 + change->slowdown.value));
    }
    if (!isnan(least_margin))
        print_formatted(printer,
                        "A row warns if its whole interval is past %s, and fails past %s. With "
                        "this much noise, the %s "
                        "must grow by at least %s to fail.%s",
                        diff_percent(diff->limits.warn).text, diff_percent(diff->limits.fail).text,
                        figures_of(diff->kind)->label,
                        units_percent(least_margin * (1 + diff->limits.fail) - 1).text,
                        diff->counts[OUTCOME_UNCLEAR] > 0
                            ? " To settle what is unclear, stack more runs in each file."
                            : "");
    if (has_basis[BASIS_MEDIANS])
        print_sentences(
            printer,
            "A time's change leaves out the drift, which is OpenBLAS's change on the same line.");
    if (has_basis[BASIS_TIME])
        print_sentences(
            printer, has_basis[BASIS_MEDIANS]
                         ? "The times without a drift are compared directly, as OpenBLAS's were "
                           "too noisy or are missing."
                         : "Times are compared directly, so a change may come from the machine.");
    if (has_basis[BASIS_SPEEDUP])
        print_sentences(
            printer,
            "An overhead's change is that of the time with the adapter over the time without it.");
    if (has_rate)
        print_sentences(printer, "A rate's change is that of the time for a token.");
    if (most_runs > 1)
        print_formatted(printer, "Up to %zu runs of a row are pooled.", most_runs);
    if (diff->kind == SAVED_LOAD && fewest_runs < LEAST_REPEATS)
        print_formatted(printer, "The ITL p99 is judged only with %d runs in each file.",
                        LEAST_REPEATS);
}

static void print_files(struct printer *printer, const struct figure_diff *diff)
{
    for (enum age age = 0; age < AGE_COUNT; age++)
        if (diff->lists[age].copies > 0)
            print_formatted(printer, "In the %s file, %zu exact copies of rows are left out.",
                            age_names[age], diff->lists[age].copies);
    for (size_t i = 0; i < diff->key.setting_count; i++) {
        const struct saved_column *const column = diff->key.settings[i];
        const struct saved_row *const old = diff->lists[OLD].rows, *const new =
                                                                       diff->lists[NEW].rows;
        if (*column_text(column, old).text && *column_text(column, new).text &&
            column_order(column, old, new) != 0)
            print_formatted(printer, "%s: was %s; is %s.", column->name,
                            column_text(column, old).text, column_text(column, new).text);
    }
}

void figure_diff_print(struct printer *printer, const struct diff *diff)
{
    const struct figure_diff *const figures = &diff->figures;
    struct listing listing = {figures, figure_diff_varying(figures),
                              .shown = diff_shown_rows(diff)};
    for (size_t i = 0; i < listing.shown.count; i++)
        footnotes_add(&listing.footnotes, note_on(&figures->changes[listing.shown.at[i]]));
    const struct saved_row *row = figures->lists[NEW].rows;
    while (isnan(row->rank) && row + 1 < figures->lists[NEW].rows + figures->lists[NEW].count)
        row++;
    print_title(printer, "Two exports of %s: %s", saved_schemas[diff->kind].command,
                row_key_describe(&figures->key, row, ~listing.varying).text);
    print_answer(printer, answer_of(&listing).text);
    print_table(printer, &(struct table){columns, COLUMN_COUNT, listing.shown.count,
                                         .fill_row = fill_row, .context = &listing});
    footnotes_print(printer, &listing.footnotes, diff->count);
    print_method(printer, diff);
    print_files(printer, figures);
}

static void add_identity(struct record *record, const struct row_key *key,
                         const struct saved_row *row)
{
    for (size_t i = 0; i < key->case_count; i++) {
        const struct saved_column *const column = key->columns[i];
        if (saved_column_is_number(column))
            record_real(record, column->name, column_number(column, row));
        else
            record_text(record, column->name, column_text(column, row).text);
    }
    if (row->kind == SAVED_MODEL)
        record_text(record, "model", row->model_name);
}

static void add_side(struct record *record, const struct figure_change *change, enum age age)
{
    static const char *const names[AGE_COUNT][5] = {
        {"old_runs", "old_value", "old_cpu", "old_version", "old_runtime"},
        {"new_runs", "new_value", "new_cpu", "new_version", "new_runtime"},
    };
    const struct figure_side *const side = &change->sides[age];
    const char *const *name = names[age];
    record_count(record, *name++, true, side->used);
    record_real(record, *name++, (change->figure->unit == UNIT_OVERHEAD ? 100 : 1) * side->value);
    record_text(record, *name++, side->row ? side->row->cpu : NULL);
    record_text(record, *name++, side->row ? side->row->version : NULL);
    if (figure_change_row(change)->kind == SAVED_LOAD)
        record_text(record, *name, side->row ? side->row->load.runtime : NULL);
}

void figure_diff_fill(const void *source, size_t row, struct record *record)
{
    const struct figure_diff *const diff = source;
    const struct figure_change *const change = &diff->changes[row];
    add_identity(record, &diff->key, figure_change_row(change));
    record_text(record, "figure", change->figure->name);
    record_text(record, "verdict", outcome_names[change->outcome]);
    record_text(record, "basis", isnan(change->slowdown.value) ? NULL : basis_names[change->basis]);
    record_real(record, "change_pct", 100 * change->slowdown.value);
    record_real(record, "change_low_pct", 100 * change->slowdown.low);
    record_real(record, "change_high_pct", 100 * change->slowdown.high);
    record_real(record, "drift_pct", 100 * expm1(change->log_drift));
    record_text(record, "not_judged", not_judged_names[figure_change_not_judged(change)]);
    for (enum age age = 0; age < AGE_COUNT; age++)
        add_side(record, change, age);
    record_text(record, "note", note_on(change).text);
    record_format(record);
}
