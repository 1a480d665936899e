#include "features/cost/cost.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "workloads/catalog.h"

static void list_providers(struct model_cost *cost)
{
    const struct variant_selection *const selection = &cost->plan->selection;
    cost->providers[COST_OPENBLAS] = &openblas_provider;
    cost->providers[COST_OURS] = &our_provider;
    cost->provider_count = COST_OURS + 1;
    cost->leading = COST_OURS;
    for (size_t i = 0; i < selection->count; i++) {
        const struct implementation *const row =
            workload_row_named(&layer_workload, selection->names[i]);
        bool is_new = row != NULL;
        for (size_t j = 0; is_new && j < cost->provider_count; j++)
            is_new = cost->providers[j] != row->provider;
        if (is_new && row->provider->is_runtime && cost->leading == COST_OURS)
            cost->leading = cost->provider_count;
        if (is_new)
            cost->providers[cost->provider_count++] = row->provider;
    }
}

bool model_cost_check_providers(const struct variant_selection *selection, struct error *error)
{
    for (size_t i = 0; i < selection->count; i++) {
        const struct implementation *const row =
            workload_row_named(&layer_workload, selection->names[i]);
        if (row && row->kind == IMPL_ONE_ISA)
            return FAIL(
                error,
                "for a model, choose the instruction set of loraprof's kernels with --isa %s",
                row->name);
    }
    return true;
}

static size_t rank_count(const struct model_cost *cost)
{
    return cost->ranks != RANKS_OF_ADAPTER ? cost->plan->axes[AXIS_RANK].count : 1;
}

static struct shape_cost unmeasured(void)
{
    struct shape_cost shape = {.pack_ns = NAN};
    for (size_t provider = 0; provider < MAX_PROVIDERS; provider++) {
        shape.by_provider[provider].base_ns = shape.by_provider[provider].bytes_share = NAN;
        shape.by_provider[provider].adapter.ns = shape.by_provider[provider].paired_ns =
            shape.by_provider[provider].merge_ns = UNKNOWN_ESTIMATE;
        for (size_t i = 0; i < PROBED_RANKS; i++)
            shape.by_provider[provider].probed[i].overhead = NAN;
    }
    return shape;
}

/* The others may stand beside it in f32, but the answer must be for the type that was asked. */
static bool check_leader_types(const struct model_cost *cost, const struct cost_layout *layout,
                               struct error *error)
{
    const struct provider *const leader = model_cost_leader(cost);
    for (const struct cost_line *line = layout->lines; line < layout->lines + layout->line_count;
         line++)
        if (line->type.foreign ? !provider_has_stored_type(leader, line->type.foreign)
                               : !provider_has_dtype(leader, line->type.dtype))
            return FAIL(error, "%s is not timed in %s: give --dtype %s", leader->title,
                        layer_type_name(line->type),
                        provider_has_dtype(leader, DTYPE_Q4_0)
                            ? "q4_k_m, or another of GGUF's types"
                            : "bf16 or f32");
    return true;
}

static bool open_layouts(struct model_cost *cost, struct error *error)
{
    const struct axis *const choices = &cost->plan->axes[AXIS_DTYPE];
    size_t cases = 0;
    for (size_t i = 0; i < choices->count; i++) {
        struct cost_layout *const layout = &cost->layouts[i];
        if (!cost_layout_fill(cost, plan_type_choice(cost->plan, choices->values[i]), layout,
                              error) ||
            !check_leader_types(cost, layout, error))
            return false;
        const size_t count = size_multiply(cost->groups_per_layout, layout->shape_count);
        cases = size_add(cases, count);
        if (cases > MAX_PLAN_CASES)
            return FAIL(error, "these lists cross into more than %d cases: shorten one of them",
                        MAX_PLAN_CASES);
        layout->costs = error_calloc(count * sizeof *layout->costs, error);
        if (!layout->costs)
            return false;
        for (size_t j = 0; j < count; j++)
            layout->costs[j] = unmeasured();
        cost->most_lines = size_max(cost->most_lines, layout->line_count);
    }
    return true;
}

