#include "features/compare/report.h"

#include "base/sizes.h"
#include "features/compare/diff_notes.h"

enum column {
    CASE,
    IMPL,
    FIGURE,
    OLD_TIME,
    NEW_TIME,
    CHANGE,
    INTERVAL,
    BASIS,
    VERDICT,
    NOTE,
    COLUMN_COUNT
};

static const struct table_column columns[COLUMN_COUNT] = {
    [CASE] = {"case", .is_text = true},
    [IMPL] = {"impl", .is_text = true},
    [FIGURE] = {"figure", .is_text = true},
    [OLD_TIME] = {"old", .drop_order = 2},
    [NEW_TIME] = {"new", .drop_order = 2},
    [CHANGE] = {"change", .drop_order = 0},
    [INTERVAL] = {"interval", .drop_order = 0},
    [BASIS] = {"basis", .is_text = true, .drop_order = 1},
    [VERDICT] = {"verdict", .is_text = true},
    [NOTE] = {"note", .is_text = true},
};

struct selection {
    const struct diff *diff;
    struct shown_rows shown;
    bool is_wide;        /* Markdown has room for every column, and for the notes in their cells */
    bool has_statistics; /* a row shows another statistic than the typical call */
    struct footnotes footnotes;
};

static void fill_row(const void *source, size_t index, struct table_cell *row)
{
    const struct selection *const selection = source;
    const struct change *const change = &selection->diff->changes[selection->shown.at[index]];
    row[CASE] = cell_text(timed_row_title(change_row(change)).text);
    row[IMPL] = cell_text(change_row(change)->labels->of[LABEL_IMPL]);
    const struct deciding_statistic deciding = change_deciding_statistic(change);
    for (enum age age = 0; age < AGE_COUNT; age++) {
        const double ns = deciding.ns[age];
        row[OLD_TIME + age] = cell_text(isnan(ns) ? "-" : units_duration(ns).text);
    }
    row[VERDICT] = cell_text(outcome_names[change->outcome]);
    row[NOTE] = selection->is_wide ? cell_text(change_note(change).text)
                                   : footnotes_cell(&selection->footnotes, index);
    if (!change_basis(change))
        return;
    if (selection->has_statistics || selection->is_wide)
        row[FIGURE] = cell_text(deciding.name);
    row[CHANGE] = cell_text(diff_percent(deciding.slowdown.value).text);
    row[INTERVAL] = cell_format("%s to %s", diff_percent(deciding.slowdown.low).text,
                                diff_percent(deciding.slowdown.high).text);
    row[BASIS] = cell_text(change_basis(change));
}

static void print_cases(struct printer *printer, const struct diff *diff)
{
    struct selection selection = {diff, diff_shown_rows(diff), .is_wide = printer->markdown};
    for (size_t i = 0; i < selection.shown.count; i++) {
        const struct change *const change = &diff->changes[selection.shown.at[i]];
        selection.has_statistics |=
            change_basis(change) && change->outcome != change->typical_outcome;
        footnotes_add(&selection.footnotes,
                      selection.is_wide ? (struct remark){""} : change_note(change));
    }
    print_table(printer, &(struct table){columns, COLUMN_COUNT, selection.shown.count,
                                         .fill_row = fill_row, .context = &selection});
    footnotes_print(printer, &selection.footnotes, diff->count);
    struct remark notes[DIFF_NOTE_COUNT];
    diff_notes(diff, notes);
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        print_sentences(printer, notes[i].text);
}

/* The document's last line names the machine that compared, which need not be this one. */
static void print_origin(struct printer *printer, const struct diff *diff)
{
    const struct labels *const labels =
        diff->kind == SAVED_RUN ? change_row(diff->changes)->labels : NULL;
    const struct saved_row *const row = labels ? NULL : figure_change_row(diff->figures.changes);
    const char *const cpu = labels ? labels->of[LABEL_CPU] : row->cpu;
    const char *const version = labels ? labels->of[LABEL_VERSION] : row->version;
    struct remark note = {""};
    if (*cpu && *version)
        SAY(&note, "The first row was measured by loraprof %s on %s. The comparison was made with:",
            version, cpu);
    print_note(printer, note.text);
}

void diff_print(struct printer *printer, const struct diff *diff)
{
    (diff->kind == SAVED_RUN ? print_cases : figure_diff_print)(printer, diff);
    if (printer->markdown)
        print_origin(printer, diff);
    print_conclusion(printer, "%s", diff_headline(diff).text);
}

