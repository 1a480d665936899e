#include "engine/plan.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/adapter.h"
#include "workloads/catalog.h"

static const struct workload *workload_at(const struct plan *plan, size_t index)
{
    return catalog_at(plan->device, plan->axes[AXIS_WORKLOAD].values[index]);
}

bool axis_bears_on(enum axis_name axis, const struct workload *workload)
{
    switch (axis) {
    case AXIS_WORKLOAD:
        return true;
    case AXIS_DTYPE:
        return workload_has_dtypes(workload);
    case AXIS_ADAPTER_DTYPE:
        return workload->varies & VARIES_ADAPTER_DTYPE;
    case AXIS_LAUNCH:
        return workload->device != DEVICE_CPU;
    case AXIS_THREADS:
        return workload->varies & VARIES_THREADS;
    case AXIS_ADAPTERS:
        return workload->varies & VARIES_ADAPTERS;
    case AXIS_RANK:
        return workload_has_rank(workload);
    case AXIS_BATCH:
        return workload->varies & VARIES_BATCH;
    default:
        return workload->varies & VARIES_SHAPE;
    }
}

static size_t extent(const struct plan *plan, const struct workload *workload, enum axis_name axis)
{
    return axis_bears_on(axis, workload) ? plan->axes[axis].count : 1;
}

static size_t cases_of(const struct plan *plan, const struct workload *workload)
{
    size_t count = 1;
    for (enum axis_name axis = AXIS_WORKLOAD + 1; axis < AXIS_COUNT; axis++)
        count = size_multiply(count, extent(plan, workload, axis));
    return count;
}

size_t plan_count(const struct plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->axes[AXIS_WORKLOAD].count; i++)
        count = size_add(count, cases_of(plan, workload_at(plan, i)));
    return count;
}

static bool check_dtypes(const struct plan *plan, const struct workload *workload,
                         struct error *error)
{
    char names[128] = "";
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (workload->dtypes & 1u << dtype)
            text_append(names, sizeof names, "%s%s", *names ? ", " : "", dtype_name(dtype));
    const struct axis *const dtypes = &plan->axes[AXIS_DTYPE];
    for (size_t i = 0; i < dtypes->count; i++)
        if (!(workload->dtypes & 1u << dtype_of_choice(dtypes->values[i])))
            return FAIL(error, "%s on %s has no %s kernel: choose --dtype from %s", workload->name,
                        device_names[plan->device], dtype_names[dtypes->values[i]], names);
    return true;
}

/* An option that would change nothing is a mistake. */
static bool check_options_apply(const struct plan *plan, const struct workload *const *workloads,
                                size_t count, struct error *error)
{
    const struct axis *const threads = &plan->axes[AXIS_THREADS];
    unsigned varies = 0;
    bool has_dtypes = false;
    for (size_t i = 0; i < count; i++) {
        varies |= workloads[i]->varies;
        has_dtypes |= workload_has_dtypes(workloads[i]);
    }
    if (!(varies & VARIES_THREADS) && (threads->count > 1 || threads->values[0] > 1))
        return FAIL(error, "%s on %s runs on one thread: drop --threads", workloads[0]->name,
                    device_names[plan->device]);
    if (!(varies & VARIES_ADAPTERS) && plan->details.skewed)
        return FAIL(error, "--skewed is for the mixed workload: drop it, or add --workload mixed");
    if (!(varies & VARIES_DX) && plan->details.with_dx)
        return FAIL(error, "--dx is for a backward pass: drop it, or add --workload backward");
    return has_dtypes || check_dtypes(plan, workloads[0], error);
}

bool plan_check(const struct plan *plan, struct error *error)
{
    const struct workload *workloads[MAX_WORKLOADS] = {workload_at(plan, 0)};
    const size_t count = plan->axes[AXIS_WORKLOAD].count;
    for (size_t i = 0; i < count; i++) {
        workloads[i] = workload_at(plan, i);
        if (workload_has_dtypes(workloads[i]) && !check_dtypes(plan, workloads[i], error))
            return false;
    }
    if (plan_count(plan) > MAX_PLAN_CASES)
        return FAIL(error, "these lists cross into more than %d cases: shorten one of them",
                    MAX_PLAN_CASES);
    return check_options_apply(plan, workloads, count, error) &&
           selection_check(&plan->selection, workloads, count, error);
}

void plan_give_module(const struct plan *plan, const struct adapter_module *module,
                      struct case_spec *spec)
{
    text_copy(spec->ggml.text, sizeof spec->ggml.text, plan->ggml ? plan->ggml : "");
    text_copy(spec->python.text, sizeof spec->python.text, plan->python ? plan->python : "");
    if (plan->adapter)
        spec->real = (struct real_module){!plan->adapter->is_untrained, plan->adapter->cannot_merge,
                                          plan->details.alpha, .rslora = plan->details.rslora};
    if (!module)
        return;
    spec->real.module = *module;
    if (plan->adapter && plan->adapter->has_tensors) {
        spec->real.has_tensors = true;
        spec->real.base = plan->adapter->base_weights;
        spec->real.file = plan->adapter->file;
    }
    if (module->scale > 0) {
        spec->problem.details.alpha = module->scale * (double)module->rank;
        spec->problem.details.rslora = false;
    }
}

