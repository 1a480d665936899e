#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/linear.h"

static void call_separate(void *operands, const struct variant *variant)
{
    linear_call_base(operands, variant);
    linear_call_tuned_adapter(operands, variant);
}

static void call_merged(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    linear_multiply(linear, variant, &linear->merged);
}

static void call_lone_adapter(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    linear_add_adapter(linear, variant, &linear->lone_adapter);
}

/* Merging once more is the same work as merging, and spares another copy of W. */
static void call_merge(void *operands, const struct variant *variant)
{
    linear_merge(operands, &variant->settings);
}

/* Checking a merge spoils the merged weights, but probes are verified last. */
static bool verify(void *operands, const struct variant *variant, double *rel_error,
                   struct error *error)
{
    if (variant->implementation->call == call_merge) {
        *rel_error = linear_check_merge(operands, &variant->settings);
    } else if (variant->implementation->call == call_lone_adapter) {
        linear_call_base(operands, variant);
        call_lone_adapter(operands, variant);
        *rel_error = linear_error(operands, USES_PACKED_LAYER);
    } else {
        return linear_verify(operands, variant, rel_error, error);
    }
    return true;
}

static const struct implementation implementations[] = {
    {"openblas", "three OpenBLAS products", .bare = "dense", .uses = USES_PLAIN_LAYER,
     .call = linear_call_openblas_layer},
    {"dense", "OpenBLAS without the adapter", .uses = USES_PLAIN_WEIGHTS,
     .call = linear_call_dense},
    {"base", "our kernel without the adapter", .uses = USES_PACKED_WEIGHTS,
     .call = linear_call_base},
    {"separate", "base, then the adapter in a second pass over y", .bare = "base",
     .uses = USES_PACKED_LAYER, .call = call_separate},
    {"fused", "each tile of y takes both products in registers", .alias = "tuned", .bare = "base",
     .unfused = "separate", .uses = USES_PACKED_LAYER, .call = linear_call_fused},
    {"merged", "base on W + s B A", .bare = "base", .uses = USES_MERGED_WEIGHTS,
     .call = call_merged},
    IMPLEMENTATIONS_BY_ISA(USES_PACKED_LAYER, linear_call_fused),
    {"adapter", "the adapter alone", IMPL_PROBE, .uses = USES_LONE_ADAPTER,
     .call = call_lone_adapter},
    {"merge", "one merge", IMPL_PROBE, .uses = USES_MERGED_WEIGHTS | USES_PACKED_ADAPTER,
     .call = call_merge},
};

const struct workload layer_workload = {
    .name = "layer",
    .summary = "a linear layer with its adapter: y = x W^T + s (x A^T) B^T",
    .varies = VARIES_LAYER,
    .dtypes = ALL_DTYPES,
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .operands_bytes = sizeof(struct linear),
    .lay_out = linear_lay_out,
    .prepare = linear_prepare,
    .verify = verify,
    .describe = linear_describe,
};
