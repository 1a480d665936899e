/* Chooses the kernels that the settings and the CPU allow. */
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
    return families[isa];
}

const struct decoder_kernels *decoder_kernels_of(enum loraprof_isa isa)
{
    return &family_of(isa)->decoder;
}

const struct block_family *block_family_for(const struct loraprof_settings *settings)
{
    /* The fastest first. The last needs nothing. */
    static const struct block_choice {
        unsigned needs;
        const struct block_family *family;
    } choices[] = {
#if defined(__x86_64__)
        {CPU_AVX512 | CPU_AVX512_VNNI, &avx512_vnni_blocks},
        {CPU_AVX2 | CPU_AVX_VNNI, &avx2_vnni_blocks},
        {CPU_AVX2, &avx2_blocks},
#elif defined(__aarch64__)
        {CPU_NEON | CPU_NEON_DOT, &neon_dot_blocks},
        {CPU_NEON, &neon_blocks},
#endif
        {0, &portable_blocks},
    };
    const unsigned allowed = isa_features(settings->isa) |
                             (settings->integer_dot ? cpu_features() & CPU_INTEGER_DOT : 0);
    const struct block_choice *choice = choices;
    while (!features_include(allowed, choice->needs))
        choice++;
    return choice->family;
}

/* The block sizes were measured on Emerald Rapids for AVX-512, and on Zen 3 for the rest. */
struct loraprof_settings loraprof_default_settings(enum loraprof_isa isa)
{
    return (struct loraprof_settings){
        .isa = isa, .row_block = 96, .depth_block = 768, .prefetch = true, .integer_dot = true};
}
