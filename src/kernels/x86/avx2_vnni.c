#include "kernels/x86/avx2.h"

#define unsigned_dot(sum, weights, x)                                                              \
    ((ivec)_mm256_dpbusd_avx_epi32((__m256i)(sum), (__m256i)(weights), (__m256i)(x)))

#define BLOCK_FAMILY avx2_vnni_blocks
#define BLOCK_NAME "avx2-vnni"
enum { BLOCK_ROWS = 5, BLOCK_ACCUMULATORS = 10 };
#include "kernels/x86/vnni.h"
