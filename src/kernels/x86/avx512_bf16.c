/* A lane of W and a lane of x each hold two inputs in bf16, so this is f32's tile on pairs. */
#include "kernels/x86/avx512.h"

#undef vec_fma
#define vec_fma(a, b, sum) ((vec)_mm512_dpbf16_ps(sum, (__m512bh)(a), (__m512bh)(b)))
#define vec_fma_in_place vec_fma
#include "kernels/templates/float_tiles.h"

DEFINE_TILES(f32_tile, dense_tile, TILE_ROWS, ACCUMULATORS)

static void pair_inputs(const float *x, size_t count, void *to)
{
    for (size_t i = 0; i < count; i += VECTOR_FLOATS) {
        const size_t left = count - i < VECTOR_FLOATS ? count - i : VECTOR_FLOATS;
        _mm256_mask_storeu_epi32((float *)to + i / 2, (__mmask8)((1u << (left + 1) / 2) - 1),
                                 (__m256i)_mm512_cvtneps_pbh(vec_load_first(x + i, left)));
    }
}

UNINSTRUMENTED static size_t spin_pairs(size_t iterations)
{
    return 2 * spin_floats(iterations);
}

const struct dense_families avx512_bf16_dot = {
    {[LORAPROF_BF16_BF16] = &(const struct dense_family){"avx512-bf16",
                                                         FLOAT_LIMITS,
                                                         LIST_TILES(f32_tile),
                                                         {1, sizeof(float), pair_inputs},
                                                         spin_pairs}}};
