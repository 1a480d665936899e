#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "base/text.h"
#include "cli/outputs.h"
#include "features/compare/columns.h"
#include "features/compare/diff_files.h"
#include "features/compare/diff_notes.h"
#include "report/print.h"

/* So that a long sweep's table stays short. */
enum { MOST_SHOWN = 40, MOST_SHOWN_OF_A_KIND = 10 };
enum { MOST_ROWS = MOST_SHOWN + OUTCOME_COUNT * MOST_SHOWN_OF_A_KIND };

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
    bool as_markdown;
    bool has_figures; /* a row shows another figure than the typical call */
    size_t count, footnote_count;
    const struct change *changes[MOST_ROWS];
    size_t footnotes[MOST_ROWS]; /* from 1, or 0; rows with the same note share one */
};

static void add_row(struct selection *selection, const struct change *change)
{
    const struct diff_note note = change_note(change);
    size_t footnote = 0;
    for (size_t i = 0; note.text[0] && !footnote && i < selection->count; i++)
        if (strcmp(note.text, change_note(selection->changes[i]).text) == 0)
            footnote = selection->footnotes[i];
    if (note.text[0] && !footnote)
        footnote = ++selection->footnote_count;
    selection->has_figures |= change_basis(change) && change->outcome != change->typical_outcome;
    selection->footnotes[selection->count] = footnote;
    selection->changes[selection->count++] = change;
}

/* Failures may fill the table, but the other outcomes still get their first rows. */
static struct selection select_rows(const struct diff *diff, bool as_markdown)
{
    struct selection selection = {.as_markdown = as_markdown};
    const struct change *first = diff->changes;
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; first += diff->counts[outcome++]) {
        size_t most = outcome == OUTCOME_REGRESSION ? MOST_SHOWN : MOST_SHOWN_OF_A_KIND;
        if (diff->count <= MOST_SHOWN)
            most = MOST_SHOWN;
        for (size_t i = 0; i < size_min(diff->counts[outcome], most); i++)
            add_row(&selection, &first[i]);
    }
    return selection;
}

static void fill_row(const void *source, size_t index, struct table_cell *row)
{
    const struct selection *const selection = source;
    const struct change *const change = selection->changes[index];
    row[CASE] = cell_text(timing_title(change_row(change)).text);
    row[IMPL] = cell_text(change_row(change)->labels->of[LABEL_IMPL]);
    const struct finding finding = change_finding(change);
    for (enum age age = 0; age < AGE_COUNT; age++) {
        const double ns = finding.ns[age];
        row[OLD_TIME + age] = cell_text(isnan(ns) ? "-" : units_duration(ns).text);
    }
    row[VERDICT] = cell_text(outcome_name(change->outcome));
    if (selection->as_markdown)
        row[NOTE] = cell_text(change_note(change).text);
    else if (selection->footnotes[index])
        row[NOTE] = cell_format("[%zu]", selection->footnotes[index]);
    if (!change_basis(change))
        return;
    if (selection->has_figures || selection->as_markdown)
        row[FIGURE] = cell_text(finding.figure);
    row[CHANGE] = cell_text(diff_percent(finding.slowdown.value).text);
    row[INTERVAL] = cell_format("%s to %s", diff_percent(finding.slowdown.low).text,
                                diff_percent(finding.slowdown.high).text);
    row[BASIS] = cell_text(change_basis(change));
}

static void print_note(const char *text, bool as_markdown)
{
    (as_markdown ? print_markdown_sentences : print_sentences)(stdout, text);
}

static void print_changes(const struct selection *selection)
{
    const struct table table = {columns, COLUMN_COUNT, selection->count, .fill_row = fill_row,
                                .context = selection};
    if (selection->as_markdown)
        print_markdown_table(stdout, &table);
    else
        print_table(stdout, &table);
    putchar('\n');
    for (size_t i = 0, next = 1; !selection->as_markdown && i < selection->count; i++)
        if (selection->footnotes[i] == next)
            print_formatted(stdout, "[%zu] %s", next++, change_note(selection->changes[i]).text);
}

static void print_diff(const struct diff *diff, bool as_markdown)
{
    const struct selection selection = select_rows(diff, as_markdown);
    print_changes(&selection);
    char text[128] = "";
    if (selection.count < diff->count)
        text_format(text, sizeof text,
                    "%zu more rows are not shown: --csv and --json have them all.",
                    diff->count - selection.count);
    print_note(text, as_markdown);
    struct diff_note notes[DIFF_NOTE_COUNT];
    diff_notes(diff, notes);
    for (size_t i = 0; i < DIFF_NOTE_COUNT; i++)
        print_note(notes[i].text, as_markdown);
    printf(as_markdown ? "\n**%s**\n" : "\n%s\n", diff_headline(diff).text);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool check_outputs(const struct options *options, struct error *error)
{
    if (options->markdown && outputs_take_standard(options))
        return FAIL(error, "--markdown needs standard output: give the export a file");
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++)
        for (enum age age = 0; options->exports[format] && age < AGE_COUNT; age++)
            if (is_same_file(options->exports[format], options->operands[age]))
                return FAIL(error, "%.200s is being compared: save the result under another name",
                            options->exports[format]);
    return true;
}

static enum status deliver(const struct diff *diff, const struct options *options)
{
    if (!outputs_take_standard(options))
        print_diff(diff, options->markdown);
    else
        fprintf(stderr, "%s\n", diff_headline(diff).text);
    fflush(stdout);
    const enum status saved = outputs_save(options, diff_columns_name, diff_columns_of(diff));
    return saved == STATUS_DONE && diff_has_regression(diff) ? STATUS_FAILED : saved;
}

enum status command_compare(const struct options *options)
{
    struct diff diff = {.count = 0};
    struct error error;
    const bool is_compared = check_outputs(options, &error) &&
                             diff_files_read(options->operands, &diff, &error) &&
                             diff_compare(&diff, options->alarms, &error);
    const enum status status = is_compared ? deliver(&diff, options) : report(STATUS_USAGE, &error);
    diff_free(&diff);
    return status;
}
