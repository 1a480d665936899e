#include "workloads/verify/rounding.h"

#include <math.h>

#include "base/sizes.h"
#include "cuda/bf16.h"
#include "kernels/dtype.h"

enum { BLOCK = 32 };

void rounding_round_inputs(const float *x, size_t count, size_t block, float *rounded)
{
    for (size_t first = 0; first < count; first += block) {
        const size_t end = size_min(first + block, count);
        float largest = 0;
        for (size_t i = first; i < end; i++)
            largest = fmaxf(largest, fabsf(x[i]));
        const float scale = largest / 127, inverse = scale > 0 ? 1 / scale : 0;
        for (size_t i = first; i < end; i++)
            rounded[i] = roundf(x[i] * inverse) * scale;
    }
}

void rounding_round_to_bf16(const float *values, size_t count, float *rounded)
{
    for (size_t i = 0; i < count; i++)
        rounded[i] = bf16_widen(bf16_round(values[i]));
}

/* Half a step, and what rounding the block's scale to f16 adds. */
static double block_allowance(double step, double levels)
{
    return step / 2 + levels * fmax(step * 0x1p-11, 0x1p-25);
}

/* The switch has no default, so that the compiler asks for each new type's rule. */
static double allowance(enum dtype dtype, double value, double block_largest)
{
    switch (dtype) {
    case DTYPE_BF16:
        return fabs(value) * 0x1p-8;
    case DTYPE_Q8_0:
        return block_allowance(block_largest / 127, 127);
    case DTYPE_Q4_0: /* it lacks a level at one end, so a weight there may move by a whole step */
        return block_allowance(block_largest / 8, 8) +
               (fabs(value) > 7.5 * block_largest / 8 ? block_largest / 16 : 0);
    case DTYPE_F32:
    case DTYPE_COUNT:
        break;
    }
    return 0;
}

struct excess rounding_excess(enum loraprof_dtype dtype, const float *actual, const double *exact,
                              size_t count)
{
    struct excess worst = {0};
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t end = size_min(first + BLOCK, count);
        double largest = 0;
        for (size_t i = first; i < end; i++)
            largest = fmax(largest, fabs(exact[i]));
        for (size_t i = first; i < end; i++) {
            if (isnan(actual[i]))
                return (struct excess){INFINITY, i};
            const double error = fabs((double)actual[i] - exact[i]) -
                                 allowance((enum dtype)dtype, exact[i], largest);
            if (error > worst.error)
                worst = (struct excess){error, i};
        }
    }
    return worst;
}
