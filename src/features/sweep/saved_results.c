/* Turns a saved sweep into sweep results, and into sentences about its file. */
#include "features/sweep/saved_sweep.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "report/axes.h"
#include "report/wording.h"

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

/* Only an adapted layer has a bare twin, and so other work than some of its rows. */
static bool is_adapted(const struct workload *workload, const char *name)
{
    const struct implementation *const implementation = workload_row_named(workload, name);
    return implementation && implementation_base(workload, implementation);
}

static void choose_primary_row(const struct sweep_results *results, const struct workload *workload,
                               struct sweep_selection *selection)
{
    selection->primary_row = selection->row_count > 1;
    for (size_t row = selection->row_count; row-- > 0;) {
        const struct implementation *const implementation =
            workload_row_named(workload, results->names[selection->names[row]]);
        if (!implementation || !implementation_unfused(workload, implementation))
            continue;
        selection->primary_row = row;
        selection->unfused_row = 0;
        while (selection->unfused_row < selection->row_count &&
               strcmp(results->names[selection->names[selection->unfused_row]],
                      implementation_unfused(workload, implementation)->name) != 0)
            selection->unfused_row++;
        selection->compares_with_unfused = implementation_base(workload, implementation) &&
                                           selection->unfused_row < selection->row_count;
    }
}

static void fill_case(struct sweep_results *results, size_t index, const struct saved_case *saved,
                      bool (*is_like_baseline)[MAX_VARIANTS])
{
    const struct grid_index at = results->indices[index] =
        sweep_locate_values(results->plan, saved->values);
    const size_t workload = at.position[AXIS_WORKLOAD];
    struct sweep_cell *const cell = &results->cells[index];
    struct sweep_row *const rows = &results->rows[index * results->stride];
    *cell = (struct sweep_cell){true, .stop = STOP_ERROR, .temp_c = saved->temp_c};
    for (size_t i = 0; i < results->selections[workload].row_count; i++) {
        const struct saved_variant *const row = &saved->rows[i];
        rows[i] = row->is_there ? row->figures : sweep_blank_row();
        if (!row->is_there)
            continue;
        const float work = rows[i].gflops * rows[i].median_ns / rows->gflops / rows->median_ns;
        rows[i].is_candidate = is_like_baseline[workload][i] && !(fabsf(work - 1) > SAME_WORK);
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
        choose_primary_row(results, workload, selection);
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
    return true;
}

static bool has_several_machines(const struct saved_sweep *saved_sweep)
{
    for (size_t i = 1; i < saved_sweep->count; i++)
        if (strcmp(saved_sweep->cases[i]->cpu, saved_sweep->cases[0]->cpu) != 0)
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
        "An export has no histograms, and no timings of merging. Enter measures a case on this "
        "machine, with both.");
    if (saved_sweep->replaced_rows > 0)
        SAY(conclusions_add(conclusions, false),
            "Rows that a later one of the same case has replaced: %zu.",
            saved_sweep->replaced_rows);
}
