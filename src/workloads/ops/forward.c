/* Repeated calls pile up in y until each sum is lost in rounding, far below overflow. */
#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/ops/linear.h"

static void lay_out(void *operands, const struct setup *setup, struct arena *arena)
{
    struct linear *const linear = operands;
    linear->adds_to_y = true;
    linear_lay_out(linear, setup, arena);
}

static const struct implementation implementations[] = {
    {"openblas", "two OpenBLAS products", .uses = USES_PLAIN_ADAPTER,
     .call = linear_call_openblas_adapter},
    IMPLEMENTATION_TUNED(USES_PACKED_ADAPTER, linear_call_tuned_adapter),
    {"dense", "x W^T on OpenBLAS, for scale", .uses = USES_PLAIN_WEIGHTS,
     .call = linear_call_dense},
    IMPLEMENTATIONS_BY_ISA(USES_PACKED_ADAPTER, linear_call_tuned_adapter),
};

static const struct implementation plugin = {"plugin", "a kernel of the user's", IMPL_PLUGIN,
                                             .uses = USES_PLUGIN_ADAPTER,
                                             .time_checked = linear_time_plugin};

const struct workload forward_workload = {
    .name = "forward",
    .summary = "the adapter alone: y += s (x A^T) B^T",
    .varies = VARIES_LAYER,
    .dtypes = 1 << DTYPE_F32,
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .plugin = &plugin,
    .operands_bytes = sizeof(struct linear),
    .lay_out = lay_out,
    .prepare = linear_prepare,
    .draw_inputs = linear_draw_inputs,
    .verify = linear_verify,
    .describe = linear_describe,
    .release = linear_release,
};
