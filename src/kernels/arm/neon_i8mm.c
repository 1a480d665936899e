#include "kernels/arm/neon.h"

INLINE ivec q8_dot(ivec sum, ivec weights, ivec x)
{
    return vdotq_s32(sum, (int8x16_t)weights, (int8x16_t)x);
}

INLINE ivec matrix_multiply(ivec sum, ivec weights, ivec x)
{
    return vmmlaq_s32(sum, (int8x16_t)x, (int8x16_t)weights);
}

#define pair_dot matrix_multiply
#define BLOCK_FAMILY neon_i8mm_blocks
#define BLOCK_NAME "neon-i8mm"
enum { BLOCK_ROWS = 4, BLOCK_ACCUMULATORS = 16 };
#include "kernels/templates/blocks.h"
