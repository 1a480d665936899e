#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/linear.h"

/* BLAS has no routine for this. In whole chunks, compilers vectorise it. */
static void scale_row(float *restrict y, const float *restrict gains, size_t count)
{
    enum { CHUNK = 16 };
    for (; count >= CHUNK; count -= CHUNK, y += CHUNK, gains += CHUNK)
        for (size_t j = 0; j < CHUNK; j++)
            y[j] *= gains[j];
    for (size_t j = 0; j < count; j++)
        y[j] *= gains[j];
}

static void call_openblas(void *operands, const struct variant *variant)
{
    const struct linear *const linear = operands;
    const struct problem *const problem = linear->setup->problem;
    float *const y = ring_first(&linear->y);
    linear_call_openblas_layer(operands, variant);
    for (size_t row = 0; row < problem->batch; row++)
        scale_row(y + row * problem->out, ring_first(&linear->gains), problem->out);
}

static const struct implementation implementations[] = {
    {"openblas", "three OpenBLAS products, then the gains", .uses = USES_PLAIN_LAYER | USES_GAINS,
     .call = call_openblas},
    IMPLEMENTATION_TUNED(USES_PACKED_LAYER | USES_GAINS, linear_call_fused),
    IMPLEMENTATIONS_BY_ISA(USES_PACKED_LAYER | USES_GAINS, linear_call_fused),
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
    .verify = linear_verify,
    .describe = linear_describe,
};
