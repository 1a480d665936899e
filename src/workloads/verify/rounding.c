#include "workloads/verify/rounding.h"

#include <math.h>

#include "base/sizes.h"

enum { BLOCK = 32 };

void rounding_round_inputs(const float *x, size_t count, float *rounded)
{
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t end = size_min(first + BLOCK, count);
        float largest = 0;
        for (size_t i = first; i < end; i++)
            largest = fmaxf(largest, fabsf(x[i]));
        const float scale = largest / 127, inverse = scale > 0 ? 1 / scale : 0;
        for (size_t i = first; i < end; i++)
            rounded[i] = roundf(x[i] * inverse) * scale;
    }
}

/* Half a step, and what rounding the scale to f16 adds. Q4_0 lacks a level at one end. */
static double allowance(enum loraprof_dtype dtype, double value, double block_largest)
{
    const double levels = dtype == LORAPROF_Q8_0 ? 127 : 8, step = block_largest / levels;
    if (dtype == LORAPROF_F32)
        return 0;
    if (dtype == LORAPROF_BF16)
        return fabs(value) * 0x1p-8;
    const bool may_be_cut = dtype == LORAPROF_Q4_0 && fabs(value) > 7.5 * step;
    return (may_be_cut ? step : step / 2) + levels * fmax(step * 0x1p-11, 0x1p-25);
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
            const double error =
                fabs((double)actual[i] - exact[i]) - allowance(dtype, exact[i], largest);
            if (error > worst.error)
                worst = (struct excess){error, i};
        }
    }
    return worst;
}
