/* Defines BLOCK_FAMILY from unsigned_dot(), which takes unsigned weights and signed inputs. */
enum { Q8_BIAS = 128 };

INLINE ivec q8_dot(ivec sum, ivec weights, ivec x)
{
    return unsigned_dot(sum, (uvec)weights ^ 0x80808080u, x);
}

INLINE ivec level_dot(ivec sum, ivec levels, ivec x)
{
    return unsigned_dot(sum, levels, x);
}

#include "kernels/templates/blocks.h"
