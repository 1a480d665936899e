/* The vector operations that templates/vector.h asks for, in AVX-512. */
#ifndef KERNELS_X86_AVX512_H
#define KERNELS_X86_AVX512_H

#include <immintrin.h>

#define VECTOR_FLOATS 16
#include "kernels/templates/vector.h"

enum { ACCUMULATORS = 24, TILE_ROWS = 8, DOT_ROWS = 4 };

#define vec_fma _mm512_fmadd_ps
#define vec_largest _mm512_reduce_max_ps

/* With 32 registers, the compiler's own choice is the better one. */
INLINE vec vec_fma_in_place(vec a, vec b, vec sum)
{
    return vec_fma(a, b, sum);
}

#define HOLD(value) __asm__("" : "+v"(value))

INLINE vec vec_load_first(const float *from, size_t count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
}

INLINE quad vec_sum4(vec a, vec b, vec c, vec d)
{
    const vec ab = _mm512_unpacklo_ps(a, b) + _mm512_unpackhi_ps(a, b);
    const vec cd = _mm512_unpacklo_ps(c, d) + _mm512_unpackhi_ps(c, d);
    const vec all = _mm512_shuffle_ps(ab, cd, 0x44) + _mm512_shuffle_ps(ab, cd, 0xee);
    const __m256 half = _mm512_castps512_ps256(all) + _mm512_extractf32x8_ps(all, 1);
    return _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
}

INLINE vec vec_load_halves(const char *from)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from));
}

INLINE vec vec_load_bf16(const char *from)
{
    return (vec)((uvec)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from)) << 16);
}

INLINE vec vec_look_up(const float *table, uvec index)
{
    return _mm512_permutexvar_ps((__m512i)index, vec_load(table));
}

INLINE void vec_store_halves(char *to, vec value)
{
    _mm256_storeu_si256((void *)to,
                        _mm512_maskz_cvtps_ph(0xffff, value, _MM_FROUND_TO_NEAREST_INT));
}

INLINE void ivec_store_bytes(int8_t *to, ivec value)
{
    _mm_storeu_si128((void *)to, _mm512_cvtepi32_epi8((__m512i)value));
}

#endif
