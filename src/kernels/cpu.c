#include "kernels/cpu.h"

#include <stdatomic.h>

#if defined(__x86_64__)
#include <cpuid.h>

static unsigned detect(void)
{
    unsigned features = 0, eax, ebx, ecx, edx;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        features |= CPU_AVX2;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        features |= CPU_AVX512;
    if (__builtin_cpu_supports("avx512vnni"))
        features |= CPU_AVX512_VNNI;
    if (__builtin_cpu_supports("avx512bf16"))
        features |= CPU_AVX512_BF16;
    if (__builtin_cpu_is("amd"))
        features |= CPU_AMD;
    /* Not every compiler's cpu_supports knows this one. */
    if (__get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & bit_AVXVNNI))
        features |= CPU_AVX_VNNI;
    return features;
}
#elif defined(__aarch64__)
#include <sys/auxv.h>

static unsigned detect(void)
{
    return CPU_NEON | (getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? CPU_NEON_DOT : 0) |
           (getauxval(AT_HWCAP2) & HWCAP2_I8MM ? CPU_NEON_I8MM : 0);
}
#else
static unsigned detect(void)
{
    return 0;
}
#endif

/* Cached, since kernels ask on every call, and in a virtual machine CPUID takes microseconds. */
unsigned cpu_features(void)
{
    static atomic_int cache = -1;
    int features = atomic_load_explicit(&cache, memory_order_relaxed);
    if (features < 0) {
        features = (int)detect();
        atomic_store_explicit(&cache, features, memory_order_relaxed);
    }
    return (unsigned)features;
}

static const struct {
    const char *name;
    unsigned features;
} isas[LORAPROF_ISA_COUNT] = {
    [LORAPROF_ISA_SCALAR] = {"scalar", 0},
    [LORAPROF_ISA_AVX2] = {"avx2", CPU_AVX2},
    [LORAPROF_ISA_AVX512] = {"avx512", CPU_AVX2 | CPU_AVX512},
    [LORAPROF_ISA_NEON] = {"neon", CPU_NEON},
};

unsigned isa_features(enum loraprof_isa isa)
{
    return isas[isa].features;
}

const char *loraprof_isa_name(enum loraprof_isa isa)
{
    return isas[isa].name;
}

bool loraprof_isa_supported(enum loraprof_isa isa)
{
    return isa < LORAPROF_ISA_COUNT && features_include(cpu_features(), isa_features(isa));
}

enum loraprof_isa loraprof_isa_best(void)
{
    enum loraprof_isa best = LORAPROF_ISA_SCALAR;
    for (enum loraprof_isa other = 0; other < LORAPROF_ISA_COUNT; other++)
        if (loraprof_isa_supported(other) && isa_is_within(best, other))
            best = other;
    return best;
}