bool model_cost_open(struct model_cost *cost, const struct plan *plan, const struct model *model,
                     const struct adapter *adapter, enum cost_ranks ranks, struct error *error)
{
    *cost = (struct model_cost){plan, model, adapter, .ranks = ranks, .time_factor = 1};
    if (adapter->module_count == 0)
        return FAIL(error, "name a model or an adapter: --model Llama-3.2-1B, or --adapter PATH");
    if (plan->axes[AXIS_CACHE].count > 1)
        return FAIL(error, "a model is measured with one --cache at a time: choose cold or warm");
    list_providers(cost);
    if (adapter_totals(adapter).has_dora &&
        !workload_row(&dora_workload, model_cost_leader(cost), RUNS_WHOLE))
        return FAIL(error, "%s does not run DoRA: drop it from --impl, or merge the adapter",
                    model_cost_leader(cost)->title);
    cost->groups_per_layout = plan->axes[AXIS_ADAPTER_DTYPE].count *
                              plan->axes[AXIS_THREADS].count * rank_count(cost) *
                              plan->axes[AXIS_BATCH].count;
    if (!open_layouts(cost, error))
        return false;
    cost->group_count = plan->axes[AXIS_DTYPE].count * cost->groups_per_layout;
    cost->losses = error_calloc(cost->group_count * sizeof *cost->losses, error);
    for (size_t i = 0; cost->losses && i < cost->group_count; i++)
        cost->losses[i] = UNKNOWN_MERGE_LOSS;
    return cost->losses;
}

void model_cost_free(struct model_cost *cost)
{
    for (size_t i = 0; i < COUNT_OF(cost->layouts); i++) {
        free(cost->layouts[i].lines);
        free(cost->layouts[i].shapes);
        free(cost->layouts[i].costs);
    }
    free(cost->losses);
    *cost = (struct model_cost){0};
}

struct cost_group model_cost_group(const struct model_cost *cost, size_t group)
{
    const struct axis *const axes = cost->plan->axes;
    struct cost_group values = {.batch = axis_take_value(&axes[AXIS_BATCH], &group)};
    values.rank = cost->ranks != RANKS_OF_ADAPTER ? axis_take_value(&axes[AXIS_RANK], &group) : 0;
    values.threads = axis_take_value(&axes[AXIS_THREADS], &group);
    values.adapter_dtype = (enum adapter_dtype)axis_take_value(&axes[AXIS_ADAPTER_DTYPE], &group);
    const struct cost_layout *const layout = &cost->layouts[group];
    values.dtype = layout->shapes[layout->loss_shape].line->type.dtype;
    return values;
}

size_t model_cost_rank(const struct model_cost *cost, size_t group, const struct cost_line *line)
{
    if (!line->adapted)
        return 0;
    return cost->ranks != RANKS_OF_ADAPTER ? model_cost_group(cost, group).rank
                                           : line->adapted->rank;
}

/* Each token takes its experts at random, so one is idle only if every token passes it over. */
double model_cost_calls(const struct cost_line *line, size_t batch, size_t *rows)
{
    const double share = fmin(1, line->per_token / (double)line->count);
    const double busy = line->role == ROLE_EXPERT ? 1 - pow(1 - share, (double)batch) : share;
    *rows = size_max(1, (size_t)lround((double)batch * share / busy));
    return busy * (double)line->count;
}

struct case_spec model_cost_case(const struct model_cost *cost, size_t group,
                                 const struct cost_line *line)
{
    const struct plan *const plan = cost->plan;
    const struct cost_group values = model_cost_group(cost, group);
    const struct adapter_module *const module = line->adapted;
    struct case_spec spec = {
        module && module->is_dora ? &dora_workload : &layer_workload,
        {line->in, model_cost_layout(cost, group)->shapes[line->shape].timed_outputs,
         size_max(1, model_cost_rank(cost, group, line)), .adapters = 1, .threads = values.threads,
         .dtype = line->type.dtype, .cache = model_cost_cache(cost), .seed = plan->seed,
         .details = plan->details, .adapter_dtype = values.adapter_dtype},
        .rules = plan->rules,
        .is_untuned = plan->is_untuned};
    spec.problem.details.foreign_type = line->type.foreign;
    /* A slice could stay in a cache that the whole head would overflow. */
    if (spec.problem.out < line->out)
        spec.problem.cache = CACHE_COLD;
    model_cost_calls(line, values.batch, &spec.problem.batch);
    plan_give_module(plan, module && module->rank == spec.problem.rank ? module : NULL, &spec);
    return spec;
}
