#include "features/compare/timing_list.h"

#include <stdlib.h>

#include "base/array.h"

bool timing_list_add(void *context, const struct saved_row *row, struct error *error)
{
    struct timing_list *const list = context;
    struct timing timing;
    if (!timing_read(row, &timing, error))
        return false;
    timing.labels = labels_share(&list->label_pool, row, error);
    if (!timing.labels)
        return false;
    struct timing *const timings = array_make_room(list->timings, list->count, sizeof timing);
    if (timings)
        list->timings = timings;
    struct distribution *const distributions =
        timings ? array_make_room(list->distributions, list->count, sizeof *distributions) : NULL;
    if (!distributions)
        return FAIL(error, "out of memory: compare fewer rows at once");
    list->distributions = distributions;
    list->distributions[list->count] = distribution_of(row);
    list->timings[list->count++] = timing;
    return true;
}

static int order_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int order_runs(const struct timing *a, const struct timing *b)
{
    const int order = timing_order(a, b, LABEL_VERSION);
    return order ? order : order_numbers(a->run, b->run);
}

static int order_timings(const void *left, const void *right)
{
    const struct timing *const a = left, *const b = right;
    const int order = order_runs(a, b);
    return order ? order : order_numbers(a->line, b->line);
}

/* Runs that started in the same second are told apart by `turn`, their order in the file. */
static const struct timing *find_baseline(struct timings in_case, const struct timing *row,
                                          size_t turn)
{
    struct labels labels = *row->labels;
    struct timing wanted = *row;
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
    low += turn;
    return low < in_case.count && order_runs(&in_case.first[low], &wanted) == 0
               ? &in_case.first[low]
               : NULL;
}

static void link_baselines(struct timing *rows, size_t count)
{
    for (size_t i = 0, turn = 0; i < count; i++) {
        struct timing *const row = &rows[i];
        turn = i > 0 && order_runs(row - 1, row) == 0 ? turn + 1 : 0;
        const struct timing *const baseline =
            timing_is_baseline(row) ? NULL
                                    : find_baseline((struct timings){rows, count}, row, turn);
        if (!baseline)
            continue;
        row->baseline_calls = baseline->calls;
        row->value[MEASURE_MEDIANS] = row->value[MEASURE_TIME] - baseline->value[MEASURE_TIME];
        row->standard_error[MEASURE_MEDIANS] =
            hypotf(row->standard_error[MEASURE_TIME], baseline->standard_error[MEASURE_TIME]);
    }
}

/* A file that was stacked twice would pass for two runs that agree exactly. */
static bool is_copy(const struct timing *row, const struct timing *kept, size_t count)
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

/* They are read in the rows' order, which is far faster if they lie in it. */
static void gather_distributions(struct timing_list *list)
{
    struct distribution *const sorted = malloc(list->count * sizeof *sorted);
    if (!sorted)
        return;
    for (size_t i = 0; i < list->count; i++) {
        sorted[i] = *list->timings[i].calls;
        list->timings[i].calls = &sorted[i];
    }
    free(list->distributions);
    list->distributions = sorted;
}

void timing_list_finish(struct timing_list *list)
{
    struct timing *const rows = list->timings;
    if (list->count == 0)
        return;
    for (size_t i = 0; i < list->count; i++)
        rows[i].calls = &list->distributions[i];
    qsort(rows, list->count, sizeof *rows, order_timings);
    gather_distributions(list);
    for (struct timings rest = {rows, list->count}; rest.count > 0;) {
        const struct timings in_case = timings_take(&rest, LABEL_IMPL);
        link_baselines(rows + (in_case.first - rows), in_case.count);
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!is_copy(&rows[i], rows, kept))
            rows[kept++] = rows[i];
    list->copies = list->count - kept;
    list->count = kept;
}

void timing_list_free(struct timing_list *list)
{
    free(list->timings);
    free(list->distributions);
    labels_free(list->label_pool);
    *list = (struct timing_list){0};
}
