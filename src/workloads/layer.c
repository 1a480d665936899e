#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/linear.h"

static void lay_out(void *operands, const struct setup *setup, struct arena *arena)
{
    linear_lay_out(operands, setup, arena);
}

static void call_openblas(void *operands, const struct variant *variant)
{
    linear_call_dense(operands, variant);
    linear_call_openblas_adapter(operands, variant);
}

static void call_base(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    linear_multiply(linear, variant, &linear->weights);
}

static void call_separate(void *operands, const struct variant *variant)
{
    call_base(operands, variant);
    linear_call_tuned_adapter(operands, variant);
}

static void call_fused(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    const struct problem *const problem = linear->setup->problem;
    const struct loraprof_context context = tuned_context(&linear->tuned, variant);
    const struct loraprof_weights weights = weights_at(problem, ring_next(&linear->weights.ring));
    const struct loraprof_adapter adapter = adapter_at(problem, ring_next(&linear->adapter.ring));
    loraprof_layer(&context, &weights, &adapter, problem->batch, linear->x, ring_first(&linear->y));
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

/* Taking the adapter out is the same work as merging it, and spares another copy of W. */
static void call_unmerge(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    const struct problem *const problem = linear->setup->problem;
    const struct loraprof_context context = tuned_context(&linear->tuned, variant);
    const struct loraprof_weights weights = weights_at(problem, ring_next(&linear->merged.ring));
    struct loraprof_adapter adapter = adapter_at(problem, ring_next(&linear->adapter.ring));
    adapter.scale = -adapter.scale;
    loraprof_merge(&context, &weights, &adapter);
}

/* A probe does part of a layer, so the rest is done around it. Probes are verified last. */
static bool verify(void *operands, const struct variant *variant, double *rel_error,
                   struct error *error)
{
    struct linear *const linear = operands;
    if (variant->implementation->call == call_lone_adapter) {
        call_base(linear, variant);
        call_lone_adapter(linear, variant);
        *rel_error = linear_error(linear, &linear->adapted);
    } else if (variant->implementation->call == call_unmerge) {
        const size_t turn = linear->merged.ring.turn;
        call_unmerge(linear, variant);
        linear->merged.ring.turn = turn;
        call_merged(linear, variant);
        *rel_error = linear_error(linear, &linear->bare);
    } else {
        return linear_verify(linear, variant, rel_error, error);
    }
    return true;
}

enum { USES_PACKED = USES_PACKED_WEIGHTS | USES_PACKED_ADAPTER };

static const struct implementation implementations[] = {
    {"openblas", "three OpenBLAS products", .bare = "dense",
     .uses = USES_PLAIN_WEIGHTS | USES_PLAIN_ADAPTER, .call = call_openblas},
    {"dense", "OpenBLAS without the adapter", .uses = USES_PLAIN_WEIGHTS,
     .call = linear_call_dense},
    {"base", "our kernel without the adapter", .uses = USES_PACKED_WEIGHTS, .call = call_base},
    {"separate", "base, then the adapter in a second pass over y", .bare = "base",
     .uses = USES_PACKED, .call = call_separate},
    {"fused", "each tile of y takes both products in registers", .alias = "tuned", .bare = "base",
     .unfused = "separate", .uses = USES_PACKED, .call = call_fused},
    {"merged", "base on W + s B A", .bare = "base", .uses = USES_MERGED_WEIGHTS,
     .call = call_merged},
    IMPLEMENTATIONS_BY_ISA(USES_PACKED, call_fused),
    {"adapter", "the adapter alone", IMPL_PROBE, .uses = USES_LONE_ADAPTER,
     .call = call_lone_adapter},
    {"merge", "one merge", IMPL_PROBE, .uses = USES_MERGED_WEIGHTS | USES_PACKED_ADAPTER,
     .call = call_unmerge},
};

const struct workload layer_workload = {
    .name = "layer",
    .summary = "a linear layer with its adapter: y = x W^T + s (x A^T) B^T",
    .varies = VARIES_SHAPE | VARIES_BATCH,
    .dtypes = 1 << DTYPE_F32,
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .operands_bytes = sizeof(struct linear),
    .lay_out = lay_out,
    .prepare = linear_prepare,
    .verify = verify,
    .describe = linear_describe,
};
