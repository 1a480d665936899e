#include "features/sweep/saved_sweep.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/sizes.h"
#include "base/text.h"
#include "report/axes.h"
#include "report/wording.h"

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
        !text_choose(row->adapter_dtype, adapter_dtype_names, ADAPTER_DTYPE_COUNT, "adapter type",
                     &values[AXIS_ADAPTER_DTYPE], &unknown) ||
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
        .overhead = sweep_estimate_pack(text_starts_with(row->impl, "merged")
                                            ? UNKNOWN_ESTIMATE
                                            : estimate_times(row->overhead_pct, 0.01)),
        .roof_share = (float)row->roofline_pct / 100,
        .cv = (float)row->cv,
        .rows_per_s = (float)row->rows_per_s,
        .gflops = (float)row->gflops,
    };
    return summary;
}

/* An export leaves a break-even empty where merging may never pay. */
static double or_never(double calls)
{
    return isnan(calls) ? HUGE_VAL : calls;
}

/* A case that could not be measured is `undecided` too, but has no time for the merge. */
static void put_decision(struct saved_case *saved, const struct saved_row *row)
{
    const struct estimate calls = row->break_even;
    saved->calls = 0;
    for (enum choice choice = 0; choice <= CHOICE_UNDECIDED; choice++) {
        if (strcmp(row->decision, choice_name(choice)) == 0 && row->merge_ns > 0 &&
            row->calls > 0) {
            saved->choice = choice;
            saved->calls = row->calls;
        }
    }
    saved->merge_ns = (float)row->merge_ns;
    saved->break_even = sweep_estimate_pack(
        (struct estimate){or_never(calls.value), calls.low, or_never(calls.high)});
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
    put_decision(saved, row);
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
    if (row->kind != SAVED_RUN)
        return FAIL(error,
                    "this is an export of `loraprof %s`, which only `compare` reads: give one of "
                    "`loraprof run`",
                    saved_schemas[row->kind].command);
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

/* A spreadsheet may have rounded the rates that a row's work is read from. */
#define SAME_WORK 0.01f

static int by_value(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* An axis that no case depends on still gets one value. */
static bool list_values(const struct saved_sweep *saved_sweep, enum axis_name axis,
                        struct axis *list, struct error *error)
{
    uint64_t *const values = list->values =
        error_calloc(saved_sweep->count * sizeof *values, error);
    if (!values)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < saved_sweep->count; i++) {
        const uint64_t *const own = saved_sweep->cases[i]->values;
        if ((count == 0 || values[count - 1] != own[axis]) &&
            axis_bears_on(axis, catalog_at(saved_sweep->device, own[AXIS_WORKLOAD])))
            values[count++] = own[axis];
    }
    qsort(values, count, sizeof *values, by_value);
    list->count = 1;
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[list->count - 1])
            values[list->count++] = values[i];
    return true;
}

/* Whether the row has a counterpart without the adapter, which does less work. */
static bool is_adapted(const struct workload *workload, const char *name)
{
    const struct implementation *const implementation = workload_row_named(workload, name);
    return implementation && implementation_base(workload, implementation);
}

static void fill_case(struct sweep_results *results, size_t index, const struct saved_case *saved,
                      bool (*is_like_baseline)[MAX_VARIANTS])
{
    const struct grid_index at = results->indices[index] =
        sweep_locate_values(results->plan, saved->values);
    const size_t workload = at.position[AXIS_WORKLOAD];
    struct sweep_cell *const cell = &results->cells[index];
    struct sweep_row *const rows = &results->rows[index * results->stride];
    *cell = (struct sweep_cell){true,
                                .stop = STOP_ERROR,
                                .temp_c = saved->temp_c,
                                .merge_ns = {saved->merge_ns, NAN, NAN},
                                .break_even = saved->break_even,
                                .saved_choice = saved->choice,
                                .saved_calls = (float)saved->calls};
    if (saved->calls > 0) {
        results->saved_calls = !results->has_decisions || results->saved_calls == saved->calls
                                   ? saved->calls
                                   : (double)NAN;
        results->has_decisions = true;
    }
    for (size_t i = 0; i < results->selections[workload].row_count; i++) {
        const struct saved_variant *const row = &saved->rows[i];
        rows[i] = row->is_there ? row->figures : sweep_blank_row();
        if (!row->is_there)
            continue;
        const float work = rows[i].gflops * rows[i].median_ns / rows->gflops / rows->median_ns;
        rows[i].is_candidate = is_like_baseline[workload][i] && !(fabsf(work - 1) > SAME_WORK);
        results->has_overheads |= !isnan(rows[i].overhead.value);
        cell->disturbances |= row->disturbances;
        if (row->stop != STOP_ERROR)
            cell->stop = row->stop;
    }
}

