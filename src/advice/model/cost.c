#include "advice/model/cost.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "workloads/catalog.h"

/* Weights. A head over the first is timed on a slice of the second, as every merge is. */
#define HUGE_HEAD (48 * MIB)
#define SLICE (16 * MIB)
#define MERGE_SLICE (4 * MIB)

const char *const side_names[SIDE_COUNT] = {"openblas", "tuned"};

static void add_adapted_lines(struct model_cost *cost, size_t layer, struct cost_line *rest)
{
    for (size_t i = 0; i < cost->adapter->module_count; i++) {
        const struct adapter_module *const module = &cost->adapter->modules[i];
        if (module->layer != layer || module->per_token <= 0)
            continue;
        cost->lines[cost->line_count++] =
            (struct cost_line){module->module, module->role,      module->in,       module->out,
                               module->count,  module->per_token, .adapted = module};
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
            cost->lines[cost->line_count++] = rest;
    }
    add_adapted_lines(cost, ADAPTER_NO_LAYER, &(struct cost_line){0});
}

static bool stands_for(const struct model_cost *cost, const struct cost_line *first,
                       const struct cost_line *line)
{
    const struct adapter_module *const a = first->adapted, *const b = line->adapted;
    return first->in == line->in && first->out == line->out &&
           (first->role == ROLE_EXPERT) == (line->role == ROLE_EXPERT) &&
           (!b || (a && a->is_dora == b->is_dora && (cost->overrides_rank || a->rank == b->rank)));
}

static size_t slice_of(const struct cost_line *line, size_t weights)
{
    return size_min(line->out, size_round_up(size_divide_up(weights, line->in), 256));
}

static void add_shapes(struct model_cost *cost, bool adapted)
{
    for (struct cost_line *line = cost->lines; line < cost->lines + cost->line_count; line++) {
        if ((line->adapted != NULL) != adapted)
            continue;
        while (line->shape < cost->shape_count &&
               !stands_for(cost, cost->shapes[line->shape].line, line))
            line->shape++;
        const bool is_huge = line->role == ROLE_HEAD && line->in * line->out > HUGE_HEAD;
        if (line->shape == cost->shape_count)
            cost->shapes[cost->shape_count++] =
                (struct cost_shape){line, is_huge ? slice_of(line, SLICE) : line->out};
    }
}

static size_t rank_count(const struct model_cost *cost)
{
    return cost->overrides_rank ? cost->plan->axes[AXIS_RANK].count : 1;
}

static struct shape_cost unmeasured(void)
{
    struct shape_cost shape = {
        .merge_ns = UNKNOWN_ESTIMATE, .pack_ns = NAN, .loss = UNKNOWN_MERGE_LOSS};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        shape.sides[side].base_ns = shape.sides[side].bytes_share = NAN;
        shape.sides[side].adapter.ns = shape.sides[side].paired_ns = UNKNOWN_ESTIMATE;
    }
    return shape;
}

bool model_cost_open(struct model_cost *cost, const struct plan *plan, const struct model *model,
                     const struct adapter *adapter, bool overrides_rank, struct error *error)
{
    *cost = (struct model_cost){plan, model, adapter, .overrides_rank = overrides_rank};
    if (adapter->module_count == 0)
        return FAIL(error, "name a model or an adapter: --model Llama-3.2-1B, or --adapter PATH");
    if (plan->axes[AXIS_CACHE].count > 1)
        return FAIL(error, "a model is measured with one --cache at a time: choose cold or warm");
    const size_t most = model->layer_count + adapter->module_count;
    cost->lines = error_calloc(most * sizeof *cost->lines, error);
    cost->shapes = error_calloc(most * sizeof *cost->shapes, error);
    if (!cost->lines || !cost->shapes)
        return false;
    list_lines(cost);
    add_shapes(cost, true);
    cost->adapted_count = cost->shape_count;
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
    return cost->costs;
}

void model_cost_free(struct model_cost *cost)
{
    free(cost->lines);
    free(cost->shapes);
    free(cost->costs);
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
    struct case_spec spec = {module && module->is_dora ? &dora_workload : &layer_workload,
                             {line->in, cost->shapes[line->shape].timed_out,
                              size_max(1, model_cost_rank(cost, group, line)), .adapters = 1,
                              .threads = values.threads, .dtype = values.dtype,
                              .cache = model_cost_cache(cost), .seed = plan->seed,
                              .details = plan->details},
                             .rules = plan->rules,
                             .is_untuned = plan->is_untuned};
    model_cost_calls(line, values.batch, &spec.problem.batch);
    if (module && module->rank == spec.problem.rank)
        problem_take_module(&spec.problem, module);
    return spec;
}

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
    static const char *const merging[] = {"tuned", "merge", NULL}, *const bare[] = {"dense", "base",
                                                                                    NULL};
    static const char *const adapted[] = {
        "openblas", "tuned", "separate", "dense", "base", "openblas-adapter", "adapter", NULL};
    const struct model_cost *const cost = context;
    const struct task task = task_at(cost, index);
    const struct cost_line *const line = cost->shapes[task.shape].line;
    const char *const *names = line->adapted ? adapted : bare;
    *spec = model_cost_case(cost, task.group, line);
    if (task.is_merge) {
        names = merging;
        spec->problem.out = slice_of(line, MERGE_SLICE);
        spec->problem.batch = 1;
    }
    /* An overhead is small beside the noise, so its case takes all the time that it may. */
    if (names == adapted)
        spec->rules.min_ns = spec->rules.max_ns;
    else
        spec->rules.max_ns /= 8;
    spec->rules.skips_roofline = names != adapted;
    for (; *names; names++)
        lineup_add(spec, *names, cost->plan->lineup.isa);
}

static void take_merge(struct model_cost *cost, struct task task, const struct case_result *result)
{
    const struct variant_result *const merge = result_find(result, "merge");
    const double whole = (double)cost->shapes[task.shape].line->out / (double)result->problem.out;
    for (size_t i = 0; merge && i < cost->plan->axes[AXIS_BATCH].count; i++) {
        struct shape_cost *const shape =
            &cost->costs[(task.group + i) * cost->shape_count + task.shape];
        shape->merge_ns = estimate_times(merge->ns.round, whole);
        shape->loss = merge->facts.loss;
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
    static const char *const bare_names[] = {"dense", "base"}, *const alone_names[] = {
                                                                   "openblas-adapter", "adapter"};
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

struct agenda model_cost_agenda(struct model_cost *cost)
{
    return (struct agenda){cost, count_cases, give_case, take_result};
}
