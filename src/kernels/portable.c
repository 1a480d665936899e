/* Kernels without intrinsics. The compiler maps four lanes to its target's baseline vectors. */
#define VECTOR_FLOATS 4
#include "kernels/templates/vector.h"

enum { ACCUMULATORS = 8, TILE_ROWS = 2, DOT_ROWS = 2 };

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

#define vec_fma_in_place vec_fma

#define HOLD(value) (void)(value)

INLINE vec vec_load_first(const float *from, size_t count)
{
    return (vec){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

INLINE quad vec_sum4(vec a, vec b, vec c, vec d)
{
    vec total = vec_splat(0);
    UNROLLED
    for (size_t i = 0; i < VECTOR_FLOATS; i++)
        total += (vec){a[i], b[i], c[i], d[i]};
    return total;
}

INLINE float vec_largest(vec value)
{
    const vec pairs = vec_max(value, (vec){value[2], value[3], 0, 0});
    return pairs[0] > pairs[1] ? pairs[0] : pairs[1];
}

/* An f16 under 2^-14 is a multiple of 2^-24. No step makes a subnormal, which might be flushed. */
static inline vec vec_load_halves(const char *from)
{
    uint16_t halves[VECTOR_FLOATS];
    memcpy(halves, from, sizeof halves);
    const uvec bits = {halves[0], halves[1], halves[2], halves[3]};
    const ivec magnitude = (ivec)(bits & 0x7fffu);
    const ivec normal = ((magnitude << 13) + (112 << 23)) | ((magnitude >= 0x7c00) & 0x7f800000);
    const vec value = vec_select(magnitude < 0x400, vec_of(magnitude) * 0x1p-24f, (vec)normal);
    return (vec)((uvec)value | (bits & 0x8000u) << 16);
}

INLINE vec vec_load_bf16(const char *from)
{
    uint16_t halves[VECTOR_FLOATS];
    memcpy(halves, from, sizeof halves);
    return (vec)((uvec){halves[0], halves[1], halves[2], halves[3]} << 16);
}

INLINE vec vec_look_up(const float *table, uvec index)
{
    index &= 15u;
    return (vec){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

static inline void vec_store_halves(char *to, vec value)
{
    const vec magnitude = vec_abs(value);
    const uvec bits = (uvec)magnitude;
    const uvec normal = (bits - (112u << 23) + 0xfffu + (bits >> 13 & 1u)) >> 13;
    const uvec small = (uvec)(magnitude + 0.5f) - (uvec)vec_splat(0.5f);
    const vec finite = vec_select(magnitude < 0x1p-14f, (vec)small, (vec)normal);
    const uvec half = (uvec)vec_select(magnitude < 0x1p16f, finite, (vec)(0x7c00u + (uvec){0})) |
                      ((uvec)value >> 16 & 0x8000u);
    const uint16_t halves[] = {(uint16_t)half[0], (uint16_t)half[1], (uint16_t)half[2],
                               (uint16_t)half[3]};
    memcpy(to, halves, sizeof halves);
}

INLINE void ivec_store_bytes(int8_t *to, ivec value)
{
    for (size_t i = 0; i < VECTOR_FLOATS; i++)
        to[i] = (int8_t)value[i];
}

#define FAMILY_NAME "scalar"
#include "kernels/templates/floats.h"

const struct family portable_family = FAMILY_WITH(ZEN_3_BLOCKING);

typedef int16_t shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t unsigned_shorts __attribute__((vector_size(VECTOR_BYTES)));

INLINE shorts low_bytes(ivec value)
{
    return (shorts)((unsigned_shorts)value << 8) >> 8;
}

/* No input is -128, so two products fit in 16 bits. */
INLINE ivec q8_dot(ivec sum, ivec weights, ivec x)
{
    const ivec pairs =
        (ivec)(low_bytes(weights) * low_bytes(x) + ((shorts)weights >> 8) * ((shorts)x >> 8));
    return sum + (pairs >> 16) + ((ivec)((uvec)pairs << 16) >> 16);
}

#define level_dot q8_dot
#define BLOCK_FAMILY portable_blocks
#define BLOCK_NAME "scalar"
enum { BLOCK_ROWS = 2, BLOCK_ACCUMULATORS = 8, Q8_BIAS = 0 };
#include "kernels/templates/blocks.h"
