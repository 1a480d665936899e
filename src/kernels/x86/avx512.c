#include <immintrin.h>

#define FAMILY avx512_family
enum { VECTOR_FLOATS = 16, ACCUMULATORS = 24, TILE_ROWS = 6, DOT_ROWS = 4 };

typedef __m512 vec;

#define vec_splat _mm512_set1_ps
#define vec_load _mm512_loadu_ps
#define vec_store _mm512_storeu_ps
#define vec_add _mm512_add_ps
#define vec_fma _mm512_fmadd_ps

static inline vec vec_load_first(const float *from, size_t count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
}

static inline vec vec_hold(vec value)
{
    __asm__("" : "+v"(value));
    return value;
}

static inline void vec_sum4(vec a, vec b, vec c, vec d, float *sums)
{
    const vec ab = vec_add(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
    const vec cd = vec_add(_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
    const vec all = vec_add(_mm512_shuffle_ps(ab, cd, 0x44), _mm512_shuffle_ps(ab, cd, 0xee));
    const __m256 half = _mm256_add_ps(_mm512_castps512_ps256(all), _mm512_extractf32x8_ps(all, 1));
    _mm_storeu_ps(sums, _mm_add_ps(_mm256_castps256_ps128(half), _mm256_extractf128_ps(half, 1)));
}

#include "kernels/tiles.h"
