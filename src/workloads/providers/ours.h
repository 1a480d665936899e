/* What every workload needs to run our own kernels. */
#ifndef WORKLOADS_PROVIDERS_OURS_H
#define WORKLOADS_PROVIDERS_OURS_H

#include "workloads/workload.h"

/* The rows of an implementation table that run one instruction set each. */
#define IMPLEMENTATIONS_BY_ISA(operands_used, function)                                            \
    IMPLEMENTATION_ON("scalar", "portable C", LORAPROF_ISA_SCALAR, operands_used, function),       \
        IMPLEMENTATION_ON("avx2", "AVX2", LORAPROF_ISA_AVX2, operands_used, function),             \
        IMPLEMENTATION_ON("avx512", "AVX-512", LORAPROF_ISA_AVX512, operands_used, function),      \
        IMPLEMENTATION_ON("neon", "NEON", LORAPROF_ISA_NEON, operands_used, function)
#define IMPLEMENTATION_ON(row_name, label, row_isa, operands_used, function)                       \
    {                                                                                              \
        .name = (row_name), .summary = "our kernel in " label, .kind = IMPL_ONE_ISA,               \
        .isa = (row_isa), .uses = (operands_used), .call = (function)                              \
    }
#define IMPLEMENTATION_TUNED(operands_used, function)                                              \
    {                                                                                              \
        "tuned", "our kernel on the best instruction set", .uses = (operands_used),                \
                                                           .call = (function)                      \
    }

/* `uses`, for a workload whose operands are either OpenBLAS's or ours. */
enum { USES_PLAIN = 1 << 0, USES_PACKED = 1 << 1 };

struct tuned {
    const struct setup *setup;
    char *scratch;
    size_t scratch_bytes; /* of each thread */
};

/* One thread's part of a call. */
typedef void tuned_job(const void *arguments, const struct loraprof_context *context);

/* The union of the variants' `uses`. */
unsigned setup_uses(const struct setup *setup);

/* With scratch for products of this rank, and if asked, for merging. */
void tuned_lay_out(struct tuned *tuned, const struct setup *setup, struct arena *arena, size_t rank,
                   bool merges);

void tuned_run_on_team(const struct tuned *tuned, const struct loraprof_settings *settings,
                       tuned_job *job, const void *arguments);

static inline void tuned_run(const struct tuned *tuned, const struct loraprof_settings *settings,
                             tuned_job *job, const void *arguments)
{
    if (tuned->setup->team)
        tuned_run_on_team(tuned, settings, job, arguments);
    else
        job(arguments, &(struct loraprof_context){*settings, 0, 1, tuned->scratch});
}

/* Names the instruction set, and unless `rows` is 0, the register tile for that many. */
void tuned_describe(const struct variant *variant, enum dtype dtype, size_t rows,
                    struct variant_facts *facts);

#endif
