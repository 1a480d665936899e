#include "features/compare/export_rows.h"

#include <stdlib.h>

#include "base/array.h"

bool export_rows_add(void *context, const struct saved_row *row, struct error *error)
{
    struct export_rows *const list = context;
    struct timed_row timed;
    if (!timed_row_read(row, &timed, error))
        return false;
    timed.labels = labels_share(&list->label_pool, row, error);
    if (!timed.labels)
        return false;
    struct timed_row *const rows = array_make_room(list->rows, list->count, sizeof timed);
    if (!rows)
        return FAIL(error, "out of memory: compare fewer rows at once");
    list->rows = rows;
    list->rows[list->count++] = timed;
    return true;
}

static int order_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int order_runs(const struct timed_row *a, const struct timed_row *b)
{
    const int order = timed_row_order(a, b, LABEL_VERSION);
    return order ? order : order_numbers(a->run, b->run);
}

static int order_timings(const void *left, const void *right)
{
    const struct timed_row *const a = left, *const b = right;
    const int order = order_runs(a, b);
    return order ? order : order_numbers(a->line, b->line);
}

/* Runs that started in the same second are matched by `occurrence`, their order in the file. */
static const struct timed_row *find_baseline(struct row_span in_case, const struct timed_row *row,
                                             size_t occurrence)
{
    struct labels labels = *row->labels;
    struct timed_row wanted = *row;
    labels.of[LABEL_IMPL] = labels.of[LABEL_BASELINE];
    wanted.labels = &labels;
    size_t low = 0;
    for (size_t high = in_case.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (order_runs(&in_case.first[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    low += occurrence;
    return low < in_case.count && order_runs(&in_case.first[low], &wanted) == 0
               ? &in_case.first[low]
               : NULL;
}

static void link_baselines(struct timed_row *rows, size_t count)
{
    for (size_t i = 0, occurrence = 0; i < count; i++) {
        struct timed_row *const row = &rows[i];
        occurrence = i > 0 && order_runs(row - 1, row) == 0 ? occurrence + 1 : 0;
        const struct timed_row *const baseline =
            timed_row_is_baseline(row)
                ? NULL
                : find_baseline((struct row_span){rows, count}, row, occurrence);
        if (!baseline)
            continue;
        row->baseline_calls = baseline->calls;
        row->has_baseline_calls = true;
        row->value[BASIS_MEDIANS] = row->value[BASIS_TIME] - baseline->value[BASIS_TIME];
        row->standard_error[BASIS_MEDIANS] =
            hypotf(row->standard_error[BASIS_TIME], baseline->standard_error[BASIS_TIME]);
    }
}

/* Without this, a file that was concatenated twice would count as two runs that agree exactly. */
static bool is_copy(const struct timed_row *row, const struct timed_row *kept, size_t count)
{
    enum { MOST_RUNS_IN_A_SECOND = 64 };
    for (size_t i = count; i-- > 0 && count - i <= MOST_RUNS_IN_A_SECOND;) {
        if (order_runs(&kept[i], row) != 0)
            return false;
        if (kept[i].fingerprint == row->fingerprint && kept[i].labels == row->labels)
            return true;
    }
    return false;
}

void export_rows_finish(struct export_rows *list)
{
    struct timed_row *const rows = list->rows;
    if (list->count == 0)
        return;
    qsort(rows, list->count, sizeof *rows, order_timings);
    for (struct row_span rest = {rows, list->count}; rest.count > 0;) {
        const struct row_span in_case = row_span_take(&rest, LABEL_IMPL);
        link_baselines(rows + (in_case.first - rows), in_case.count);
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!is_copy(&rows[i], rows, kept))
            rows[kept++] = rows[i];
    list->copies = list->count - kept;
    list->count = kept;
}

void export_rows_free(struct export_rows *list)
{
    free(list->rows);
    labels_free(list->label_pool);
    *list = (struct export_rows){0};
}
