/* The lists that the user gave, and the cases that they cross into. */
#ifndef ENGINE_PLAN_H
#define ENGINE_PLAN_H

#include "engine/case_source.h"
#include "engine/variant_selection.h"
#include "model/layer_types.h"

enum { MAX_PLAN_CASES = 100000 };

/* In the order of nesting: the last one varies fastest. */
enum axis_name {
    AXIS_WORKLOAD, /* indices into the device's catalog */
    AXIS_DTYPE,    /* an enum dtype, or a mix */
    AXIS_ADAPTER_DTYPE,
    AXIS_CACHE,
    AXIS_LAUNCH,
    AXIS_THREADS,
    AXIS_DIM, /* see plan_dim() */
    AXIS_ADAPTERS,
    AXIS_RANK,
    AXIS_BATCH,
    AXIS_COUNT
};

/* The values are on the heap, and never repeat. */
struct axis {
    uint64_t *values;
    size_t count;
};

/*
 * The value that a combination's index has on this axis. What is left is its index on the others.
 */
static inline uint64_t axis_take_value(const struct axis *axis, size_t *index)
{
    const uint64_t value = axis->values[*index % axis->count];
    *index /= axis->count;
    return value;
}

/* Every combination of the axes' values, less those that a workload cannot tell apart. */
struct plan {
    enum device device;
    struct axis axes[AXIS_COUNT];
    struct variant_selection selection;
    struct sampling_rules rules;
    bool is_untuned;
    uint64_t seed;
    struct problem_details details;
    const char *ggml;              /* the folder of --ggml, or NULL */
    const char *python;            /* the program of --python, or NULL */
    const struct adapter *adapter; /* the user's, or NULL */

    /* On the heap: the model, if its weights or a mix give each shape its type; or NULL. */
    struct model *model;
    bool has_stored_types; /* AXIS_DTYPE then holds the commonest */
};

/* For model/layer_types.h, from a value on AXIS_DTYPE. */
static inline size_t plan_type_choice(const struct plan *plan, uint64_t value)
{
    return plan->has_stored_types ? TYPES_AS_STORED : (size_t)value;
}

static inline uint64_t plan_dim(uint64_t in, uint64_t out)
{
    return in << 32 | out;
}

/* False where the workload cannot tell the axis's values apart. */
bool axis_bears_on(enum axis_name axis, const struct workload *workload);

/* Fails on too many cases, or on a selection, number type or threads that the workloads lack. */
bool plan_check(const struct plan *plan, struct error *error);
size_t plan_count(const struct plan *plan);
void plan_case(const struct plan *plan, size_t index, struct case_spec *spec);

/*
 * Tells a case of the plan's adapter, if any. It gets the scale and tensors of `module`, which has
 * its inputs and rank, or is NULL.
 */
void plan_give_module(const struct plan *plan, const struct adapter_module *module,
                      struct case_spec *spec);

/* Its cases, in order. The case source borrows the plan, and does not change it. */
struct case_source plan_cases(struct plan *plan);
void plan_free(struct plan *plan);

#endif
