/*
 * How llama.cpp chooses a block's scales without an importance matrix, for a vector of outputs at
 * once. The operations are in its order and are never fused, so the results have the same bits.
 * Inputs are PANEL floats apart.
 */
#ifndef KERNELS_TEMPLATES_SCALE_SEARCH_H
#define KERNELS_TEMPLATES_SCALE_SEARCH_H

#include <math.h>

#include "kernels/templates/levels.h"

/* The values that some weights can take: scale x (level - bias) + min. */
struct grid {
    vec scale, min;
};

INLINE vec input_at(const float *values, size_t k)
{
    return vec_load(values + k * PANEL);
}

/* The nearest whole number within the limits, with halves to even. NaN gives the lower limit. */
INLINE vec nearest_within(vec value, float low, float high)
{
    const vec whole = (value + 0x1.8p23f) - 0x1.8p23f;
    return vec_min(vec_max(whole, vec_splat(low)), vec_splat(high));
}

/* Whichever is farther from zero, or else the first. Magnitudes are ordered as their bits are. */
INLINE vec farther(vec first, vec second, bool is_signed)
{
    const ivec is_second =
        is_signed ? (ivec)vec_abs(second) > (ivec)vec_abs(first) : (ivec)second > (ivec)first;
    return vec_select(is_second, second, first);
}

/* The value that is farthest from zero, or its magnitude. */
INLINE vec extreme_of(const float *values, size_t count, bool is_signed)
{
    /* Four partial results shorten the chain of dependent steps. */
    enum { PARTS = 4 };
    vec extremes[PARTS];
    vec_clear(extremes, PARTS);
    for (size_t k = 0; k < count / PARTS; k++) {
        UNROLLED
        for (size_t part = 0; part < PARTS; part++) {
            const vec value = input_at(values, part * count / PARTS + k);
            extremes[part] = farther(extremes[part], is_signed ? value : vec_abs(value), is_signed);
        }
    }
    return farther(farther(extremes[0], extremes[1], is_signed),
                   farther(extremes[2], extremes[3], is_signed), is_signed);
}

struct range {
    vec low, high;
};

INLINE struct range range_of(const float *values)
{
    struct range range = {input_at(values, 0), input_at(values, 0)};
    for (size_t k = 1; k < BLOCK; k++)
        range = (struct range){vec_min(input_at(values, k), range.low),
                               vec_max(input_at(values, k), range.high)};
    return range;
}

/*
 * Q8_0 maps the largest magnitude to 127, a type with a min spans the range, and the others give
 * the extreme value the lowest level.
 */
INLINE struct grid plain_grid(struct block_format format, const float *values)
{
    if (format.has_min) {
        const struct range range = range_of(values);
        return (struct grid){(range.high - range.low) / (float)((1 << format.bits) - 1), range.low};
    }
    const vec extreme = extreme_of(values, BLOCK, format.bits < 8);
    return (struct grid){extreme / (format.bits < 8 ? -(float)format.bias : 127), vec_splat(0)};
}

/* One group of Q4_K or Q5_K. Larger weights count for more in its error. */
struct weighted_group {
    const float *values;
    vec importance[BLOCK], levels[BLOCK];
    vec total, total_value; /* of the importance, and of that times the value */
};

INLINE void weigh_group(struct weighted_group *group)
{
    vec rms = vec_splat(0);
    for (size_t k = 0; k < BLOCK; k++)
        rms += input_at(group->values, k) * input_at(group->values, k);
    for (size_t lane = 0; lane < VECTOR_FLOATS; lane++)
        rms[lane] = sqrtf(rms[lane] / BLOCK);
    group->total = group->total_value = vec_splat(0);
    for (size_t k = 0; k < BLOCK; k++) {
        group->importance[k] = rms + vec_abs(input_at(group->values, k));
        group->total += group->importance[k];
        group->total_value += group->importance[k] * input_at(group->values, k);
    }
}

INLINE vec grid_error(const struct weighted_group *group, struct grid grid)
{
    vec error = vec_splat(0);
    for (size_t k = 0; k < BLOCK; k++) {
        const vec miss = grid.scale * group->levels[k] + grid.min - input_at(group->values, k);
        error += group->importance[k] * (miss * miss);
    }
    return error;
}

/* Sets the levels, and fits a grid to them by least squares. Its scale is NaN if they are equal. */
INLINE struct grid refit(struct weighted_group *group, vec inverse, vec min, float top)
{
    vec levels = vec_splat(0), squares = levels, products = levels;
    for (size_t k = 0; k < BLOCK; k++) {
        const vec value = input_at(group->values, k);
        const vec level = nearest_within(inverse * (value - min), 0, top);
        const vec weighted = group->importance[k] * level;
        group->levels[k] = level;
        levels += weighted;
        squares += weighted * level;
        products += weighted * value;
    }
    const vec determinant = group->total * squares - levels * levels;
    const struct grid best = {(group->total * products - group->total_value * levels) / determinant,
                              (squares * group->total_value - levels * products) / determinant};
    const vec scale = vec_select(best.min > 0, products / squares, best.scale);
    return (struct grid){vec_select(determinant > 0, scale, vec_splat(NAN)),
                         vec_select(best.min > 0, vec_splat(0), best.min)};
}

