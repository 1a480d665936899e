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

static size_t tasks_per_batch_list(const struct model_cost *cost)
{
    return cost->adapted_count + cost->plan->axes[AXIS_BATCH].count * cost->shape_count;
}

static struct task task_at(const struct model_cost *cost, size_t index)
{
    const size_t first_group =
        index / tasks_per_batch_list(cost) * cost->plan->axes[AXIS_BATCH].count;
    index %= tasks_per_batch_list(cost);
    if (index < cost->adapted_count)
        return (struct task){first_group, index, true};
    index -= cost->adapted_count;
    return (struct task){first_group + index / cost->shape_count, index % cost->shape_count, false};
}

static size_t count_cases(const void *context)
{
    const struct model_cost *const cost = context;
    return cost->group_count / cost->plan->axes[AXIS_BATCH].count * tasks_per_batch_list(cost);
}

static void add_rows(const struct model_cost *cost, enum row_role role, struct case_spec *spec)
{
    for (size_t i = 0; i < cost->provider_count; i++)
        case_add_implementation(spec, workload_row(spec->workload, cost->providers[i], role),
                                cost->plan->selection.isa);
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    const struct model_cost *const cost = context;
    const struct task task = task_at(cost, index);
    const struct cost_line *const line = cost->shapes[task.shape].line;
    *spec = model_cost_case(cost, task.group, line);
    if (line->adapted && !task.is_merge) {
        /* An overhead is small beside the noise, so its case takes all the time that it may. */
        spec->rules.min_ns = spec->rules.max_ns *= cost->time_factor;
        add_rows(cost, RUNS_WHOLE, spec);
        add_rows(cost, RUNS_UNFUSED, spec);
        add_rows(cost, RUNS_BASE, spec);
        add_rows(cost, RUNS_ADAPTER, spec);
        return;
    }
    spec->rules.max_ns /= 8;
    spec->rules.skips_roofline = true;
    if (task.is_merge) {
        spec->problem.out = cost_line_slice(line, MERGE_SLICE);
        spec->problem.batch = 1;
        spec->loss_scope = task.shape == cost->loss_shape ? LOSS_OF_ADAPTER : LOSS_NOT_WANTED;
        /* A case needs one row beside its probes. */
        case_add_implementation(spec, workload_row(spec->workload, &our_provider, RUNS_WHOLE),
                                cost->plan->selection.isa);
    }
    add_rows(cost, task.is_merge ? RUNS_MERGE : RUNS_BASE, spec);
}

/* NULL unless it was timed. */
static const struct variant_result *timed_row(const struct case_result *result,
                                              const struct provider *provider, enum row_role role)
{
    const struct variant_result *const row = result_in_role(result, provider, role);
    return row && row->samples > 0 ? row : NULL;
}

static void take_merge(struct model_cost *cost, struct task task, const struct case_result *result)
{
    const struct variant_result *const merge = timed_row(result, &our_provider, RUNS_MERGE);
    const double whole = (double)cost->shapes[task.shape].line->out / (double)result->problem.out;
    for (size_t i = 0; merge && i < cost->plan->axes[AXIS_BATCH].count; i++) {
        struct shape_cost *const shape =
            &cost->costs[(task.group + i) * cost->shape_count + task.shape];
        shape->merge_ns = estimate_times(merge->ns.repeats, whole);
        if (task.shape == cost->loss_shape)
            cost->losses[task.group + i] = result->merge_loss;
    }
}

/* The fused row, unless the separate one is surely faster: a server would use the faster. */
static const struct variant_result *adapted_row(const struct case_result *result,
                                                const struct provider *provider)
{
    const struct variant_result *const row = timed_row(result, provider, RUNS_WHOLE);
    const struct comparison *const unfused = row ? &row->versus[VERSUS_UNFUSED] : NULL;
    return unfused && unfused->speedup.high < 1 ? &result->variants[unfused->other] : row;
}

static void take_layer(struct model_cost *cost, struct task task, const struct case_result *result)
{
    const struct cost_line *const line = cost->shapes[task.shape].line;
    struct shape_cost *const shape = &cost->costs[task.group * cost->shape_count + task.shape];
    const double output_scale = (double)line->out / (double)result->problem.out;
    const double parameter_scale =
        (double)(line->in + line->out) / (double)(line->in + result->problem.out);
    shape->provenance = provenance_of(result);
    for (size_t provider = 0; provider < cost->provider_count; provider++) {
        const struct provider *const own = cost->providers[provider];
        const struct variant_result *const base = timed_row(result, own, RUNS_BASE);
        const struct variant_result *const alone = timed_row(result, own, RUNS_ADAPTER);
        const struct variant_result *const adapted = adapted_row(result, own);
        if (base) {
            shape->by_provider[provider].base_ns = base->ns.round.value * output_scale;
            shape->by_provider[provider].base_range =
                estimate_times(base->ns.round, 1 / base->ns.round.value);
        }
        if (!base || !alone || !adapted)
            continue;
        const struct adapter_cost added = decision_adapter_cost(base, adapted, alone);
        const double adapter_bytes = adapted->facts.read_bytes - base->facts.read_bytes;
        shape->by_provider[provider].adapter =
            (struct adapter_cost){estimate_times(added.ns, parameter_scale), added.is_estimate};
        shape->by_provider[provider].paired_ns =
            estimate_times(adapted->overhead, base->ns.round.value * parameter_scale);
        shape->by_provider[provider].bytes_share =
            adapted->roof.bound != BOUND_MEMORY
                ? 0
                : adapter_bytes * parameter_scale / (base->facts.read_bytes * output_scale);
        if (provider == COST_OURS)
            shape->pack_ns = alone->facts.pack_ns * parameter_scale;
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
