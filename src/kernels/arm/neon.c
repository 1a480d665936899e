#include "kernels/arm/neon.h"

#define FAMILY_NAME "neon"
#include "kernels/templates/floats.h"

const struct family neon_family = FAMILY_WITH(ZEN_3_BLOCKING);

/* No input is -128, so two products fit in 16 bits. */
INLINE ivec q8_dot(ivec sum, ivec weights, ivec x)
{
    const int8x16_t a = (int8x16_t)weights, b = (int8x16_t)x;
    return vpadalq_s16(sum,
                       vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
}

#define BLOCK_FAMILY neon_blocks
#define BLOCK_NAME "neon"
enum { BLOCK_ROWS = 3, BLOCK_ACCUMULATORS = 12 };
#include "kernels/templates/blocks.h"
