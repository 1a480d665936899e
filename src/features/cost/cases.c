/* The cases that time a model's shapes, and what is taken from their results. */
#include "features/cost/cost.h"

#include "base/sizes.h"

/* A merge is timed on so many weights, and scaled. */
#define MERGE_SLICE (4 * MIB)

/*
 * A merge does not depend on the batch, so the groups that differ only in that share theirs. A
 * group's probes of other ranks come before its layers, whose last ends the group.
 */
struct task {
    size_t group;
    const struct cost_layout *layout;
    const struct cost_line *line; /* the first of its shape */
    enum { TASK_LAYER, TASK_MERGE, TASK_RANK } kind;
    size_t probe;
};

static size_t probes_per_group(const struct model_cost *cost, const struct cost_layout *layout)
{
    return model_cost_leader(cost)->is_runtime && cost->ranks != RANKS_COMPARED
               ? layout->adapted_count * PROBED_RANKS
               : 0;
}

static size_t merge_count(const struct model_cost *cost, const struct cost_layout *layout)
{
    return cost->ranks == RANKS_COMPARED ? 0 : layout->adapted_count;
}

/* Of the groups from this one on that differ only in the batch. */
static size_t tasks_per_batch_list(const struct model_cost *cost, size_t group)
{
    const struct cost_layout *const layout = model_cost_layout(cost, group);
    return merge_count(cost, layout) + cost->plan->axes[AXIS_BATCH].count *
                                           (probes_per_group(cost, layout) + layout->shape_count);
}

static struct task task_at(const struct model_cost *cost, size_t index)
{
    size_t group = 0;
    for (; index >= tasks_per_batch_list(cost, group); group += cost->plan->axes[AXIS_BATCH].count)
        index -= tasks_per_batch_list(cost, group);
    const struct cost_layout *const layout = model_cost_layout(cost, group);
    const size_t probes = probes_per_group(cost, layout);
    const size_t merges = merge_count(cost, layout);
    if (index < merges)
        return (struct task){group, layout, layout->shapes[index].line, .kind = TASK_MERGE};
    group += (index - merges) / (probes + layout->shape_count);
    index = (index - merges) % (probes + layout->shape_count);
    if (index < probes)
        return (struct task){group, layout, layout->shapes[index / PROBED_RANKS].line, TASK_RANK,
                             index % PROBED_RANKS};
    return (struct task){group, layout, layout->shapes[index - probes].line, .kind = TASK_LAYER};
}

size_t model_cost_case_count(const struct model_cost *cost)
{
    size_t count = 0;
    for (size_t group = 0; group < cost->group_count; group += cost->plan->axes[AXIS_BATCH].count)
        count += tasks_per_batch_list(cost, group);
    return count;
}

static size_t count_cases(const void *cost)
{
    return model_cost_case_count(cost);
}

/* Our figures stay unknown in a type that we have no kernel for. */
static void add_rows(const struct model_cost *cost, enum row_role role, struct case_spec *spec)
{
    for (size_t i = 0; i < cost->provider_count; i++)
        if (cost->ranks == RANKS_COMPARED ? i == cost->leading
                                          : i != COST_OURS || !spec->problem.details.foreign_type)
            case_add_implementation(spec, workload_row(spec->workload, cost->providers[i], role),
                                    cost->plan->selection.isa);
}

