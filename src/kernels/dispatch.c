#include "kernels/family.h"

const char *loraprof_isa_name(enum loraprof_isa isa)
{
    static const char *const names[LORAPROF_ISA_COUNT] = {"scalar", "avx2", "avx512", "neon"};
    return names[isa];
}

bool loraprof_isa_supported(enum loraprof_isa isa)
{
#ifdef __x86_64__
    if (isa == LORAPROF_ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == LORAPROF_ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#endif
    return isa == LORAPROF_ISA_SCALAR;
}

enum loraprof_isa loraprof_isa_best(void)
{
    enum loraprof_isa isa = LORAPROF_ISA_COUNT - 1;
    while (!loraprof_isa_supported(isa))
        isa--;
    return isa;
}

const struct family *family_of(enum loraprof_isa isa)
{
    static const struct family *const families[LORAPROF_ISA_COUNT] = {
        [LORAPROF_ISA_SCALAR] = &portable_family,
#ifdef __x86_64__
        [LORAPROF_ISA_AVX2] = &avx2_family,
        [LORAPROF_ISA_AVX512] = &avx512_family,
#endif
    };
    return families[isa];
}

struct loraprof_settings loraprof_default_settings(enum loraprof_isa isa)
{
    return (struct loraprof_settings){
        .isa = isa, .row_block = 96, .depth_block = 768, .prefetch = true};
}
