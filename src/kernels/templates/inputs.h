/* x in 8 bits, for templates/blocks.h. As in llama.cpp, it has a scale for each block of W. */
#ifndef KERNELS_TEMPLATES_INPUTS_H
#define KERNELS_TEMPLATES_INPUTS_H

#include <float.h>

#include "kernels/block_layout.h"

/* A dot product begins from its `start`, which takes the levels' bias out of it. */
struct input_block {
    int8_t values[BLOCK];
    float scale;
    union {
        int32_t start;
        float sum; /* of the values times the scale, which the min multiplies */
    };
};

/* A group's sum is SUM_RADIX x high + low, so that it multiplies the mins as inputs do levels. */
enum { SUM_RADIX = 64 };

struct input_superblock {
    int8_t values[SUPERBLOCK];
    float scale;
    union {
        int32_t starts[2 * K_GROUPS];
        struct {
            int8_t high[K_GROUPS], low[K_GROUPS];
        } sums;
    };
};

INLINE float input_scale(const float *x, size_t groups)
{
    vec largest = vec_splat(0);
    for (size_t group = 0; group < groups; group++, x += BLOCK) {
        UNROLLED
        for (size_t i = 0; i < BLOCK; i += VECTOR_FLOATS)
            largest = vec_max(largest, vec_abs(vec_load(x + i)));
    }
    return vec_largest(largest) / 127;
}

/* Returns sums of the values, in which each keeps its place among four neighbours. */
INLINE vec quantise_run(const float *x, size_t count, float scale, int8_t *values)
{
    const float inverse = scale >= FLT_MIN ? 1 / scale : 0;
    ivec sums = {0};
    UNROLLED
    for (size_t i = 0; i < count; i += VECTOR_FLOATS) {
        const ivec rounded = vec_round(vec_load(x + i) * inverse);
        ivec_store_bytes(values + i, rounded);
        sums += rounded;
    }
    return vec_of(sums);
}

INLINE int32_t whole_sum(vec sums)
{
    return (int32_t)vec_sum4(sums, sums, sums, sums)[0];
}

/* Narrow sums may wrap on the way. No run is so long that they would end beyond 16 bits. */
INLINE int32_t dot_start(struct block_format format, vec sums)
{
    static const float first_two[PANEL] = {1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0};
    const int32_t bias = format.bits == 8 ? Q8_BIAS : (int32_t)format.bias;
    if (!NARROW_DOTS || bias == 0)
        return bias == 0 ? 0 : -bias * whole_sum(sums);
    const vec first = sums * vec_load(first_two);
    const quad halves = (float)-bias * vec_sum4(first, sums - first, first, first);
    return (int32_t)(((uint32_t)(int32_t)halves[0] & 0xffffu) | (uint32_t)(int32_t)halves[1] << 16);
}

INLINE void quantise_block(struct block_format format, const float *x, struct input_block *block)
{
    const float scale = input_scale(x, 1);
    const vec sums = quantise_run(x, BLOCK, scale, block->values);
    block->scale = scale;
    if (format.has_min)
        block->sum = scale * (float)whole_sum(sums);
    else
        block->start = dot_start(format, sums);
}

INLINE void quantise_superblock(struct block_format format, const float *x,
                                struct input_superblock *block)
{
    const size_t run = format.has_min ? BLOCK : BLOCK / 2;
    const float scale = input_scale(x, K_GROUPS);
    block->scale = scale;
    for (size_t i = 0; i < SUPERBLOCK / run; i++) {
        const vec sums = quantise_run(x + i * run, run, scale, block->values + i * run);
        if (format.has_min) {
            block->sums.high[i] = (int8_t)(whole_sum(sums) / SUM_RADIX);
            block->sums.low[i] = (int8_t)(whole_sum(sums) % SUM_RADIX);
        } else {
            block->starts[i] = dot_start(format, sums);
        }
    }
}

INLINE void quantise_inputs(struct block_format format, const float *x, size_t count, void *blocks)
{
    const size_t length = (size_t)format.groups * BLOCK;
    float padded[SUPERBLOCK];
    if (count % length)
        memcpy(memset(padded, 0, length * sizeof(float)), x + count - count % length,
               count % length * sizeof(float));
    for (size_t i = 0; i * length < count; i++) {
        const float *const values = i < count / length ? x + i * length : padded;
        if (format.groups == 1)
            quantise_block(format, values, (struct input_block *)blocks + i);
        else
            quantise_superblock(format, values, (struct input_superblock *)blocks + i);
    }
}

#endif