static void give_probe(const struct model_cost *cost, struct task task, struct case_spec *spec)
{
    static const enum row_role roles[] = {RUNS_WHOLE, RUNS_BASE, RUNS_ADAPTER};
    spec->problem.rank = cost_probed_rank(task.probe);
    spec->problem.details.alpha = 0;
    spec->real.has_tensors = false;
    spec->rules.min_ns = spec->rules.max_ns /= 8;
    spec->rules.skips_roofline = true;
    for (size_t provider = 0; provider < cost->provider_count; provider++)
        for (size_t i = 0; cost->providers[provider]->is_runtime && i < COUNT_OF(roles); i++)
            case_add_implementation(
                spec, workload_row(spec->workload, cost->providers[provider], roles[i]),
                cost->plan->selection.isa);
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    const struct model_cost *const cost = context;
    const struct task task = task_at(cost, index);
    const struct cost_line *const line = task.line;
    *spec = model_cost_case(cost, task.group, line);
    if (task.kind == TASK_RANK) {
        give_probe(cost, task, spec);
        return;
    }
    if (line->adapted && task.kind == TASK_LAYER) {
        /* An overhead is small beside the noise, so its case takes all the time that it may. */
        spec->rules.min_ns = spec->rules.max_ns *= cost->time_factor;
        if (cost->ranks == RANKS_COMPARED) {
            spec->rules.min_ns = spec->rules.max_ns /= 4;
            spec->rules.skips_roofline = true;
        }
        add_rows(cost, RUNS_WHOLE, spec);
        add_rows(cost, RUNS_UNFUSED, spec);
        add_rows(cost, RUNS_BASE, spec);
        add_rows(cost, RUNS_ADAPTER, spec);
        return;
    }
    spec->rules.max_ns /= 8;
    spec->rules.skips_roofline = true;
    if (task.kind == TASK_MERGE) {
        spec->problem.out = cost_line_slice(line, MERGE_SLICE);
        spec->problem.batch = 1;
        spec->loss_scope = line->shape == task.layout->loss_shape && !line->type.foreign
                               ? LOSS_OF_ADAPTER
                               : LOSS_NOT_WANTED;
        /* A case needs one row beside its probes. */
        case_add_implementation(
            spec,
            workload_row(spec->workload, line->type.foreign ? &openblas_provider : &our_provider,
                         RUNS_WHOLE),
            cost->plan->selection.isa);
    }
    add_rows(cost, task.kind == TASK_MERGE ? RUNS_MERGE : RUNS_BASE, spec);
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
    const struct variant_result *const ours = timed_row(result, &our_provider, RUNS_MERGE);
    const double whole = (double)task.line->out / (double)result->problem.out;
    for (size_t i = 0; ours && i < cost->plan->axes[AXIS_BATCH].count; i++) {
        struct shape_cost *const shape = model_cost_of(cost, task.group + i, task.line);
        for (size_t provider = 0; provider < cost->provider_count; provider++) {
            const struct variant_result *const own =
                timed_row(result, cost->providers[provider], RUNS_MERGE);
            shape->by_provider[provider].merge_ns =
                estimate_times((own ? own : ours)->ns.repeats, whole);
        }
        if (task.line->shape == task.layout->loss_shape)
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

/* Where only a slice of the outputs was timed. */
static double parameter_scale_of(const struct cost_line *line, const struct case_result *result)
{
    return (double)(line->in + line->out) / (double)(line->in + result->problem.out);
}

static void take_layer(struct model_cost *cost, struct task task, const struct case_result *result)
{
    const struct cost_line *const line = task.line;
    struct shape_cost *const shape = model_cost_of(cost, task.group, line);
    const double output_scale = (double)line->out / (double)result->problem.out;
    const double parameter_scale = parameter_scale_of(line, result);
    shape->provenance = provenance_of(result);
    for (size_t provider = 0; provider < cost->provider_count; provider++) {
        const struct provider *const own = cost->providers[provider];
        const struct variant_result *const base = timed_row(result, own, RUNS_BASE);
        const struct variant_result *const alone = timed_row(result, own, RUNS_ADAPTER);
        const struct variant_result *const adapted = adapted_row(result, own);
        if (base) {
            text_copy(shape->by_provider[provider].kernel, KERNEL_NAME_SIZE, base->facts.kernel);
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
        shape->by_provider[provider].beside_share =
            fmax(0, added.ns.value - alone->ns.round.value) / (base->ns.round.value * output_scale);
        shape->by_provider[provider].paired_ns =
            estimate_times(adapted->overhead, base->ns.round.value * parameter_scale);
        shape->by_provider[provider].bytes_share =
            adapted->roof.bound != BOUND_MEMORY
                ? 0
                : adapter_bytes * parameter_scale / (base->facts.read_bytes * output_scale);
        if (provider == cost->leading)
            shape->pack_ns = alone->facts.pack_ns * parameter_scale;
    }
}

/* As a share of the layer's time in the same rounds, so that the machine's drift cancels. */
static void take_probe(struct model_cost *cost, struct task task, const struct case_result *result)
{
    const struct cost_line *const line = task.line;
    struct shape_cost *const shape = model_cost_of(cost, task.group, line);
    for (size_t i = 0; i < cost->provider_count; i++) {
        const struct provider *const provider = cost->providers[i];
        const struct variant_result *const base = timed_row(result, provider, RUNS_BASE);
        const struct variant_result *const alone = timed_row(result, provider, RUNS_ADAPTER);
        const struct variant_result *const adapted = timed_row(result, provider, RUNS_WHOLE);
        if (!base || !alone || !adapted)
            continue;
        const struct adapter_cost added = decision_adapter_cost(base, adapted, alone);
        const struct estimate share = estimate_times(
            added.ns, parameter_scale_of(line, result) /
                          (base->ns.round.value * (double)line->out / (double)result->problem.out));
        shape->by_provider[i].probed[task.probe] =
            (struct probe){share.value, share.high, added.is_estimate};
    }
}

static void take_result(void *context, const struct case_result *result)
{
    static void (*const takers[])(struct model_cost *, struct task, const struct case_result *) = {
        [TASK_LAYER] = take_layer, [TASK_MERGE] = take_merge, [TASK_RANK] = take_probe};
    struct model_cost *const cost = context;
    const struct task task = task_at(cost, result->index);
    for (size_t i = 0; i < result->variant_count && !*cost->error.message; i++)
        if (result->variants[i].failed)
            error_format(&cost->error, "%s: %.380s",
                         case_title(result->workload, &result->problem).text,
                         result->variants[i].error.message);
    takers[task.kind](cost, task, result);
    if (task.kind == TASK_LAYER && task.line->shape + 1 == task.layout->shape_count)
        cost->finished_groups = task.group + 1;
}

struct case_source model_cost_cases(struct model_cost *cost)
{
    return (struct case_source){cost, count_cases, give_case, take_result};
}