bool saved_sweep_results(const struct saved_sweep *saved_sweep, struct plan *plan,
                         struct sweep_results *results, struct error *error)
{
    *plan = (struct plan){.device = saved_sweep->device};
    *results = saved_sweep->layout;
    results->plan = plan;
    results->count = saved_sweep->count;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (!list_values(saved_sweep, axis, &plan->axes[axis], error))
            return false;
    bool is_like_baseline[MAX_WORKLOADS][MAX_VARIANTS] = {{false}};
    for (size_t i = 0; i < plan->axes[AXIS_WORKLOAD].count; i++) {
        const struct workload *const workload = axis_workload(plan, i);
        struct sweep_selection *const selection = &results->selections[i];
        *selection = saved_sweep->layout.selections[plan->axes[AXIS_WORKLOAD].values[i]];
        sweep_assign_roles(results, workload, selection);
        results->stride = size_max(results->stride, selection->row_count);
        for (size_t row = 0; row < selection->row_count; row++)
            is_like_baseline[i][row] =
                is_adapted(workload, results->names[selection->names[row]]) ==
                is_adapted(workload, results->names[selection->names[0]]);
    }
    results->is_from_export = true;
    if (!sweep_allocate(results, error))
        return false;
    for (size_t i = 0; i < saved_sweep->count; i++)
        fill_case(results, i, saved_sweep->cases[i], is_like_baseline);
    return sweep_name_choices(results, error);
}

static bool has_several_machines(const struct saved_sweep *saved_sweep)
{
    for (size_t i = 1; i < saved_sweep->count; i++)
        if (strcmp(saved_sweep->cases[i]->cpu, saved_sweep->cases[0]->cpu) != 0)
            return true;
    return false;
}

static bool has_decisions(const struct saved_sweep *saved_sweep)
{
    for (size_t i = 0; i < saved_sweep->count; i++)
        if (saved_sweep->cases[i]->calls > 0)
            return true;
    return false;
}

const char *saved_sweep_cpu(const struct saved_sweep *saved_sweep)
{
    if (has_several_machines(saved_sweep))
        return "several machines";
    return saved_sweep->count > 0 && *saved_sweep->cases[0]->cpu ? saved_sweep->cases[0]->cpu
                                                                 : "an unnamed machine";
}

void saved_sweep_remarks(const struct saved_sweep *saved_sweep, bool warnings,
                         struct conclusions *conclusions)
{
    conclusions->count = 0;
    if (warnings && has_several_machines(saved_sweep))
        SAY(conclusions_add(conclusions, true),
            "The cases come from several machines: each names its own.");
    if (warnings && saved_sweep->skipped_rows > 0)
        SAY(conclusions_add(conclusions, true),
            "Rows left out: %zu. They are of a second device, of too many variants, or of a "
            "workload, type or size that this loraprof lacks.",
            saved_sweep->skipped_rows);
    if (warnings && saved_sweep->has_weak_baseline)
        SAY(conclusions_add(conclusions, true),
            "The file's baseline was weak, which inflates the speedups.");
    if (warnings)
        return;
    SAY(conclusions_add(conclusions, false),
        has_decisions(saved_sweep)
            ? "The decisions are the file's own. For quantised weights, merging means to merge "
              "first and quantise afterwards. Enter measures a case on this machine."
            : "This export has no timings of merging, which `run` adds with --calls. Enter "
              "measures a case on this machine, with them.");
    if (saved_sweep->replaced_rows > 0)
        SAY(conclusions_add(conclusions, false),
            "Rows that a later one of the same case has replaced: %zu.",
            saved_sweep->replaced_rows);
}