/* Tries grids that are a little finer and coarser than the range needs. No min is above 0. */
static struct grid search_with_min(const float *values, unsigned bits)
{
    const float top = (float)((1 << bits) - 1), first_stretch = bits == 4 ? -1 : -0.5f;
    struct weighted_group group;
    group.values = values;
    weigh_group(&group);
    const struct range range = range_of(values);
    const vec low = vec_min(vec_splat(0), range.low), inverse = top / (range.high - low);
    struct grid best = {1 / inverse, low};
    refit(&group, inverse, low, top);
    vec least = grid_error(&group, best);
    for (unsigned trial = 0; trial <= (bits == 4 ? 20 : 15); trial++) {
        const float span = first_stretch + 0.1f * (float)trial + top;
        const struct grid grid = refit(&group, span / (range.high - best.min), best.min, top);
        const vec error = grid_error(&group, grid);
        const ivec is_better = error < least;
        best = (struct grid){vec_select(is_better, grid.scale, best.scale),
                             vec_select(is_better, grid.min, best.min)};
        least = vec_select(is_better, error, least);
    }
    const ivec is_flat = range.high == low;
    return (struct grid){vec_select(is_flat, vec_splat(0), best.scale),
                         vec_select(is_flat, low, best.min)};
}

#define Q6_K_NEGLIGIBLE 1e-15f

/* The same for half a group of Q6_K, where a weight counts by its square. */
static vec search_symmetric(const float *values)
{
    enum { REACH = 9 };
    const vec extreme = extreme_of(values, BLOCK / 2, true);
    vec scale = vec_splat(0), best = scale;
    for (int trial = 0; trial <= 2 * REACH; trial++) {
        const int stretch = trial == 0 ? 0 : trial - REACH - (trial <= REACH);
        const vec inverse = -(32 + 0.1f * (float)stretch) / extreme;
        vec products = vec_splat(0), squares = products;
        for (size_t k = 0; k < BLOCK / 2; k++) {
            const vec value = input_at(values, k), level = nearest_within(inverse * value, -32, 31);
            products += value * value * value * level;
            squares += value * value * level * level;
        }
        const ivec is_better =
            (squares > 0) & (trial == 0 ? ~(ivec){0} : products * products > best * squares);
        scale = vec_select(is_better, products / squares, scale);
        best = vec_select(is_better, scale * products, best);
    }
    return vec_select(vec_abs(extreme) < Q6_K_NEGLIGIBLE, vec_splat(0), scale);
}

/* Stores their f16 unit, and gives each as a multiple of it, in a byte of `steps`. */
INLINE void share_unit(const vec *scales, char *halves, uvec *steps)
{
    vec largest = vec_splat(0);
    for (size_t i = 0; i < K_GROUPS; i++)
        largest = vec_max(scales[i], largest);
    vec_store_halves(halves, largest / 63);
    const vec inverse = vec_select(largest > 0, 63 / largest, vec_splat(0));
    for (size_t i = 0; i < K_GROUPS; i++)
        steps[i / 4] |= (uvec)ivec_of(nearest_within(inverse * scales[i], 0, 63)) << i % 4 * 8;
}

static void store_scales_and_mins(const float *values, unsigned bits, char *halves, char *lines)
{
    vec scales[K_GROUPS], mins[K_GROUPS];
    uvec steps[4] = {{0}};
    for (size_t group = 0; group < K_GROUPS; group++) {
        const struct grid grid = search_with_min(values + group * BLOCK * PANEL, bits);
        scales[group] = grid.scale;
        mins[group] = -grid.min;
    }
    share_unit(scales, halves, steps);
    share_unit(mins, halves + HALVES_BYTES, steps + 2);
    store_steps(K_SCALE_BITS, steps, 4, lines);
}

static void store_signed_scales(const float *values, char *halves, char *lines)
{
    vec scales[2 * K_GROUPS], extreme = vec_splat(0);
    uvec steps[4] = {{0}};
    for (size_t part = 0; part < 2 * (size_t)K_GROUPS; part++) {
        scales[part] = search_symmetric(values + part * (BLOCK / 2) * PANEL);
        extreme = farther(extreme, scales[part], true);
    }
    const ivec is_zero = vec_abs(extreme) < Q6_K_NEGLIGIBLE;
    const vec inverse = vec_select(is_zero, vec_splat(0), -128 / extreme);
    vec_store_halves(halves, vec_select(is_zero, vec_splat(0), 1 / inverse));
    for (size_t part = 0; part < 2 * (size_t)K_GROUPS; part++) {
        const ivec scale = ivec_of(nearest_within(inverse * scales[part], -128, 127));
        steps[part / 4] |= ((uvec)scale & 0xffu) << part % 4 * 8;
    }
    store_steps(8, steps, 4, lines);
}

#endif
