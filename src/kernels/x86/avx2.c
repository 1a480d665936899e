#include <immintrin.h>

#define FAMILY avx2_family
enum { VECTOR_FLOATS = 8, ACCUMULATORS = 12, TILE_ROWS = 6, DOT_ROWS = 4 };

typedef __m256 vec;

#define vec_splat _mm256_set1_ps
#define vec_load _mm256_loadu_ps
#define vec_store _mm256_storeu_ps
#define vec_add _mm256_add_ps
#define vec_fma _mm256_fmadd_ps

static inline vec vec_load_first(const float *from, size_t count)
{
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_maskload_ps(from, _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), lanes));
}

static inline vec vec_hold(vec value)
{
    __asm__("" : "+x"(value));
    return value;
}

static inline void vec_sum4(vec a, vec b, vec c, vec d, float *sums)
{
    const vec ab = vec_add(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
    const vec cd = vec_add(_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
    const vec all = vec_add(_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee));
    _mm_storeu_ps(sums, _mm_add_ps(_mm256_castps256_ps128(all), _mm256_extractf128_ps(all, 1)));
}

#include "kernels/tiles.h"
