#include "advice/history.h"

#include <stdlib.h>

static bool make_room(struct history *history, struct error *error)
{
    if (history->count < history->capacity)
        return true;
    const size_t capacity = 2 * history->capacity + 64;
    struct sighting *const more = reallocarray(history->sightings, capacity, sizeof *more);
    if (!more)
        return FAIL(error, "out of memory: compare fewer rows at once");
    history->sightings = more;
    history->capacity = capacity;
    return true;
}

bool history_add(void *context, const struct saved_row *row, struct error *error)
{
    struct history *const history = context;
    struct sighting sighting;
    if (!sighting_read(row, &sighting, error))
        return false;
    sighting.labels = labels_share(&history->label_pool, row, error);
    if (!sighting.labels || !make_room(history, error))
        return false;
    history->sightings[history->count++] = sighting;
    return true;
}

static int order_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int order_runs(const struct sighting *a, const struct sighting *b)
{
    const int order = sighting_order(a, b, LABEL_VERSION);
    return order ? order : order_numbers(a->run, b->run);
}

static int order_sightings(const void *left, const void *right)
{
    const struct sighting *const a = left, *const b = right;
    const int order = order_runs(a, b);
    return order ? order : order_numbers(a->line, b->line);
}

/* Runs that started in the same second are told apart by `turn`, their order in the file. */
static const struct sighting *find_baseline(struct sightings in_case, const struct sighting *row,
                                            size_t turn)
{
    struct labels labels = *row->labels;
    struct sighting wanted = *row;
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

static void link_baselines(struct sighting *rows, size_t count)
{
    for (size_t i = 0, turn = 0; i < count; i++) {
        struct sighting *const row = &rows[i];
        turn = i > 0 && order_runs(row - 1, row) == 0 ? turn + 1 : 0;
        const struct sighting *const baseline =
            sighting_is_baseline(row) ? NULL
                                      : find_baseline((struct sightings){rows, count}, row, turn);
        if (!baseline)
            continue;
        row->baseline_ns = baseline->median_ns;
        row->value[MEASURE_MEDIANS] = row->value[MEASURE_TIME] - baseline->value[MEASURE_TIME];
        row->standard_error[MEASURE_MEDIANS] =
            hypotf(row->standard_error[MEASURE_TIME], baseline->standard_error[MEASURE_TIME]);
    }
}

/* A file that was stacked twice would pass for two runs that agree exactly. */
static bool is_copy(const struct sighting *row, const struct sighting *kept, size_t count)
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

void history_finish(struct history *history)
{
    struct sighting *const rows = history->sightings;
    if (history->count == 0)
        return;
    qsort(rows, history->count, sizeof *rows, order_sightings);
    for (struct sightings rest = {rows, history->count}; rest.count > 0;) {
        const struct sightings in_case = sightings_take(&rest, LABEL_IMPL);
        link_baselines(rows + (in_case.first - rows), in_case.count);
    }
    size_t kept = 0;
    for (size_t i = 0; i < history->count; i++)
        if (!is_copy(&rows[i], rows, kept))
            rows[kept++] = rows[i];
    history->copies = history->count - kept;
    history->count = kept;
}

void history_free(struct history *history)
{
    free(history->sightings);
    labels_free(history->label_pool);
    *history = (struct history){0};
}
