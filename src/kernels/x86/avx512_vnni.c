#include "kernels/x86/avx512.h"

#define unsigned_dot(sum, weights, x)                                                              \
    ((ivec)_mm512_dpbusd_epi32((__m512i)(sum), (__m512i)(weights), (__m512i)(x)))

#define BLOCK_FAMILY avx512_vnni_blocks
#define BLOCK_NAME "avx512-vnni"
enum { BLOCK_ROWS = 6, BLOCK_ACCUMULATORS = 12 };
#include "kernels/x86/vnni.h"
