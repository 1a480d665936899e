#include "report/axes.h"

#include <inttypes.h>

#include "report/wording.h"
#include "workloads/catalog.h"

static const struct {
    const char *word, *option;
    const char *const *names;
} axes[AXIS_COUNT] = {
    [AXIS_WORKLOAD] = {"workload", "--workload", NULL},
    [AXIS_DTYPE] = {"type", "--dtype", dtype_names},
    [AXIS_ADAPTER_DTYPE] = {"adapter type", "--adapter-dtype", adapter_dtype_names},
    [AXIS_CACHE] = {"cache", "--cache", cache_mode_names},
    [AXIS_LAUNCH] = {"launch", "--launch", launch_names},
    [AXIS_THREADS] = {"threads", "--threads", NULL},
    [AXIS_DIM] = {"dim", "--dim", NULL},
    [AXIS_ADAPTERS] = {"adapters", "--adapters", NULL},
    [AXIS_RANK] = {"rank", "--rank", NULL},
    [AXIS_BATCH] = {"batch", "--batch", NULL},
};

const char *axis_word(enum axis_name axis)
{
    return axes[axis].word;
}

const char *axis_option(enum axis_name axis)
{
    return axes[axis].option;
}

bool axis_has_names(enum axis_name axis)
{
    return axis == AXIS_WORKLOAD || axes[axis].names;
}

bool axis_affects_plan(enum axis_name axis, const struct plan *plan)
{
    for (size_t i = 0; i < plan->axes[AXIS_WORKLOAD].count; i++)
        if (axis_bears_on(axis, axis_workload(plan, i)))
            return true;
    return false;
}

struct quantity axis_text(enum axis_name axis, enum device device, uint64_t value)
{
    const uint64_t in = value >> 32, out = value & UINT32_MAX;
    if (axis_has_names(axis))
        return quantity_format("%s", axes[axis].names ? axes[axis].names[value]
                                                      : catalog_at(device, value)->name);
    if (axis == AXIS_DIM && in != out)
        return quantity_format("%" PRIu64 "x%" PRIu64, in, out);
    return quantity_format("%" PRIu64, out);
}

struct quantity axis_phrase(enum axis_name axis, enum device device, uint64_t value)
{
    const struct quantity text = axis_text(axis, device, value);
    if (axis == AXIS_ADAPTER_DTYPE)
        return quantity_format("%s adapter", text.text);
    return axis_has_names(axis) ? text : quantity_format("%s %s", axes[axis].word, text.text);
}

static size_t index_in_catalog(const struct workload *workload)
{
    for (size_t i = 0; catalog_at(workload->device, i); i++)
        if (catalog_at(workload->device, i) == workload)
            return i;
    return 0;
}

uint64_t axis_value_in(enum axis_name axis, const struct workload *workload,
                       const struct problem *problem)
{
    const uint64_t values[AXIS_COUNT] = {
        [AXIS_DTYPE] = problem->dtype,       [AXIS_ADAPTER_DTYPE] = problem->adapter_dtype,
        [AXIS_CACHE] = problem->cache,       [AXIS_LAUNCH] = problem->launch,
        [AXIS_THREADS] = problem->threads,   [AXIS_DIM] = plan_dim(problem->in, problem->out),
        [AXIS_ADAPTERS] = problem->adapters, [AXIS_RANK] = problem->rank,
        [AXIS_BATCH] = problem->batch,
    };
    return axis == AXIS_WORKLOAD ? index_in_catalog(workload) : values[axis];
}

const struct workload *axis_workload(const struct plan *plan, size_t position)
{
    return catalog_at(plan->device, plan->axes[AXIS_WORKLOAD].values[position]);
}

unsigned axes_differing(const struct workload *workload, const struct problem *problem,
                        const struct workload *other_workload, const struct problem *other_problem)
{
    unsigned bits = 0;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (axis_bears_on(axis, workload) && axis_value_in(axis, workload, problem) !=
                                                 axis_value_in(axis, other_workload, other_problem))
            bits |= 1U << axis;
    return bits;
}

struct case_title axes_describe(unsigned axis_bits, const struct workload *workload,
                                const struct problem *problem)
{
    struct case_title title = {""};
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (axis_bits & 1U << axis)
            SAY(&title, "%s%s", *title.text ? ", " : "",
                axis_phrase(axis, workload->device, axis_value_in(axis, workload, problem)).text);
    return title;
}
