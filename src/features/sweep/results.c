#include "features/sweep/results.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "features/fusion/winner.h"
#include "report/axes.h"
#include "report/remarks.h"

static size_t axis_length(const struct plan *plan, size_t workload, enum axis_name axis)
{
    return axis_bears_on(axis, axis_workload(plan, workload)) ? plan->axes[axis].count : 1;
}

bool sweep_find_or_add_name(struct sweep_results *results, const char *name, size_t *index,
                            struct error *error)
{
    for (*index = 0; *index < results->name_count; ++*index)
        if (strncmp(results->names[*index], name, VARIANT_NAME_SIZE - 1) == 0)
            return true;
    if (results->name_count == MAX_SWEEP_NAMES)
        return FAIL(error, "these workloads have over %d variants: name fewer", MAX_SWEEP_NAMES);
    text_copy(results->names[results->name_count++], VARIANT_NAME_SIZE, name);
    return true;
}

void sweep_assign_roles(const struct sweep_results *results, const struct workload *workload,
                        struct sweep_selection *selection)
{
    const size_t count = selection->row_count;
    const struct implementation *rows[MAX_VARIANTS];
    for (size_t row = 0; row < count; row++) {
        rows[row] = workload_row_named(workload, results->names[selection->names[row]]);
        selection->is_reference[row] =
            rows[row] && (rows[row]->role == RUNS_BASE || rows[row]->role == RUNS_FOR_SCALE);
    }
    size_t fused = 0;
    while (fused < count && !(rows[fused] && implementation_unfused(workload, rows[fused])))
        fused++;
    selection->primary_row = fused < count ? fused : count > 1;
    if (fused == count || !implementation_base(workload, rows[fused]))
        return;
    for (size_t row = count; row-- > 0;) {
        if (rows[row] == implementation_unfused(workload, rows[fused])) {
            selection->has_unfused = true;
            selection->unfused_row = row;
        }
    }
}

bool sweep_name_choices(struct sweep_results *results, struct error *error)
{
    static const char *const choices[] = {
        [CHOICE_FUSE] = "fused", [CHOICE_SEPARATE] = "separate", [CHOICE_MERGE] = "merged"};
    results->variant_count = results->name_count;
    for (size_t i = 0; i < COUNT_OF(choices) && results->has_decisions; i++)
        if (!sweep_find_or_add_name(results, choices[i], &results->choice_names[i], error))
            return false;
    return true;
}

const char *sweep_variant_name(const struct sweep_results *results, size_t variant)
{
    return variant == FASTER_VARIANT ? "the faster of fused and separate" : results->names[variant];
}

static bool add_selection(struct sweep_results *results, struct sweep_selection *selection,
                          struct error *error)
{
    struct case_spec spec;
    struct case_result blank;
    plan_case(results->plan, results->count, &spec);
    result_init(&blank, &spec);
    *selection = (struct sweep_selection){.row_count = blank.row_count};
    results->stride = size_max(results->stride, blank.row_count);
    results->has_decisions |= decision_applies(&blank);
    for (size_t row = 0; row < blank.row_count; row++)
        if (!sweep_find_or_add_name(results, blank.variants[row].variant.name,
                                    &selection->names[row], error))
            return false;
    sweep_assign_roles(results, spec.workload, selection);
    results->has_overheads |=
        result_row(&blank, spec.variants[selection->primary_row].base) != NULL;
    return true;
}

/* Where the plan's next case is. The last axis varies fastest. */
static struct grid_index next_index(const struct plan *plan, struct grid_index at)
{
    enum axis_name axis = AXIS_COUNT - 1;
    while (axis > AXIS_WORKLOAD &&
           at.position[axis] + 1 == axis_length(plan, at.position[AXIS_WORKLOAD], axis))
        at.position[axis--] = 0;
    at.position[axis]++;
    return at;
}

