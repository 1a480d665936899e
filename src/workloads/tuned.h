/* What every workload needs to run our own kernels. */
#ifndef WORKLOADS_TUNED_H
#define WORKLOADS_TUNED_H

#include "workloads/workload.h"

/* The rows of an implementation table that run one instruction set each. */
#define IMPLEMENTATIONS_BY_ISA(operands_used, function)                                            \
    IMPLEMENTATION_ON("scalar", "portable C", LORAPROF_ISA_SCALAR, operands_used, function),       \
        IMPLEMENTATION_ON("avx2", "AVX2", LORAPROF_ISA_AVX2, operands_used, function),             \
        IMPLEMENTATION_ON("avx512", "AVX-512", LORAPROF_ISA_AVX512, operands_used, function)
#define IMPLEMENTATION_ON(row_name, label, row_isa, operands_used, function)                       \
    {                                                                                              \
        .name = (row_name), .summary = "our kernel in " label, .kind = IMPL_ONE_ISA,               \
        .isa = (row_isa), .uses = (operands_used), .call = (function)                              \
    }

struct tuned {
    float *scratch;
};

/* The union of the variants' `uses`. */
unsigned setup_uses(const struct setup *setup);

void tuned_lay_out(struct tuned *tuned, const struct setup *setup, struct arena *arena);

static inline struct loraprof_context tuned_context(const struct tuned *tuned,
                                                    const struct variant *variant)
{
    return (struct loraprof_context){variant->settings, .thread_count = 1,
                                     .scratch = tuned->scratch};
}

/* Names the instruction set, and the register tile that it uses for this many rows. */
void tuned_describe(const struct variant *variant, size_t rows, struct variant_facts *facts);

#endif
