/* The operands of a linear layer with an adapter, which `forward` and `layer` share. */
#ifndef WORKLOADS_LINEAR_H
#define WORKLOADS_LINEAR_H

#include "workloads/baseline.h"
#include "workloads/packed.h"
#include "workloads/reference.h"
#include "workloads/tuned.h"

/* For an implementation's `uses`. Only what some variant uses is made. */
enum {
    USES_PLAIN_WEIGHTS = 1 << 0,
    USES_PACKED_WEIGHTS = 1 << 1,
    USES_MERGED_WEIGHTS = 1 << 2,
    USES_PLAIN_ADAPTER = 1 << 3,
    USES_PACKED_ADAPTER = 1 << 4,
    USES_LONE_ADAPTER = 1 << 5, /* as cold when run alone as it is when run after W */

    USES_WEIGHTS = USES_PLAIN_WEIGHTS | USES_PACKED_WEIGHTS | USES_MERGED_WEIGHTS,
    USES_ADAPTER = USES_PLAIN_ADAPTER | USES_PACKED_ADAPTER | USES_LONE_ADAPTER,
};

struct linear {
    const struct setup *setup;
    unsigned uses;
    bool adds_to_y; /* the adapter's product is added to y, not to x Wᵀ */

    float *x;
    struct ring y, narrow; /* one copy each */
    struct baseline w, a, b;
    struct packed weights, merged, adapter, lone_adapter;
    struct tuned tuned;
    struct reference bare, adapted;
};

void linear_lay_out(struct linear *linear, const struct setup *setup, struct arena *arena);

/* The hooks of struct workload. */
bool linear_prepare(void *operands, struct error *error);
bool linear_verify(void *operands, const struct variant *variant, double *rel_error,
                   struct error *error);
void linear_describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts);

/* Calls that both workloads list. */
void linear_call_dense(void *operands, const struct variant *variant);
void linear_call_openblas_adapter(void *operands, const struct variant *variant);
void linear_call_tuned_adapter(void *operands, const struct variant *variant);

/* y += s (x Aᵀ) Bᵀ, and y = x Wᵀ, on the next copy of the given weights. */
void linear_add_adapter(struct linear *linear, const struct variant *variant,
                        struct packed *adapter);
void linear_multiply(struct linear *linear, const struct variant *variant, struct packed *weights);

/* The rel_error of what y holds now. */
double linear_error(const struct linear *linear, const struct reference *reference);

#endif