bool sweep_results_open(struct sweep_results *results, const struct plan *plan, struct error *error)
{
    *results = (struct sweep_results){.plan = plan};
    for (size_t workload = 0; workload < plan->axes[AXIS_WORKLOAD].count; workload++) {
        if (!add_selection(results, &results->selections[workload], error))
            return false;
        size_t cases = 1;
        for (enum axis_name axis = AXIS_WORKLOAD + 1; axis < AXIS_COUNT; axis++)
            cases *= axis_length(plan, workload, axis);
        results->count += cases;
    }
    if (!sweep_name_choices(results, error) || !sweep_allocate(results, error))
        return false;
    for (size_t i = 1; i < results->count; i++)
        results->indices[i] = next_index(plan, results->indices[i - 1]);
    return true;
}

bool sweep_allocate(struct sweep_results *results, struct error *error)
{
    const size_t count = results->count + 1;
    results->cells = error_calloc(count * sizeof *results->cells, error);
    results->rows = error_calloc(count * results->stride * sizeof *results->rows, error);
    results->indices = error_calloc(count * sizeof *results->indices, error);
    return results->cells && results->rows && results->indices;
}

void sweep_results_free(struct sweep_results *results)
{
    free(results->cells);
    free(results->rows);
    free(results->indices);
    *results = (struct sweep_results){0};
}

struct sweep_estimate sweep_estimate_pack(struct estimate estimate)
{
    return (struct sweep_estimate){(float)estimate.value, (float)estimate.low,
                                   (float)estimate.high};
}

struct estimate sweep_estimate_unpack(struct sweep_estimate narrow)
{
    return (struct estimate){(double)narrow.value, (double)narrow.low, (double)narrow.high};
}

struct sweep_row sweep_blank_row(void)
{
    return (struct sweep_row){NAN, NAN, NAN, {NAN, NAN, NAN}, {NAN, NAN, NAN},
                              NAN, NAN, NAN, .gflops = NAN};
}

static struct sweep_row summarise_row(const struct case_result *result, size_t index)
{
    const struct variant_result *const row = &result->variants[index];
    const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
    if (row->failed || row->samples == 0) {
        struct sweep_row failure = sweep_blank_row();
        failure.has_failed = true;
        return failure;
    }
    return (struct sweep_row){
        .median_ns = (float)row->ns.median,
        .min_ns = (float)row->ns.min,
        .p99_ns = (float)row->ns.p99,
        .speedup = sweep_estimate_pack(versus->exists && versus->other == 0 ? versus->speedup
                                                                            : UNKNOWN_ESTIMATE),
        .overhead =
            sweep_estimate_pack(overhead_is_meaningful(row) ? row->overhead : UNKNOWN_ESTIMATE),
        .roof_share = (float)row->roof.share,
        .cv = (float)row->cv,
        .rows_per_s = (float)row->rows_per_s,
        .gflops = (float)row->gflops,
        .is_candidate = winner_is_candidate(result, index),
    };
}

/* The decision is made for one call, so that its totals are the times of one call. */
static void summarise_decision(const struct case_result *result, struct sweep_cell *cell)
{
    struct decision decision;
    decision_make(result, 1, &decision);
    cell->is_decided = !isnan(decision.costs.merge_ns.value);
    cell->unmerged = decision.unmerged;
    cell->way = decision.costs.way;
    cell->benefit = sweep_estimate_pack(decision.benefit);
    cell->merge_ns = sweep_estimate_pack(decision.costs.merge_ns);
    cell->saving_ns = sweep_estimate_pack(decision.costs.saving_ns);
    cell->break_even = sweep_estimate_pack(decision.break_even);
    decision.total_ns[CHOICE_MERGE] -= decision.costs.merge_ns.value;
    for (enum choice choice = 0; choice < CHOICE_UNDECIDED; choice++)
        cell->call_ns[choice] = (float)decision.total_ns[choice];
}

void sweep_summarise(const struct case_result *result, struct sweep_cell *cell,
                     struct sweep_row *rows)
{
    *cell = (struct sweep_cell){true, winner_lead_in(result).is_clear, result->stop,
                                (float)result->conditions.temp_c,
                                .disturbances = result->conditions.disturbances};
    if (decision_applies(result))
        summarise_decision(result, cell);
    for (size_t row = 0; row < result->row_count; row++)
        rows[row] = summarise_row(result, row);
}

