/* The cases that time a model's shapes, and what is taken from their results. */
#include "features/cost/cost.h"

#include "base/sizes.h"

/* A merge is timed on so many weights, and scaled. */
#define MERGE_SLICE (4 * MIB)

/* A merge does not depend on the batch, so the groups that differ only in that share theirs. */
struct task {
    size_t group, shape;
    bool is_merge;
};

static size_t tasks_per_run(const struct model_cost *cost)
{
    return cost->adapted_count + cost->plan->axes[AXIS_BATCH].count * cost->shape_count;
}

static struct task task_at(const struct model_cost *cost, size_t index)
{
    const size_t first_group = index / tasks_per_run(cost) * cost->plan->axes[AXIS_BATCH].count;
    index %= tasks_per_run(cost);
    if (index < cost->adapted_count)
        return (struct task){first_group, index, true};
    index -= cost->adapted_count;
    return (struct task){first_group + index / cost->shape_count, index % cost->shape_count, false};
}

static size_t count_cases(const void *context)
{
    const struct model_cost *const cost = context;
    return cost->group_count / cost->plan->axes[AXIS_BATCH].count * tasks_per_run(cost);
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    static const char *const merging[] = {"tuned", "merge", NULL};
    static const char *const bare[] = {"dense", "base", NULL};
    static const char *const adapted[] = {
        "openblas", "tuned", "separate", "dense", "base", "openblas-adapter", "adapter", NULL};
    const struct model_cost *const cost = context;
    const struct task task = task_at(cost, index);
    const struct cost_line *const line = cost->shapes[task.shape].line;
    const char *const *names = line->adapted ? adapted : bare;
    *spec = model_cost_case(cost, task.group, line);
    if (task.is_merge) {
        names = merging;
        spec->problem.out = cost_line_slice(line, MERGE_SLICE);
        spec->problem.batch = 1;
        spec->loss_scope = task.shape == 0 ? LOSS_OF_ADAPTER : LOSS_NOT_WANTED;
    }
    /* An overhead is small beside the noise, so its case takes all the time that it may. */
    if (names == adapted)
        spec->rules.min_ns = spec->rules.max_ns;
    else
        spec->rules.max_ns /= 8;
    spec->rules.skips_roofline = names != adapted;
    for (; *names; names++)
        case_add_variant(spec, *names, cost->plan->selection.isa);
}

static void take_merge(struct model_cost *cost, struct task task, const struct case_result *result)
{
    const struct variant_result *const merge = result_find(result, "merge");
    const double whole = (double)cost->shapes[task.shape].line->out / (double)result->problem.out;
    for (size_t i = 0; merge && i < cost->plan->axes[AXIS_BATCH].count; i++) {
        struct shape_cost *const shape =
            &cost->costs[(task.group + i) * cost->shape_count + task.shape];
        shape->merge_ns = estimate_times(merge->ns.repeats, whole);
        if (task.shape == 0)
            cost->losses[task.group + i] = result->merge_loss;
    }
}

/* Fusing loses where B's reads break up W's streams, and whoever serves the model would not. */
static const struct variant_result *adapted_row(const struct case_result *result, enum side side)
{
    const struct variant_result *const row = &result->variants[side];
    const struct comparison *const unfused = &row->versus[VERSUS_UNFUSED];
    return unfused->speedup.high < 1 ? &result->variants[unfused->other] : row;
}

static void take_layer(struct model_cost *cost, struct task task, const struct case_result *result)
{
    static const char *const bare_names[] = {"dense", "base"};
    static const char *const alone_names[] = {"openblas-adapter", "adapter"};
    const struct cost_line *const line = cost->shapes[task.shape].line;
    struct shape_cost *const shape = &cost->costs[task.group * cost->shape_count + task.shape];
    const double more_outputs = (double)line->out / (double)result->problem.out;
    const double more_parameters =
        (double)(line->in + line->out) / (double)(line->in + result->problem.out);
    shape->provenance = provenance_of(result);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct variant_result *const bare = result_find(result, bare_names[side]);
        const struct variant_result *const adapted = adapted_row(result, side),
                                           *const alone = result_find(result, alone_names[side]);
        if (bare)
            shape->sides[side].base_ns = bare->ns.round.value * more_outputs;
        if (!bare || !alone || adapted->failed)
            continue;
        const struct adapter_cost added = decision_adapter_cost(bare, adapted, alone);
        const double adapter_bytes = adapted->facts.read_bytes - bare->facts.read_bytes;
        shape->sides[side].adapter =
            (struct adapter_cost){estimate_times(added.ns, more_parameters), added.is_estimate};
        shape->sides[side].paired_ns =
            estimate_times(adapted->overhead, bare->ns.round.value * more_parameters);
        shape->sides[side].bytes_share =
            adapted->roof.bound != BOUND_MEMORY
                ? 0
                : adapter_bytes * more_parameters / (bare->facts.read_bytes * more_outputs);
        shape->pack_ns = alone->facts.pack_ns * more_parameters;
    }
}

static void take_result(void *context, const struct case_result *result)
{
    struct model_cost *const cost = context;
    const struct task task = task_at(cost, result->index);
    for (size_t i = 0; i < result->variant_count && !*cost->error.message; i++)
        if (result->variants[i].failed)
            error_format(&cost->error, "%s: %.380s",
                         case_title(result->workload, &result->problem).text,
                         result->variants[i].error.message);
    (task.is_merge ? take_merge : take_layer)(cost, task, result);
    if (!task.is_merge && task.shape + 1 == cost->shape_count)
        cost->finished_groups = task.group + 1;
}

struct case_source model_cost_cases(struct model_cost *cost)
{
    return (struct case_source){cost, count_cases, give_case, take_result};
}