static const struct adapter_module *find_module(const struct adapter *adapter,
                                                const struct problem *problem)
{
    for (size_t i = 0; adapter && i < adapter->module_count; i++) {
        const struct adapter_module *const module = &adapter->modules[i];
        if (module->in == problem->in && module->out == problem->out &&
            module->rank == problem->rank)
            return module;
    }
    return NULL;
}

static bool has_shape(const struct model_layer *layer, const void *context)
{
    const struct problem *const problem = context;
    return layer->in == problem->in && layer->out == problem->out;
}

/* Where a model's layers differ in type, a case has the commonest among those of its shape. */
static void give_dtype(const struct plan *plan, uint64_t value, struct problem *problem)
{
    struct layer_type type = {dtype_of_choice(value), NULL};
    if (plan->model && (plan->has_stored_types || dtype_choice_is_mix(value)))
        layer_types_commonest(plan_type_choice(plan, value), plan->model, has_shape, problem,
                              &type);
    problem->dtype = type.dtype;
    problem->details.foreign_type = type.foreign;
}

/*
 * An overhead is measured against the same provider's row without the adapter. A runtime, such as
 * ggml, always gets that row.
 */
static void add_base_rows(enum loraprof_isa isa, bool are_all_wanted, struct case_spec *spec)
{
    for (size_t i = 0; i < spec->variant_count; i++) {
        const struct implementation *const base = spec->variants[i].base;
        bool is_wanted =
            base && spec->variants[i].is_subject && (are_all_wanted || base->provider->is_runtime);
        for (size_t j = 0; is_wanted && j < spec->variant_count; j++)
            is_wanted = spec->variants[j].implementation != base;
        if (is_wanted)
            case_add_implementation(spec, base, isa);
    }
}

void plan_case(const struct plan *plan, size_t index, struct case_spec *spec)
{
    const struct workload *workload = workload_at(plan, 0);
    for (size_t i = 1; index >= cases_of(plan, workload); i++) {
        index -= cases_of(plan, workload);
        workload = workload_at(plan, i);
    }
    uint64_t values[AXIS_COUNT];
    for (enum axis_name axis = AXIS_COUNT - 1; axis > AXIS_WORKLOAD; axis--) {
        values[axis] = plan->axes[axis].values[index % extent(plan, workload, axis)];
        index /= extent(plan, workload, axis);
    }
    *spec = (struct case_spec){
        .workload = workload,
        .problem = {.in = values[AXIS_DIM] >> 32,
                    .out = values[AXIS_DIM] & UINT32_MAX,
                    .rank = workload->is_pointwise ? 0 : values[AXIS_RANK],
                    .batch = axis_bears_on(AXIS_BATCH, workload) ? values[AXIS_BATCH] : 1,
                    .adapters = values[AXIS_ADAPTERS],
                    .threads = axis_bears_on(AXIS_THREADS, workload) ? values[AXIS_THREADS] : 1,
                    .cache = (enum cache_mode)values[AXIS_CACHE],
                    .launch = (enum launch)values[AXIS_LAUNCH],
                    .seed = plan->seed,
                    .details = plan->details},
        .rules = plan->rules,
        .is_untuned = plan->is_untuned,
    };
    spec->problem.details.skewed &= axis_bears_on(AXIS_ADAPTERS, workload);
    spec->problem.details.with_dx &= (workload->varies & VARIES_DX) != 0;
    if (workload_has_dtypes(workload))
        give_dtype(plan, values[AXIS_DTYPE], &spec->problem);
    if (axis_bears_on(AXIS_ADAPTER_DTYPE, workload))
        spec->problem.adapter_dtype = (enum adapter_dtype)values[AXIS_ADAPTER_DTYPE];
    plan_give_module(plan, find_module(plan->adapter, &spec->problem), spec);
    selection_apply(&plan->selection, spec);
    add_base_rows(plan->selection.isa,
                  spec->rules.limits.overhead > 0 || spec->rules.stop == STOP_RULE_OVERHEAD, spec);
}

static size_t count_cases(const void *plan)
{
    return plan_count(plan);
}

static void give_case(void *plan, size_t index, struct case_spec *spec)
{
    plan_case(plan, index, spec);
}

struct case_source plan_cases(struct plan *plan)
{
    return (struct case_source){plan, count_cases, give_case, NULL};
}

void plan_free(struct plan *plan)
{
    free(plan->model);
    plan->model = NULL;
    while (plan->selection.plugin_count > 0)
        free(plan->selection.plugins[--plan->selection.plugin_count]);
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++) {
        free(plan->axes[axis].values);
        plan->axes[axis] = (struct axis){0};
    }
}
