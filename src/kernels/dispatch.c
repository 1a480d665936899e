#include "kernels/family.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <stdatomic.h>

/* Not every compiler's cpu_supports knows it. In a virtual machine CPUID takes microseconds. */
static bool has_avx_vnni(void)
{
    static atomic_int answer = -1;
    int known = atomic_load_explicit(&answer, memory_order_relaxed);
    if (known < 0) {
        unsigned eax, ebx, ecx, edx;
        known = __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & bit_AVXVNNI);
        atomic_store_explicit(&answer, known, memory_order_relaxed);
    }
    return known;
}
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

const char *loraprof_isa_name(enum loraprof_isa isa)
{
    static const char *const names[LORAPROF_ISA_COUNT] = {"scalar", "avx2", "avx512", "neon"};
    return names[isa];
}

bool loraprof_isa_supported(enum loraprof_isa isa)
{
#if defined(__x86_64__)
    if (isa == LORAPROF_ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == LORAPROF_ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    if (isa == LORAPROF_ISA_NEON)
        return true;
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
#if defined(__x86_64__)
        [LORAPROF_ISA_AVX2] = &avx2_family,
        [LORAPROF_ISA_AVX512] = &avx512_family,
#elif defined(__aarch64__)
        [LORAPROF_ISA_NEON] = &neon_family,
#endif
    };
    return families[isa];
}

static const struct block_family *blocks_for(const struct loraprof_settings *settings)
{
    const bool dot = settings->integer_dot;
    if (settings->isa == LORAPROF_ISA_SCALAR)
        return &portable_blocks;
#if defined(__x86_64__)
    if (dot && settings->isa == LORAPROF_ISA_AVX512 && __builtin_cpu_supports("avx512vnni"))
        return &avx512_vnni_blocks;
    return dot && has_avx_vnni() ? &avx2_vnni_blocks : &avx2_blocks;
#elif defined(__aarch64__)
    return dot && getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? &neon_dot_blocks : &neon_blocks;
#else
    (void)dot;
    return NULL;
#endif
}

const struct dense_family *family_for_weights(const struct loraprof_settings *settings,
                                              enum loraprof_dtype dtype)
{
    switch (dtype) {
    case LORAPROF_BF16:
        return &family_of(settings->isa)->bf16;
    case LORAPROF_Q8_0:
        return &blocks_for(settings)->q8;
    case LORAPROF_Q4_0:
        return &blocks_for(settings)->q4;
    default:
        return &family_of(settings->isa)->f32;
    }
}

struct loraprof_settings loraprof_default_settings(enum loraprof_isa isa)
{
    return (struct loraprof_settings){
        .isa = isa, .row_block = 96, .depth_block = 768, .prefetch = true, .integer_dot = true};
}
