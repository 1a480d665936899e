/* What an archive holds, as a survey and in sentences. */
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

/* An axis that bears on no case gets a value all the same. */
static bool list_values(const struct archive *archive, enum axis_name axis, struct axis *list,
                        struct error *error)
{
    uint64_t *const values = list->values = error_calloc(archive->count * sizeof *values, error);
    if (!values)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < archive->count; i++) {
        const uint64_t *const own = archive->cases[i]->values;
        if ((count == 0 || values[count - 1] != own[axis]) &&
            axis_bears_on(axis, catalog_at(archive->device, own[AXIS_WORKLOAD])))
            values[count++] = own[axis];
    }
    qsort(values, count, sizeof *values, by_value);
    list->count = 1;
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[list->count - 1])
            values[list->count++] = values[i];
    return true;
}

/* A second copy is NAME#2, and a name that the workload lacks is a plugin's. NULL if unknown. */
static const struct implementation *implementation_named(const struct workload *workload,
                                                         const char *name)
{
    const size_t length = strcspn(name, "#");
    for (size_t i = 0; i < workload->implementation_count; i++) {
        const char *const known = workload->implementations[i].name;
        if (strncmp(known, name, length) == 0 && !known[length])
            return &workload->implementations[i];
    }
    return workload->plugin;
}

/* Only an adapted layer has a bare twin, and so other work than some of its rows. */
static bool is_adapted(const struct workload *workload, const char *name)
{
    const struct implementation *const implementation = implementation_named(workload, name);
    return implementation && implementation->bare;
}

static void choose_primary_row(const struct sweep_results *results, const struct workload *workload,
                               struct sweep_selection *selection)
{
    selection->primary_row = selection->row_count > 1;
    for (size_t row = selection->row_count; row-- > 0;) {
        const struct implementation *const implementation =
            implementation_named(workload, results->names[selection->names[row]]);
        if (!implementation || !implementation->unfused)
            continue;
        selection->primary_row = row;
        selection->unfused_row = 0;
        while (selection->unfused_row < selection->row_count &&
               strcmp(results->names[selection->names[selection->unfused_row]],
                      implementation->unfused) != 0)
            selection->unfused_row++;
        selection->weighs_fusing =
            implementation->bare && selection->unfused_row < selection->row_count;
    }
}

static void fill_case(struct sweep_results *results, size_t index,
                      const struct archived_case *saved, bool (*is_like_baseline)[MAX_VARIANTS])
{
    const struct grid_index at = results->indices[index] =
        sweep_grid_index_of(results->plan, saved->values);
    const size_t workload = at.at[AXIS_WORKLOAD];
    struct sweep_cell *const cell = &results->cells[index];
    struct sweep_row *const rows = &results->rows[index * results->stride];
    *cell = (struct sweep_cell){true, .stop = STOP_ERROR, .temp_c = saved->temp_c};
    for (size_t i = 0; i < results->selections[workload].row_count; i++) {
        const struct archived_row *const row = &saved->rows[i];
        rows[i] = row->is_there ? row->figures : sweep_blank_row();
        if (!row->is_there)
            continue;
        const float work = rows[i].gflops * rows[i].median_ns / rows->gflops / rows->median_ns;
        rows[i].is_rival = is_like_baseline[workload][i] && !(fabsf(work - 1) > SAME_WORK);
        cell->disturbances |= row->disturbances;
        if (row->stop != STOP_ERROR)
            cell->stop = row->stop;
    }
}

bool archive_results(const struct archive *archive, struct plan *plan,
                     struct sweep_results *results, struct error *error)
{
    *plan = (struct plan){.device = archive->device};
    *results = archive->outline;
    results->plan = plan;
    results->count = archive->count;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (!list_values(archive, axis, &plan->axes[axis], error))
            return false;
    bool is_like_baseline[MAX_WORKLOADS][MAX_VARIANTS] = {{false}};
    for (size_t i = 0; i < plan->axes[AXIS_WORKLOAD].count; i++) {
        const struct workload *const workload = axis_workload(plan, i);
        struct sweep_selection *const selection = &results->selections[i];
        *selection = archive->outline.selections[plan->axes[AXIS_WORKLOAD].values[i]];
        choose_primary_row(results, workload, selection);
        results->stride = size_max(results->stride, selection->row_count);
        for (size_t row = 0; row < selection->row_count; row++)
            is_like_baseline[i][row] =
                is_adapted(workload, results->names[selection->names[row]]) ==
                is_adapted(workload, results->names[selection->names[0]]);
    }
    results->indices = error_calloc(results->count * sizeof *results->indices, error);
    if (!results->indices || !sweep_allocate(results, error))
        return false;
    for (size_t i = 0; i < archive->count; i++)
        fill_case(results, i, archive->cases[i], is_like_baseline);
    return true;
}

static bool has_several_machines(const struct archive *archive)
{
    for (size_t i = 1; i < archive->count; i++)
        if (strcmp(archive->cases[i]->cpu, archive->cases[0]->cpu) != 0)
            return true;
    return false;
}

const char *archive_machine(const struct archive *archive)
{
    if (has_several_machines(archive))
        return "several machines";
    return archive->count > 0 && *archive->cases[0]->cpu ? archive->cases[0]->cpu
                                                         : "an unnamed machine";
}

void archive_remark(const struct archive *archive, bool warnings, struct conclusions *conclusions)
{
    conclusions->count = 0;
    if (warnings && has_several_machines(archive))
        SAY(conclusions_add(conclusions, true),
            "The cases come from several machines: each names its own.");
    if (warnings && archive->foreign_rows > 0)
        SAY(conclusions_add(conclusions, true),
            "Rows left out: %zu. They are of a second device, of too many variants, or of a "
            "workload, type or size that this loraprof lacks.",
            archive->foreign_rows);
    if (warnings && archive->has_weak_baseline)
        SAY(conclusions_add(conclusions, true),
            "The file's baseline was weak, which flatters the speedups.");
    if (warnings)
        return;
    SAY(conclusions_add(conclusions, false),
        "An export has no histograms, and nothing to judge merging by. Enter measures a case "
        "on this machine, with both.");
    if (archive->replaced_rows > 0)
        SAY(conclusions_add(conclusions, false),
            "Rows that a later one of the same case has replaced: %zu.", archive->replaced_rows);
}
