/* Defines BLOCK_FAMILY from unsigned_dot(), which takes unsigned weights and signed inputs. */
enum { Q8_BIAS = 128 };

INLINE ivec q8_dot(ivec sum, ivec weights, ivec x)
{
    return unsigned_dot(sum, (uvec)weights ^ 0x80808080u, x);
}

INLINE ivec q4_dot(ivec sum, ivec nibbles, ivec x)
{
    return unsigned_dot(sum, nibbles, x);
}

#define q4_total(sum) (sum)
#include "kernels/templates/blocks.h"
