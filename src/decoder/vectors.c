#include "decoder/vectors.h"

const struct vectors *vectors_of(enum loraprof_isa isa)
{
    static const struct vectors *const tables[LORAPROF_ISA_COUNT] = {
        [LORAPROF_ISA_SCALAR] = &portable_vectors,
#if defined(__x86_64__)
        [LORAPROF_ISA_AVX2] = &avx2_vectors,
        [LORAPROF_ISA_AVX512] = &avx512_vectors,
#elif defined(__aarch64__)
        [LORAPROF_ISA_NEON] = &neon_vectors,
#endif
    };
    return tables[isa];
}
