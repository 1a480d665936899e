#include "features/cost/cost.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "workloads/catalog.h"

/* A head with more than HUGE_HEAD weights is timed on SLICE of them. */
#define HUGE_HEAD (48 * MIB)
#define SLICE (16 * MIB)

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

static const char *leading_type(const struct model_cost *cost, const struct cost_line *line,
                                enum dtype dtype)
{
    return provider_has_stored_type(model_cost_leader(cost), line->stands_in_for)
               ? line->stands_in_for
               : dtype_name(dtype);
}

static bool have_one_type(const struct model_cost *cost, const struct cost_line *a,
                          const struct cost_line *b)
{
    return strcmp(leading_type(cost, a, a->own_dtype), leading_type(cost, b, b->own_dtype)) == 0;
}

static bool are_one_line(const struct model_cost *cost, const struct cost_line *first,
                         const struct cost_line *line)
{
    const struct adapter_module *const a = first->adapted, *const b = line->adapted;
    return strcmp(first->module, line->module) == 0 && first->in == line->in &&
           first->out == line->out && have_one_type(cost, first, line) &&
           (a && b ? a->rank == b->rank && a->scale == b->scale && a->is_dora == b->is_dora
                   : a == b);
}

/* Layers that differ only in their stored type share a line, if they are timed in one type. */
static void add_line(struct model_cost *cost, size_t layer, struct cost_line line)
{
    const struct model *const stored = cost->plan->stored;
    line.own_dtype = (enum dtype)cost->plan->axes[AXIS_DTYPE].values[0];
    if (stored && layer != ADAPTER_NO_LAYER && stored->layers[layer].type_name) {
        const struct model_layer *const own = &stored->layers[layer];
        line.own_dtype = model_layer_nearest_dtype(own, ALL_DTYPES);
        line.stored_bytes = (double)own->bytes * (double)line.count / (double)own->count;
        if (strcmp(own->type_name, dtype_name(line.own_dtype)) != 0)
            line.stands_in_for = own->type_name;
    }
    struct cost_line *same = cost->lines;
    while (same < cost->lines + cost->line_count && !are_one_line(cost, same, &line))
        same++;
    if (same == cost->lines + cost->line_count) {
        cost->lines[cost->line_count++] = line;
        return;
    }
    same->count += line.count;
    same->per_token += line.per_token;
    same->stored_bytes += line.stored_bytes;
    same->stands_in_for = same->stands_in_for ? same->stands_in_for : line.stands_in_for;
}

static void add_adapted_lines(struct model_cost *cost, size_t layer, struct cost_line *rest)
{
    for (size_t i = 0; i < cost->adapter->module_count; i++) {
        const struct adapter_module *const module = &cost->adapter->modules[i];
        if (module->layer != layer || module->per_token <= 0)
            continue;
        add_line(cost, layer,
                 (struct cost_line){module->module, module->role, module->in, module->out,
                                    module->count, module->per_token, .adapted = module});
        rest->count -= size_min(rest->count, module->count);
        rest->per_token -= module->per_token;
    }
}

static void list_lines(struct model_cost *cost)
{
    for (size_t i = 0; i < cost->model->layer_count; i++) {
        const struct model_layer *const layer = &cost->model->layers[i];
        struct cost_line rest = {layer->module, layer->role,
                                 layer->in,     layer->out,
                                 layer->count,  .per_token = (double)layer->per_token};
        add_adapted_lines(cost, i, &rest);
        if (rest.count > 0 && layer->per_token > 0)
            add_line(cost, i, rest);
    }
    add_adapted_lines(cost, ADAPTER_NO_LAYER, &(struct cost_line){0});
}

static bool costs_the_same(const struct model_cost *cost, const struct cost_line *first,
                           const struct cost_line *line)
{
    const struct adapter_module *const a = first->adapted, *const b = line->adapted;
    return first->in == line->in && first->out == line->out && have_one_type(cost, first, line) &&
           (first->role == ROLE_EXPERT) == (line->role == ROLE_EXPERT) &&
           (!b || (a && a->is_dora == b->is_dora && (cost->overrides_rank || a->rank == b->rank)));
}

size_t cost_line_slice(const struct cost_line *line, size_t weights)
{
    return size_min(line->out, size_round_up(size_divide_up(weights, line->in), 256));
}

static void add_shapes(struct model_cost *cost, bool adapted)
{
    for (struct cost_line *line = cost->lines; line < cost->lines + cost->line_count; line++) {
        if ((line->adapted != NULL) != adapted)
            continue;
        while (line->shape < cost->shape_count &&
               !costs_the_same(cost, cost->shapes[line->shape].line, line))
            line->shape++;
        const bool is_huge = line->role == ROLE_HEAD && line->in * line->out > HUGE_HEAD;
        if (line->shape == cost->shape_count)
            cost->shapes[cost->shape_count++] =
                (struct cost_shape){line, is_huge ? cost_line_slice(line, SLICE) : line->out};
    }
}

