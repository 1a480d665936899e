/* The vector operations that templates/vector.h asks for, in NEON. */
#ifndef KERNELS_ARM_NEON_H
#define KERNELS_ARM_NEON_H

#include <arm_neon.h>

#define VECTOR_FLOATS 4
#include "kernels/templates/vector.h"

enum { ACCUMULATORS = 24, TILE_ROWS = 5, DOT_ROWS = 4 };

#define vec_largest vmaxvq_f32

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return vfmaq_f32(c, a, b);
}

#define vec_fma_in_place vec_fma

/* No instruction takes an operand from memory, so there is nothing to prevent. */
#define HOLD(value) (void)(value)

INLINE vec vec_load_first(const float *from, size_t count)
{
    return (vec){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

INLINE quad vec_sum4(vec a, vec b, vec c, vec d)
{
    return vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d));
}

INLINE vec vec_load_halves(const char *from)
{
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8((const uint8_t *)from)));
}

INLINE vec vec_load_bf16(const char *from)
{
    return (vec)vshll_n_u16(vreinterpret_u16_u8(vld1_u8((const uint8_t *)from)), 16);
}

INLINE vec vec_look_up(const float *table, uvec index)
{
    const uvec bytes = (index & 15u) * 0x04040404u + 0x03020100u;
    return (vec)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table), (uint8x16_t)bytes);
}

INLINE void vec_store_halves(char *to, vec value)
{
    vst1_u8((uint8_t *)to, vreinterpret_u8_f16(vcvt_f16_f32(value)));
}

INLINE void ivec_store_bytes(int8_t *to, ivec value)
{
    const int16x4_t shorts = vmovn_s32(value);
    const int8x8_t bytes = vmovn_s16(vcombine_s16(shorts, shorts));
    memcpy(to, &bytes, VECTOR_FLOATS);
}

#define level_dot q8_dot
enum { Q8_BIAS = 0 };

#endif