void sweep_add(struct sweep_results *results, size_t index, const struct case_result *result)
{
    sweep_summarise(result, &results->cells[index], &results->rows[index * results->stride]);
}

struct sweep_case sweep_case(const struct sweep_results *results, size_t index)
{
    return (struct sweep_case){
        results, &results->selections[sweep_locate_case(results, index).position[AXIS_WORKLOAD]],
        &results->cells[index], &results->rows[index * results->stride]};
}

/* Overheads come from paired rounds, so they rank the two more surely than their medians do. */
static bool is_faster(const struct sweep_row *row, const struct sweep_row *other)
{
    if (!isnan(row->overhead.value) && !isnan(other->overhead.value))
        return row->overhead.value < other->overhead.value;
    return !isnan(row->median_ns) && !(other->median_ns <= row->median_ns);
}

size_t sweep_row_of(struct sweep_case measured, size_t variant)
{
    const struct sweep_selection *const selection = measured.selection;
    if (variant == FASTER_VARIANT && selection->has_unfused &&
        is_faster(&measured.rows[selection->unfused_row], &measured.rows[selection->primary_row]))
        return selection->unfused_row;
    for (size_t row = 0; row < selection->row_count; row++)
        if (selection->names[row] == variant)
            return row;
    return selection->primary_row;
}

const char *sweep_variant_in(struct sweep_case measured, size_t variant)
{
    return measured.results->names[measured.selection->names[sweep_row_of(measured, variant)]];
}

struct grid_index sweep_locate_case(const struct sweep_results *results, size_t index)
{
    return results->indices[index < results->count ? index : 0];
}

static int compare_index(const void *left, const void *right)
{
    const struct grid_index *const a = left, *const b = right;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (a->position[axis] != b->position[axis])
            return a->position[axis] < b->position[axis] ? -1 : 1;
    return 0;
}

size_t sweep_case_number(const struct sweep_results *results, const struct grid_index *at)
{
    const struct workload *const workload =
        axis_workload(results->plan, at->position[AXIS_WORKLOAD]);
    struct grid_index wanted = *at;
    for (enum axis_name axis = AXIS_WORKLOAD + 1; axis < AXIS_COUNT; axis++)
        if (at->position[axis] > 0 && !axis_bears_on(axis, workload))
            wanted.position[axis] = 0;
    const struct grid_index *const found =
        bsearch(&wanted, results->indices, results->count, sizeof wanted, compare_index);
    return found ? (size_t)(found - results->indices) : results->count;
}

struct grid_index sweep_locate_values(const struct plan *plan, const uint64_t *values)
{
    struct grid_index at = {{0}};
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++) {
        size_t *const low = &at.position[axis];
        for (size_t high = plan->axes[axis].count; high - *low > 1;) {
            const size_t middle = (*low + high) / 2;
            *(plan->axes[axis].values[middle] <= values[axis] ? low : &high) = middle;
        }
    }
    return at;
}

struct sweep_case sweep_case_at(const struct sweep_results *results, const struct grid_index *at)
{
    struct sweep_case found = sweep_case(results, sweep_case_number(results, at));
    found.selection = &results->selections[at->position[AXIS_WORKLOAD]];
    return found;
}

void sweep_spec(const struct sweep_results *results, const struct grid_index *at,
                struct case_spec *spec)
{
    struct plan one = *results->plan;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        one.axes[axis] = (struct axis){&one.axes[axis].values[at->position[axis]], 1};
    plan_case(&one, 0, spec);
}

bool sweep_varies(const struct sweep_results *results, enum axis_name axis)
{
    return results->plan->axes[axis].count > 1 && axis_affects_plan(axis, results->plan);
}

struct case_title sweep_case_title(const struct sweep_results *results, const struct grid_index *at,
                                   unsigned left_out)
{
    const struct plan *const plan = results->plan;
    struct case_title phrase = {""};
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (axis_length(plan, at->position[AXIS_WORKLOAD], axis) > 1 && !(left_out & 1U << axis))
            text_append(
                phrase.text, sizeof phrase.text, "%s%s", *phrase.text ? ", " : "",
                axis_phrase(axis, plan->device, plan->axes[axis].values[at->position[axis]]).text);
    return phrase;
}