static size_t rank_count(const struct model_cost *cost)
{
    return cost->overrides_rank ? cost->plan->axes[AXIS_RANK].count : 1;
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
static bool check_leader_types(const struct model_cost *cost, struct error *error)
{
    const struct axis *const dtypes = &cost->plan->axes[AXIS_DTYPE];
    const bool is_stored = cost->plan->stored;
    for (size_t i = 0; i < (is_stored ? cost->line_count : dtypes->count); i++) {
        const enum dtype dtype =
            is_stored ? cost->lines[i].own_dtype : (enum dtype)dtypes->values[i];
        if (!provider_has_dtype(model_cost_leader(cost), dtype))
            return FAIL(error, "%s is not timed on quantised weights: give --dtype bf16 or f32",
                        model_cost_leader(cost)->title);
    }
    return true;
}

bool model_cost_open(struct model_cost *cost, const struct plan *plan, const struct model *model,
                     const struct adapter *adapter, bool overrides_rank, struct error *error)
{
    *cost = (struct model_cost){plan, model, adapter, .overrides_rank = overrides_rank,
                                .time_factor = 1};
    if (adapter->module_count == 0)
        return FAIL(error, "name a model or an adapter: --model Llama-3.2-1B, or --adapter PATH");
    if (plan->axes[AXIS_CACHE].count > 1)
        return FAIL(error, "a model is measured with one --cache at a time: choose cold or warm");
    const size_t most = model->layer_count + adapter->module_count;
    cost->lines = error_calloc(most * sizeof *cost->lines, error);
    cost->shapes = error_calloc(most * sizeof *cost->shapes, error);
    if (!cost->lines || !cost->shapes)
        return false;
    list_providers(cost);
    if (adapter_totals(adapter).has_dora &&
        !workload_row(&dora_workload, model_cost_leader(cost), RUNS_WHOLE))
        return FAIL(error, "%s does not run DoRA: drop it from --impl, or merge the adapter",
                    model_cost_leader(cost)->title);
    list_lines(cost);
    if (!check_leader_types(cost, error))
        return false;
    add_shapes(cost, true);
    cost->adapted_count = cost->shape_count;
    for (size_t shape = cost->adapted_count; shape > 0; shape--)
        if (cost->shapes[shape - 1].line->own_dtype == plan->axes[AXIS_DTYPE].values[0])
            cost->loss_shape = shape - 1;
    add_shapes(cost, false);
    if (cost->adapted_count == 0)
        return FAIL(error,
                    "no adapted layer runs for a token of text: `loraprof inspect` lists them");

    cost->group_count = plan->axes[AXIS_DTYPE].count * plan->axes[AXIS_THREADS].count *
                        rank_count(cost) * plan->axes[AXIS_BATCH].count;
    const size_t count = size_multiply(cost->group_count, cost->shape_count);
    if (count > MAX_PLAN_CASES)
        return FAIL(error, "these lists cross into more than %d cases: shorten one of them",
                    MAX_PLAN_CASES);
    cost->costs = error_calloc(count * sizeof *cost->costs, error);
    for (size_t i = 0; cost->costs && i < count; i++)
        cost->costs[i] = unmeasured();
    cost->losses = error_calloc(cost->group_count * sizeof *cost->losses, error);
    for (size_t i = 0; cost->losses && i < cost->group_count; i++)
        cost->losses[i] = UNKNOWN_MERGE_LOSS;
    return cost->costs && cost->losses;
}

void model_cost_free(struct model_cost *cost)
{
    free(cost->lines);
    free(cost->shapes);
    free(cost->costs);
    free(cost->losses);
    *cost = (struct model_cost){0};
}

static size_t take_value(const struct axis *axis, size_t *index)
{
    const size_t value = axis->values[*index % axis->count];
    *index /= axis->count;
    return value;
}

struct cost_group model_cost_group(const struct model_cost *cost, size_t group)
{
    const struct axis *const axes = cost->plan->axes;
    struct cost_group values = {.batch = take_value(&axes[AXIS_BATCH], &group)};
    values.rank = cost->overrides_rank ? take_value(&axes[AXIS_RANK], &group) : 0;
    values.threads = take_value(&axes[AXIS_THREADS], &group);
    values.dtype = (enum dtype)take_value(&axes[AXIS_DTYPE], &group);
    return values;
}

const char *model_cost_type_name(const struct model_cost *cost, size_t group,
                                 const struct cost_line *line)
{
    return leading_type(cost, line, model_cost_dtype(cost, group, line));
}

size_t model_cost_rank(const struct model_cost *cost, size_t group, const struct cost_line *line)
{
    if (!line->adapted)
        return 0;
    return cost->overrides_rank ? model_cost_group(cost, group).rank : line->adapted->rank;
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
        {line->in, cost->shapes[line->shape].timed_outputs,
         size_max(1, model_cost_rank(cost, group, line)), .adapters = 1, .threads = values.threads,
         .dtype = model_cost_dtype(cost, group, line), .cache = model_cost_cache(cost),
         .seed = plan->seed, .details = plan->details},
        .rules = plan->rules,
        .is_untuned = plan->is_untuned};
    if (provider_has_stored_type(model_cost_leader(cost), line->stands_in_for))
        spec.problem.details.stands_in_for = line->stands_in_for;
    /* A slice could stay in a cache that the whole head would overflow. */
    if (spec.problem.out < line->out)
        spec.problem.cache = CACHE_COLD;
    model_cost_calls(line, values.batch, &spec.problem.batch);
    plan_give_module(plan, module && module->rank == spec.problem.rank ? module : NULL, &spec);
    return spec;
}
