#include "features/sweep/saved_sweep.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/sizes.h"
#include "base/text.h"
#include "report/axes.h"

#define NO_ROW SIZE_MAX

/* 0 for a number beyond what the options accept. */
static uint64_t count_of(double number)
{
    return number <= MAX_DIMENSION ? (uint64_t)number : 0;
}

static bool read_case(const struct saved_row *row, enum device device, uint64_t *values)
{
    size_t workload;
    struct error unknown;
    if (!catalog_find(device, row->workload, &workload, &unknown))
        return false;
    const uint64_t in = count_of(row->in), out = count_of(row->out);
    values[AXIS_WORKLOAD] = workload;
    values[AXIS_CACHE] = row->cache;
    values[AXIS_THREADS] = count_of(row->threads);
    values[AXIS_DIM] = in > 0 && out > 0 ? plan_dim(in, out) : 0;
    values[AXIS_ADAPTERS] = count_of(row->adapters);
    values[AXIS_RANK] = count_of(row->rank);
    values[AXIS_BATCH] = count_of(row->batch);
    const char *const launch = *row->launch ? row->launch : launch_names[LAUNCH_SINGLE];
    if (!text_choose(row->dtype, dtype_names, DTYPE_COUNT, "type", &values[AXIS_DTYPE], &unknown) ||
        !text_choose(launch, launch_names, LAUNCH_COUNT, "launch", &values[AXIS_LAUNCH], &unknown))
        return false;
    for (enum axis_name axis = AXIS_WORKLOAD + 1; axis < AXIS_COUNT; axis++) {
        if (!axis_bears_on(axis, catalog_at(device, workload)))
            values[axis] = 0;
        else if (!axis_has_names(axis) && values[axis] == 0)
            return false;
    }
    return true;
}

/* The variant's row in the workload's selection. A new variant is added if there is room. */
static size_t row_named(struct sweep_results *layout, uint64_t workload, const char *variant)
{
    struct sweep_selection *const selection = &layout->selections[workload];
    size_t name, row = 0;
    struct error too_many;
    if (!sweep_find_or_add_name(layout, variant, &name, &too_many))
        return NO_ROW;
    while (row < selection->row_count && selection->names[row] != name)
        row++;
    if (row == MAX_VARIANTS)
        return NO_ROW;
    selection->names[row] = name;
    selection->row_count = size_max(selection->row_count, row + 1);
    return row;
}

static int compare_values(const uint64_t *left, const uint64_t *right)
{
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (left[axis] != right[axis])
            return left[axis] < right[axis] ? -1 : 1;
    return 0;
}

static bool make_room(struct saved_sweep *saved_sweep, struct error *error)
{
    if (saved_sweep->count == MAX_PLAN_CASES)
        return FAIL(error, "there are over %d cases: split the file", MAX_PLAN_CASES);
    struct saved_case **const cases =
        array_make_room(saved_sweep->cases, saved_sweep->count, sizeof(struct saved_case *));
    if (!cases)
        return FAIL(error, "there is no memory for over %zu cases: split the file",
                    saved_sweep->count);
    saved_sweep->cases = cases;
    return true;
}

