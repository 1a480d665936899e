#include "workloads/ops/linear_probes.h"

void linear_call_lone_adapter(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    linear_add_adapter(linear, variant, &linear->lone_adapter);
}

void linear_call_lone_openblas(void *operands, const struct variant *variant)
{
    (void)variant;
    struct linear *const linear = operands;
    linear_add_plain_adapter(linear, &linear->lone_a, &linear->lone_b);
}

/* Merging once more is the same work as merging, and spares another copy of W. */
void linear_call_merge(void *operands, const struct variant *variant)
{
    linear_merge(operands, &variant->settings);
}

/* Checking a merge spoils the merged weights until the next draw, but probes are verified last. */
bool linear_verify_with_probes(void *operands, const struct variant *variant,
                               struct mismatch *mismatch, struct error *error)
{
    const struct implementation *const implementation = variant->implementation;
    if (implementation->call == linear_call_merge) {
        *mismatch = linear_check_merge(operands, &variant->settings);
    } else if (implementation->uses & (USES_LONE_ADAPTER | USES_LONE_PLAIN_ADAPTER)) {
        linear_call_base(operands, variant);
        implementation->call(operands, variant);
        linear_apply_gains(operands);
        *mismatch = linear_compare(operands, USES_PACKED_LAYER);
    } else {
        return linear_verify(operands, variant, mismatch, error);
    }
    return true;
}
