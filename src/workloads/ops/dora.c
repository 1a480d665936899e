#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/ops/linear_probes.h"

static void call_openblas(void *operands, const struct variant *variant)
{
    linear_call_openblas_layer(operands, variant);
    linear_apply_gains(operands);
}

static const struct implementation implementations[] = {
    {"openblas", "three OpenBLAS products, then the gains", .bare = "dense",
     .uses = USES_PLAIN_LAYER | USES_GAINS, .call = call_openblas},
    {"tuned", "our kernel on the best instruction set", .bare = "base",
     .uses = USES_PACKED_LAYER | USES_GAINS, .call = linear_call_fused},
    IMPLEMENTATIONS_BY_ISA(USES_PACKED_LAYER | USES_GAINS, linear_call_fused),
    {"dense", "OpenBLAS without the adapter", IMPL_PROBE, .is_on_request = true,
     .uses = USES_PLAIN_WEIGHTS, .call = linear_call_dense},
    {"base", "our kernel without the adapter", IMPL_PROBE, .is_on_request = true,
     .uses = USES_PACKED_WEIGHTS, .call = linear_call_base},
    LINEAR_PROBES(true),
};

const struct workload dora_workload = {
    .name = "dora",
    .summary = "a layer times magnitude / norm, with the norms cached",
    .varies = VARIES_LAYER,
    .dtypes = ALL_DTYPES,
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .operands_bytes = sizeof(struct linear),
    .lay_out = linear_lay_out,
    .prepare = linear_prepare,
    .draw_inputs = linear_draw_inputs,
    .verify = linear_verify_with_probes,
    .describe = linear_describe,
};
