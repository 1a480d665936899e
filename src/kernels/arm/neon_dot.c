#include "kernels/arm/neon.h"

INLINE ivec q8_dot(ivec sum, ivec weights, ivec x)
{
    return vdotq_s32(sum, (int8x16_t)weights, (int8x16_t)x);
}

#define BLOCK_FAMILY neon_dot_blocks
#define BLOCK_NAME "neon-dot"
enum { BLOCK_ROWS = 3, BLOCK_ACCUMULATORS = 12 };
#include "kernels/templates/blocks.h"
