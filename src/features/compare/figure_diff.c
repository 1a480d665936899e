/* Matches the rows of two exports of `model` or `load`. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/sizes.h"
#include "features/compare/diff.h"
#include "io/lines.h"

#define BASELINE "openblas"

static bool is_total(const struct saved_row *row)
{
    return strcasecmp(row->model.module, "total") == 0;
}

/* A file may lack a column, so an empty value matches any other. */
static bool is_same_text(const char *a, const char *b)
{
    return !*a || !*b || strcasecmp(a, b) == 0;
}

static bool share_machine(const struct saved_row *a, const struct saved_row *b)
{
    return is_same_text(a->cpu, b->cpu) && is_same_text(a->blas, b->blas) &&
           is_same_text(a->blas_core, b->blas_core);
}

static bool is_part_of(const struct row_key *key, const struct saved_row *line,
                       const struct saved_row *total)
{
    struct saved_row like_total = *line;
    like_total.in = like_total.out = like_total.model.count = NAN;
    text_copy(like_total.model.module, sizeof like_total.model.module, "total");
    if (isnan(line->rank + total->rank))
        like_total.rank = total->rank;
    return !is_total(line) && row_key_order(key, &like_total, total) == 0;
}

/* A total has no shape, so only its lines show whether it is the same. A file may have none. */
static bool has_other_lines(const struct figure_diff *diff, const struct saved_row *total)
{
    size_t lines[AGE_COUNT] = {0}, unmatched = 0;
    for (enum age age = 0; age < AGE_COUNT; age++) {
        const struct figure_rows *const list = &diff->lists[age];
        for (const struct saved_row *line = list->rows; line < list->rows + list->count; line++) {
            if (line->batch != total->batch || !is_part_of(&diff->key, line, total))
                continue;
            lines[age]++;
            unmatched +=
                figure_rows_find(&diff->lists[age == OLD ? NEW : OLD], &diff->key, line).count == 0;
        }
    }
    return lines[OLD] > 0 && lines[NEW] > 0 && unmatched > 0;
}

/* OpenBLAS runs in the same rounds as the rest of a `model`, so it shows the machine's drift. */
static struct row_pair pair_of(const struct figure_diff *diff, const struct saved_row *row)
{
    struct row_pair pair = {.is_baseline = strcasecmp(row->impl, BASELINE) == 0};
    struct saved_row baseline = *row;
    text_copy(baseline.impl, sizeof baseline.impl, BASELINE);
    for (enum age age = 0; age < AGE_COUNT; age++)
        pair.rows[age] = figure_rows_find(&diff->lists[age], &diff->key, row);
    if (row->kind != SAVED_MODEL || pair.rows[OLD].count == 0 || pair.rows[NEW].count == 0)
        return pair;
    pair.has_other_lines = is_total(row) && has_other_lines(diff, row);
    if (!pair.is_baseline && share_machine(pair.rows[OLD].first, pair.rows[NEW].first))
        for (enum age age = 0; age < AGE_COUNT; age++)
            pair.baselines[age] = figure_rows_find(&diff->lists[age], &diff->key, &baseline);
    return pair;
}

static bool add_changes(struct diff *diff, const struct row_pair *pair, double *scratch,
                        struct error *error)
{
    for (const struct judged_figure *figure = figures_of(diff->kind); figure->name; figure++) {
        struct figure_change change;
        if (!figure_change_between(figure, pair, scratch, &change))
            continue;
        struct figure_change *const changes =
            array_make_room(diff->figures.changes, diff->count, sizeof change);
        if (!changes)
            return FAIL(error, "out of memory: compare fewer rows at once");
        diff->figures.changes = changes;
        changes[diff->count++] = change;
    }
    return true;
}

static bool match(struct diff *diff, double *scratch, struct error *error)
{
    for (enum age age = 0; age < AGE_COUNT; age++) {
        const struct figure_rows *const list = &diff->figures.lists[age];
        for (size_t i = 0; i < list->count;) {
            const struct row_pair pair = pair_of(&diff->figures, &list->rows[i]);
            if ((age == OLD || pair.rows[OLD].count == 0) &&
                !add_changes(diff, &pair, scratch, error))
                return false;
            i += pair.rows[age].count;
        }
    }
    return true;
}

/* Within an outcome the totals come first, and then the rows as the file has them. */
static int worst_first(const void *left, const void *right)
{
    const struct figure_change *const a = left, *const b = right;
    const struct saved_row *const a_row = figure_change_row(a), *const b_row = figure_change_row(b);
    if (a->outcome != b->outcome)
        return a->outcome < b->outcome ? -1 : 1;
    if (is_total(a_row) != is_total(b_row))
        return is_total(a_row) ? -1 : 1;
    if (a_row->line != b_row->line)
        return a_row->line < b_row->line ? -1 : 1;
    return (a->figure > b->figure) - (a->figure < b->figure);
}

static bool check_encoding(const struct diff *diff, struct error *error)
{
    for (size_t i = 0; i < diff->count; i++) {
        const struct figure_change *const change = &diff->figures.changes[i];
        const struct saved_row *const row = figure_change_row(change);
        if (change->outcome >= OUTCOME_ONLY_OLD &&
            !(text_is_utf8(row->model.module) && text_is_utf8(row->model_name)))
            return FAIL(error,
                        "on line %zu of the %s file, a name is not UTF-8 text and matches no row: "
                        "save the file as \"CSV UTF-8\"",
                        row->line, age_names[change->outcome == OUTCOME_ONLY_OLD ? OLD : NEW]);
    }
    return true;
}

