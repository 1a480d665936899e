#include "base/floats.h"

#include <math.h>

/* At -O2, only loops of a fixed length are vectorised. */
enum { LANES = 16, RUN = 16 * LANES };

double floats_dot(const float *a, const float *b, size_t count)
{
    double total = 0;
    size_t done = 0;
    for (; done + RUN <= count; done += RUN) {
        float sums[LANES] = {0};
        for (size_t at = done; at < done + RUN; at += LANES)
#pragma GCC unroll 16
            for (size_t i = 0; i < LANES; i++)
                sums[i] += a[at + i] * b[at + i];
        for (size_t i = 0; i < LANES / 4; i++)
            total += (double)((sums[i] + sums[i + 4]) + (sums[i + 8] + sums[i + 12]));
    }
    for (; done < count; done++)
        total += (double)a[done] * (double)b[done];
    return total;
}

void floats_scale(float *values, size_t count, float factor)
{
    size_t done = 0;
    for (; done + LANES <= count; done += LANES)
        for (size_t i = 0; i < LANES; i++)
            values[done + i] *= factor;
    for (; done < count; done++)
        values[done] *= factor;
}

void floats_add_scaled(const float *restrict values, size_t count, float factor,
                       float *restrict sum)
{
    size_t done = 0;
    for (; done + RUN <= count; done += RUN)
        for (size_t i = 0; i < RUN; i++)
            sum[done + i] += factor * values[done + i];
    for (; done < count; done++)
        sum[done] += factor * values[done];
}

bool floats_are_finite(const float *values, size_t count)
{
    if (isfinite(floats_dot(values, values, count)))
        return true;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}