static struct saved_case *case_for(struct saved_sweep *saved_sweep, const uint64_t *values,
                                   struct error *error)
{
    size_t low = 0;
    for (size_t high = saved_sweep->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const int order = compare_values(saved_sweep->cases[middle]->values, values);
        if (order == 0)
            return saved_sweep->cases[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct saved_case *const fresh =
        make_room(saved_sweep, error) ? error_calloc(sizeof *fresh, error) : NULL;
    if (!fresh)
        return NULL;
    memcpy(fresh->values, values, sizeof fresh->values);
    memmove(saved_sweep->cases + low + 1, saved_sweep->cases + low,
            (saved_sweep->count++ - low) * sizeof(struct saved_case *));
    return saved_sweep->cases[low] = fresh;
}

static bool has_flag(const struct saved_row *row, const char *flag)
{
    for (const char *word = row->flags; (word = strstr(word, flag)); word++)
        if ((word == row->flags || word[-1] == ' ') && strcspn(word, " ") == strlen(flag))
            return true;
    return false;
}

/* The overhead of `merged` is not a cost of the adapter: see overhead_is_meaningful(). */
static struct saved_variant summarise(const struct saved_row *row, const char *baseline)
{
    struct saved_variant summary = {true, sweep_blank_row(), row->stop, 0};
    for (size_t i = 0; i < DISTURBANCE_COUNT; i++)
        summary.disturbances |= (unsigned)has_flag(row, disturbance_kinds[i].flag) << i;
    summary.figures.has_failed = row->stop == STOP_ERROR;
    if (summary.figures.has_failed)
        return summary;
    const bool is_against_baseline =
        strcmp(row->baseline, baseline) == 0 && strcmp(row->impl, baseline) != 0;
    summary.figures = (struct sweep_row){
        .median_ns = (float)row->ns.median,
        .min_ns = (float)row->ns.min,
        .p99_ns = (float)row->ns.p99,
        .speedup = sweep_estimate_pack(is_against_baseline ? row->speedup : UNKNOWN_ESTIMATE),
        .overhead =
            text_starts_with(row->impl, "merged") ? NAN : (float)row->overhead_pct.value / 100,
        .is_overhead_sure = !estimate_may_be(row->overhead_pct, 0),
        .roof_share = (float)row->roofline_pct / 100,
        .cv = (float)row->cv,
        .rows_per_s = (float)row->rows_per_s,
        .gflops = (float)row->gflops,
    };
    return summary;
}

static void put_row(struct saved_sweep *saved_sweep, struct saved_case *saved, size_t place,
                    const struct saved_row *row)
{
    const struct sweep_results *const layout = &saved_sweep->layout;
    const bool is_from_another_cpu = strcmp(saved->cpu, row->cpu) != 0;
    for (size_t i = 0; i < MAX_VARIANTS; i++) {
        if (saved->rows[i].is_there && (is_from_another_cpu || i == place)) {
            saved->rows[i].is_there = false;
            saved_sweep->replaced_rows++;
        }
    }
    saved->rows[place] =
        summarise(row, layout->names[layout->selections[saved->values[AXIS_WORKLOAD]].names[0]]);
    saved->temp_c = (float)row->temp_c;
    text_copy(saved->cpu, sizeof saved->cpu, row->cpu);
    text_copy(saved->time_utc, sizeof saved->time_utc, row->time_utc);
    if (row->stop == STOP_ERROR) {
        free(saved->error);
        saved->error = strdup(row->error.message);
    }
    saved_sweep->has_weak_baseline |= has_flag(row, "weak_baseline");
    saved_sweep->latest = saved;
}

bool saved_sweep_add(void *context, const struct saved_row *row, struct error *error)
{
    struct saved_sweep *const saved_sweep = context;
    uint64_t device, values[AXIS_COUNT];
    size_t place = NO_ROW;
    if (text_choose(row->device, device_names, DEVICE_COUNT, "device", &device,
                    &(struct error){""}) &&
        (saved_sweep->count == 0 || device == saved_sweep->device) &&
        read_case(row, (enum device)device, values)) {
        if (*row->baseline && saved_sweep->layout.selections[values[AXIS_WORKLOAD]].row_count == 0)
            row_named(&saved_sweep->layout, values[AXIS_WORKLOAD], row->baseline);
        place = row_named(&saved_sweep->layout, values[AXIS_WORKLOAD], row->impl);
    }
    if (place == NO_ROW) {
        saved_sweep->skipped_rows++;
        return true;
    }
    saved_sweep->device = (enum device)device;
    struct saved_case *const saved = case_for(saved_sweep, values, error);
    if (saved)
        put_row(saved_sweep, saved, place, row);
    return saved != NULL;
}

void saved_sweep_clear(struct saved_sweep *saved_sweep)
{
    for (size_t i = 0; i < saved_sweep->count; i++) {
        free(saved_sweep->cases[i]->error);
        free(saved_sweep->cases[i]);
    }
    free(saved_sweep->cases);
    *saved_sweep = (struct saved_sweep){0};
}