static void add_identity(struct record *record, const struct timed_row *row)
{
    const char *const *const label = row->labels->of;
    record_text(record, "workload", label[LABEL_WORKLOAD]);
    record_text(record, "impl", label[LABEL_IMPL]);
    record_count(record, "in", true, row->shape[SHAPE_IN]);
    record_count(record, "out", true, row->shape[SHAPE_OUT]);
    record_count(record, "rank", true, row->shape[SHAPE_RANK]);
    record_count(record, "batch", true, row->shape[SHAPE_BATCH]);
    record_text(record, "dtype", label[LABEL_DTYPE]);
    record_count(record, "threads", true, row->shape[SHAPE_THREADS]);
    record_text(record, "cache", label[LABEL_CACHE]);
    record_text(record, "device", label[LABEL_DEVICE]);
    record_text(record, "launch", label[LABEL_LAUNCH]);
    record_amount(record, "adapters", row->shape[SHAPE_ADAPTERS]);
    record_text(record, "flags", label[LABEL_DETAILS]);
}

static void add_side(struct record *record, const struct change_side *side, enum age age)
{
    static const char *const names[AGE_COUNT][7] = {
        {"old_runs", "old_median_ns", "old_speedup", "old_cpu", "old_blas", "old_blas_core",
         "old_version"},
        {"new_runs", "new_median_ns", "new_speedup", "new_cpu", "new_blas", "new_blas_core",
         "new_version"},
    };
    static const enum label labels[] = {LABEL_CPU, LABEL_BLAS, LABEL_BLAS_CORE, LABEL_VERSION};
    const char *const *name = names[age];
    record_count(record, *name++, true, side->used);
    record_real(record, *name++, (double)side->median_ns);
    record_real(record, *name++, (double)side->speedup);
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        record_text(record, *name++, side->row ? side->row->labels->of[labels[i]] : NULL);
}

static void add_statistic(struct record *record, const struct change *change,
                          enum statistic statistic)
{
    static const char *const names[STATISTIC_COUNT][5] = {
        {"old_mean_ns", "new_mean_ns", "mean_change_pct", "mean_change_low_pct",
         "mean_change_high_pct"},
        {"old_p95_ns", "new_p95_ns", "p95_change_pct", "p95_change_low_pct", "p95_change_high_pct"},
        {"old_p99_ns", "new_p99_ns", "p99_change_pct", "p99_change_low_pct", "p99_change_high_pct"},
    };
    const char *const *name = names[statistic];
    const struct estimate slowdown = change_of_statistic(change, statistic);
    for (enum age age = 0; age < AGE_COUNT; age++)
        record_real(record, *name++, (double)change->statistics[statistic].ns[age]);
    record_real(record, *name++, 100 * slowdown.value);
    record_real(record, *name++, 100 * slowdown.low);
    record_real(record, *name, 100 * slowdown.high);
}

static void fill(const void *changes, size_t row, struct record *record)
{
    const struct change *const change = (const struct change *)changes + row;
    add_identity(record, change_row(change));
    record_text(record, "verdict", outcome_names[change->outcome]);
    record_text(record, "basis", change_basis(change));
    record_real(record, "change_pct", 100 * change->slowdown.value);
    record_real(record, "change_low_pct", 100 * change->slowdown.low);
    record_real(record, "change_high_pct", 100 * change->slowdown.high);
    record_real(record, "drift_pct", 100 * change_drift(change));
    for (enum age age = 0; age < AGE_COUNT; age++)
        add_side(record, &change->sides[age], age);
    record_text(record, "note", change_note(change).text);
    record_format(record);
    record_text(record, "not_judged", not_judged_names[change_not_judged(change)]);
    record_text(record, "figure", change_deciding_statistic(change).name);
    record_text(record, "regressed", change_regressed(change).text);
    record_text(record, "adapter_dtype", change_row(change)->labels->of[LABEL_ADAPTER_DTYPE]);
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        add_statistic(record, change, statistic);
}

struct records diff_columns_of(const struct diff *diff)
{
    return diff->kind == SAVED_RUN
               ? (struct records){diff->count, fill, diff->changes}
               : (struct records){diff->count, figure_diff_fill, &diff->figures};
}
