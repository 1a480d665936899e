/* What the CPU can do, and what each instruction set of our kernels needs of it. */
#ifndef KERNELS_CPU_H
#define KERNELS_CPU_H

#include <loraprof/kernels.h>

enum cpu_feature {
    CPU_AVX2 = 1 << 0,   /* with FMA */
    CPU_AVX512 = 1 << 1, /* F, DQ, BW and VL */
    CPU_AVX_VNNI = 1 << 2,
    CPU_AVX512_VNNI = 1 << 3,
    CPU_AVX512_BF16 = 1 << 4,
    CPU_NEON = 1 << 5,
    CPU_NEON_DOT = 1 << 6,
    CPU_NEON_I8MM = 1 << 7,
    CPU_AMD = 1 << 8,

    /* What loraprof_settings.integer_dot allows. */
    CPU_INTEGER_DOT = CPU_AVX_VNNI | CPU_AVX512_VNNI | CPU_NEON_DOT | CPU_NEON_I8MM,
};

unsigned cpu_features(void);
unsigned isa_features(enum loraprof_isa isa);

static inline bool features_include(unsigned features, unsigned wanted)
{
    return (features & wanted) == wanted;
}

/* Whether --isa `cap` allows `isa`. */
static inline bool isa_is_within(enum loraprof_isa isa, enum loraprof_isa cap)
{
    return features_include(isa_features(cap), isa_features(isa));
}

#endif
