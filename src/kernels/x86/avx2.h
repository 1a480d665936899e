/* The vector operations that templates/vector.h asks for, in AVX2. */
#ifndef KERNELS_X86_AVX2_H
#define KERNELS_X86_AVX2_H

#include <immintrin.h>

#define VECTOR_FLOATS 8
#include "kernels/templates/vector.h"

enum { ACCUMULATORS = 12, TILE_ROWS = 6, DOT_ROWS = 4 };

#define vec_fma _mm256_fmadd_ps

INLINE vec vec_fma_in_place(vec a, vec b, vec sum)
{
    __asm__("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}

#define HOLD(value) __asm__("" : "+x"(value))

INLINE vec vec_load_first(const float *from, size_t count)
{
    return _mm256_maskload_ps(from, (__m256i)((ivec){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count));
}

INLINE quad vec_sum4(vec a, vec b, vec c, vec d)
{
    const vec ab = _mm256_unpacklo_ps(a, b) + _mm256_unpackhi_ps(a, b);
    const vec cd = _mm256_unpacklo_ps(c, d) + _mm256_unpackhi_ps(c, d);
    const vec all = _mm256_shuffle_ps(ab, cd, 0x44) + _mm256_shuffle_ps(ab, cd, 0xee);
    return _mm256_castps256_ps128(all) + _mm256_extractf128_ps(all, 1);
}

INLINE float vec_largest(vec value)
{
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(value), _mm256_extractf128_ps(value, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}

INLINE vec vec_load_halves(const char *from)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from));
}

INLINE vec vec_load_bf16(const char *from)
{
    return (vec)((uvec)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from)) << 16);
}

INLINE vec vec_look_up(const float *table, uvec index)
{
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(vec_load(table), (__m256i)index),
                            _mm256_permutevar8x32_ps(vec_load(table + 8), (__m256i)index),
                            (vec)(index << 28));
}

INLINE void vec_store_halves(char *to, vec value)
{
    _mm_storeu_si128((void *)to, _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

INLINE void ivec_store_bytes(int8_t *to, ivec value)
{
    const __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)value),
                                           _mm256_extracti128_si256((__m256i)value, 1));
    _mm_storeu_si64(to, _mm_packs_epi16(shorts, shorts));
}

#endif