static const char *cause_of(const struct figure_change *change)
{
    if (change->doubt == DOUBT_NO_SPREAD)
        return "has too few steps or rounds, or lacks their spread, in one file or both: measure "
               "for longer, and keep all columns";
    if (change->doubt == DOUBT_NOISY)
        return "is too noisy to tell: measure for longer, on a quiet machine";
    if (change->outcome == OUTCOME_UNJUDGED)
        return "fails in both files: measure again, and read the errors";
    if (change->doubt == DOUBT_DISTURBED)
        return "is slower, but was disturbed: measure again on a quiet machine, or stack three "
               "alternating runs in each file";
    return not_judged_causes[figure_change_not_judged(change)];
}

static const struct saved_row *first_under_test(const struct figure_rows *list)
{
    const struct saved_row *row = list->rows;
    while (row + 1 < list->rows + list->count &&
           (strcasecmp(row->impl, BASELINE) == 0 || is_total(row)))
        row++;
    return row;
}

static bool is_main(const struct figure_change *change)
{
    return figure_change_is_main(change) && change->outcome < OUTCOME_ONLY_OLD &&
           change->doubt != DOUBT_OTHER_LINES;
}

/*
 * An overhead that holds says nothing of the time, so some row's time must have been judged. One
 * that is only unclear does not make up for another that is slower and was not judged.
 */
static bool check_judged(const struct diff *diff, struct error *error)
{
    const struct figure_diff *const figures = &diff->figures;
    const struct figure_change *nearest = NULL;
    bool has_unclear = false, has_clear = false;
    for (const struct figure_change *change = figures->changes;
         change < figures->changes + diff->count; change++) {
        if (is_main(change) && figure_change_not_judged(change) == JUDGED)
            *(change->outcome == OUTCOME_UNCLEAR ? &has_unclear : &has_clear) = true;
        else if (is_main(change) && (!nearest || nearest->is_baseline))
            nearest = change;
    }
    if (diff_has_regression(diff) || has_clear ||
        (has_unclear && !(nearest && nearest->outcome == OUTCOME_WARNING)))
        return true;
    if (nearest && nearest->is_baseline)
        return FAIL(error, "only OpenBLAS's rows match, and they are the baseline: keep all the "
                           "rows of both files");
    if (nearest)
        return FAIL(error, "no row's %s passed or failed. That of '%.200s' %s",
                    nearest->figure->label,
                    row_key_describe(&figures->key, figure_change_row(nearest),
                                     figure_diff_varying(figures))
                        .text,
                    cause_of(nearest));
    const struct saved_row *const old = first_under_test(&figures->lists[OLD]),
                                  *const new = first_under_test(&figures->lists[NEW]);
    uint32_t differing = 1;
    for (size_t i = 0; i < figures->key.count; i++)
        differing |= (uint32_t)(column_order(figures->key.columns[i], old, new) != 0) << i;
    return FAIL(error,
                "no row matches: the old file has '%.180s', and the new one '%.180s'; measure both "
                "with the same options",
                row_key_describe(&figures->key, old, differing).text,
                row_key_describe(&figures->key, new, differing).text);
}

uint32_t figure_diff_varying(const struct figure_diff *diff)
{
    uint32_t varying = 0;
    for (size_t i = 0; i < diff->key.count; i++) {
        const struct saved_column *const column = diff->key.columns[i];
        const struct saved_row *first = NULL;
        for (enum age age = 0; age < AGE_COUNT; age++) {
            for (size_t index = 0; index < diff->lists[age].count; index++) {
                const struct saved_row *const row = &diff->lists[age].rows[index];
                /* A row without an adapter has no rank, which `adapters` or `module` explains. */
                if (isnan(row->rank) && strcmp(column->name, "rank") == 0)
                    continue;
                first = first ? first : row;
                varying |= (uint32_t)(column_order(column, first, row) != 0) << i;
            }
        }
    }
    return varying ? varying : 1;
}

bool figure_diff_compare(struct diff *diff, struct error *error)
{
    struct figure_diff *const figures = &diff->figures;
    figures->key = row_key_of(&figures->lists[OLD], &figures->lists[NEW]);
    for (enum age age = 0; age < AGE_COUNT; age++)
        figure_rows_finish(&figures->lists[age], &figures->key);
    double *const scratch = error_calloc(
        size_max(figures->lists[OLD].count, figures->lists[NEW].count) * sizeof *scratch, error);
    const bool is_matched = scratch && match(diff, scratch, error);
    free(scratch);
    if (!is_matched)
        return false;
    figure_changes_judge(figures->changes, diff->count, diff->limits);
    for (size_t i = 0; i < diff->count; i++)
        diff_count(diff, figures->changes[i].outcome,
                   figure_change_not_judged(&figures->changes[i]));
    qsort(figures->changes, diff->count, sizeof *figures->changes, worst_first);
    return check_encoding(diff, error) && check_judged(diff, error);
}
