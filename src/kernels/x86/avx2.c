#include "kernels/x86/avx2.h"

#define FAMILY_NAME "avx2"
#include "kernels/templates/floats.h"

const struct family avx2_family = FAMILY_WITH(ZEN_3_BLOCKING);

INLINE ivec add_halves(ivec shorts)
{
    return (ivec)_mm256_madd_epi16((__m256i)shorts, _mm256_set1_epi16(1));
}

#define level_total add_halves

INLINE ivec level_dot(ivec shorts, ivec levels, ivec x)
{
    return (ivec)_mm256_add_epi16((__m256i)shorts,
                                  _mm256_maddubs_epi16((__m256i)levels, (__m256i)x));
}

/* One factor must be unsigned, and a bias would overflow, so the weights' signs move to x. */
INLINE ivec q8_dot(ivec sum, ivec weights, ivec x)
{
    const __m256i signed_x = _mm256_sign_epi8((__m256i)x, (__m256i)weights);
    return (ivec)((uvec)sum + (uvec)add_halves((ivec)_mm256_maddubs_epi16(
                                  _mm256_abs_epi8((__m256i)weights), signed_x)));
}

#define BLOCK_FAMILY avx2_blocks
#define BLOCK_NAME "avx2"
enum { BLOCK_ROWS = 4, BLOCK_ACCUMULATORS = 8, Q8_BIAS = 0 };
#include "kernels/templates/blocks.h"
