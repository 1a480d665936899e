/* Chooses the kernels that the settings and the CPU allow. */
#include "base/sizes.h"
#include "kernels/cpu.h"
#include "kernels/family.h"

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
#if defined(__x86_64__)
    if (isa == LORAPROF_ISA_AVX512 && cpu_features() & CPU_AMD)
        return &zen_5_family;
#endif
    return families[isa];
}

const struct decoder_kernels *decoder_kernels_of(enum loraprof_isa isa)
{
    return &family_of(isa)->decoder;
}

const struct dense_family *family_for_weights(const struct loraprof_settings *settings,
                                              enum loraprof_dtype dtype)
{
    /* The fastest first. */
    static const struct {
        unsigned needs;
        const struct dense_families *families;
    } choices[] = {
#if defined(__x86_64__)
        /*
         * It doubles f32's rate on Zen 5. It is not timed on Intel's cores, which use AMX for that.
         */
        {CPU_AVX512 | CPU_AVX512_BF16 | CPU_AMD, &avx512_bf16_dot},
        {CPU_AVX512 | CPU_AVX512_VNNI, &avx512_vnni_blocks},
        {CPU_AVX2 | CPU_AVX_VNNI, &avx2_vnni_blocks},
        {CPU_AVX2, &avx2_blocks},
#elif defined(__aarch64__)
        {CPU_NEON | CPU_NEON_DOT | CPU_NEON_I8MM, &neon_i8mm_blocks},
        {CPU_NEON | CPU_NEON_DOT, &neon_dot_blocks},
        {CPU_NEON, &neon_blocks},
#endif
        {0, &portable_blocks},
    };
    const unsigned extensions =
        CPU_AVX512_BF16 | CPU_AMD | (settings->integer_dot ? CPU_INTEGER_DOT : 0);
    const unsigned allowed = isa_features(settings->isa) | (cpu_features() & extensions);
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (features_include(allowed, choices[i].needs) && choices[i].families->of[dtype])
            return choices[i].families->of[dtype];
    return family_of(settings->isa)->floats->of[dtype];
}

/* The block sizes were measured on Emerald Rapids for AVX-512, and on Zen 3 for the rest. */
struct loraprof_settings loraprof_default_settings(enum loraprof_isa isa)
{
    return (struct loraprof_settings){
        .isa = isa, .row_block = 96, .depth_block = 768, .prefetch = true, .integer_dot = true};
}
