#include "workloads/verify/rounding.h"

#include <math.h>

#include "base/sizes.h"
#include "cuda/bf16.h"
#include "kernels/dtype.h"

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

void rounding_round_inputs_for(enum loraprof_dtype dtype, const float *x, size_t count,
                               float *rounded)
{
    const struct dtype_traits *const type = &dtype_traits[dtype];
    if (type->arithmetic == ARITHMETIC_INT8)
        rounding_round_inputs(x, count, (size_t)1 << type->block_shift, rounded);
    else if (type->arithmetic == ARITHMETIC_BF16)
        rounding_round_to_bf16(x, count, rounded);
    else
        memcpy(rounded, x, count * sizeof *x);
}

/* Of the weights that share a scale, and of those that share a scale of scales. */
struct extent {
    double largest, range; /* the range includes zero */
    double outer_largest;
};

/* Half a step, and what rounding the block's scale to f16 adds. */
static double block_allowance(double step, double levels)
{
    return step / 2 + levels * fmax(step * 0x1p-11, 0x1p-25);
}

/* It lacks a level at one end, so a weight there may move by a whole step. */
static double symmetric_allowance(double value, double largest, double half_levels)
{
    const double step = largest / half_levels;
    return block_allowance(step, half_levels) + (fabs(value) > largest - step / 2 ? step / 2 : 0);
}

static double allowance_with_min(struct extent extent, double levels)
{
    return block_allowance(extent.range / levels, levels) + fmax(extent.largest * 0x1p-11, 0x1p-25);
}

/*
 * A K type's search may clip a weight to suit the others. Its scales and mins are then rounded to
 * `parts` of the largest, and that to f16.
 */
static double searched_allowance(struct extent extent, double levels, double parts)
{
    return 2 * extent.range / levels + 2 * extent.outer_largest / parts + levels * parts * 0x1p-25;
}

/* The switch has no default, so that the compiler asks for each new type's rule. */
static double allowance(enum loraprof_dtype dtype, double value, struct extent extent)
{
    switch (dtype) {
    case LORAPROF_F16:
        return fmax(fabs(value) * 0x1p-11, 0x1p-25);
    case LORAPROF_BF16:
    case LORAPROF_BF16_BF16:
        return fabs(value) * 0x1p-8;
    case LORAPROF_Q8_0:
        return block_allowance(extent.largest / 127, 127);
    case LORAPROF_Q4_0:
        return symmetric_allowance(value, extent.largest, 8);
    case LORAPROF_Q5_0:
        return symmetric_allowance(value, extent.largest, 16);
    case LORAPROF_Q4_1:
        return allowance_with_min(extent, 15);
    case LORAPROF_Q5_1:
        return allowance_with_min(extent, 31);
    case LORAPROF_Q4_K:
        return searched_allowance(extent, 15, 63);
    case LORAPROF_Q5_K:
        return searched_allowance(extent, 31, 63);
    case LORAPROF_Q6_K:
        return searched_allowance(extent, 31, 128);
    case LORAPROF_NF4: /* half of its widest gap */
        return 0.152 * extent.largest;
    case LORAPROF_F32:
    case LORAPROF_DTYPE_COUNT:
        break;
    }
    return 0;
}

static struct extent extent_of(const double *values, size_t first, size_t length, size_t count)
{
    double low = 0, high = 0;
    for (size_t i = first; i < size_min(first + length, count); i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    return (struct extent){fmax(-low, high), high - low, 0};
}

struct excess rounding_excess(enum loraprof_dtype dtype, const float *actual, const double *exact,
                              size_t count)
{
    const size_t block = dtype == LORAPROF_NF4 ? 64 : 32, outer = 256;
    struct excess worst = {0};
    double outer_largest = 0;
    for (size_t first = 0; first < count; first += block) {
        struct extent extent = extent_of(exact, first, block, count);
        if (first % outer == 0)
            outer_largest = extent_of(exact, first, outer, count).largest;
        extent.outer_largest = outer_largest;
        for (size_t i = first; i < size_min(first + block, count); i++) {
            if (isnan(actual[i]))
                return (struct excess){INFINITY, i};
            const double error =
                fabs((double)actual[i] - exact[i]) - allowance(dtype, exact[i], extent);
            if (error > worst.error)
                worst = (struct excess){error, i};
        }
    }
    return worst;
}
