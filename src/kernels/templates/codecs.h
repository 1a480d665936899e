/* Packed panels to floats and back. Each lane is one output, so no shuffles are needed. */
#ifndef KERNELS_TEMPLATES_CODECS_H
#define KERNELS_TEMPLATES_CODECS_H

#include <float.h>

#include "kernels/templates/scale_search.h"
#include "kernels/templates/tile.h"

/* Each function below takes one block of a vector of outputs, from this `lane` on. */

INLINE void decode_bf16_block(const char *block, size_t lane, float *values)
{
    vec_store(values, read_vector(READ_LOW_BF16, block + 4 * lane, 0, 0));
    vec_store(values + PANEL, read_vector(READ_HIGH_BF16, block + 4 * lane, 0, 0));
}

INLINE void encode_bf16_block(const float *values, size_t lane, char *block)
{
    vec_store(block + 4 * lane, (vec)((uvec)vec_round_to_bf16(input_at(values, 0)) >> 16 |
                                      (uvec)vec_round_to_bf16(input_at(values, 1))));
}

INLINE void decode_f16_block(const char *block, size_t lane, float *values)
{
    vec_store(values, vec_load_halves(block + 2 * lane));
    vec_store(values + PANEL, vec_load_halves(block + HALVES_BYTES + 2 * lane));
}

INLINE void encode_f16_block(const float *values, size_t lane, char *block)
{
    vec_store_halves(block + 2 * lane, input_at(values, 0));
    vec_store_halves(block + HALVES_BYTES + 2 * lane, input_at(values, 1));
}

INLINE void decode_nf4_block(const char *block, size_t lane, float *values)
{
    const vec scale = vec_load(block + NF4_SCALES + 4 * lane);
    for (size_t line = 0; line < NF4_LINES; line++) {
        const uvec word = (uvec)vec_load(block + line * LINE_BYTES + 4 * lane);
        UNROLLED
        for (unsigned shift = 0; shift < 32; shift += 4, values += PANEL)
            vec_store(values, vec_look_up(nf4_values, word >> shift) * scale);
    }
}

/* As bitsandbytes: the largest magnitude becomes 1, and a tie takes the lower level. */
INLINE void encode_nf4_block(const float *values, size_t lane, char *block)
{
    const vec scale = extreme_of(values, NF4_BLOCK, false);
    const vec inverse = vec_select(scale >= FLT_MIN, 1 / scale, vec_splat(0));
    vec_store(block + NF4_SCALES + 4 * lane, scale);
    for (size_t line = 0; line < NF4_LINES; line++) {
        uvec word = {0};
        for (unsigned shift = 0; shift < 32; shift += 4, values += PANEL) {
            ivec level = {0};
            UNROLLED
            for (size_t i = 0; i < 15; i++) /* true is -1 */
                level -= vec_load(values) * inverse > (nf4_values[i] + nf4_values[i + 1]) / 2;
            word |= (uvec)level << shift;
        }
        vec_store(block + line * LINE_BYTES + 4 * lane, (vec)word);
    }
}

/* Of one half of a group. */
INLINE struct grid load_grid(struct block_format format, const char *block, size_t lane,
                             size_t group, size_t half)
{
    const char *const lines = block + format_halves_bytes(format) + 4 * lane;
    struct grid grid = {vec_load_halves(block + 2 * lane),
                        format.has_min ? vec_load_halves(block + HALVES_BYTES + 2 * lane)
                                       : vec_splat(0)};
    if (format.groups > 1)
        grid.scale *= load_part_scale(format, lines, format.has_min ? group : 2 * group + half);
    if (format.groups > 1 && format.has_min)
        grid.min *= -vec_of((ivec)(load_mins(lines, group >= 4) >> group % 4 * 8 & 0xffu));
    return grid;
}

INLINE void decode_levels(struct block_format format, const char *block, size_t lane, float *values)
{
    ROLLED
    for (size_t group = 0; group < format.groups; group++, values += (size_t)BLOCK * PANEL) {
        const char *const lines = block + format_group_offset(format, group) + 4 * lane;
        const struct grid grids[2] = {load_grid(format, block, lane, group, 0),
                                      load_grid(format, block, lane, group, 1)};
        UNROLLED
        for (size_t k = 0; k < BLOCK; k++) {
            const uvec step = load_step(format.bits, lines, (unsigned)k / 4);
            const ivec level = format.bits == 8
                                   ? (ivec)(step << (24 - k % 4 * 8)) >> 24
                                   : (ivec)(step >> k % 4 * 8 & 0xffu) - (int32_t)format.bias;
            const vec value = vec_of(level) * grids[k / (BLOCK / 2)].scale;
            vec_store(values + k * PANEL, format.has_min ? value + grids[0].min : value);
        }
    }
}

/* The byte to store. In all but the K types, the grid is unrounded and has its scale inverted. */
INLINE uvec level_of(struct block_format format, struct grid grid, vec value)
{
    const int32_t top = (1 << format.bits) - 1, bias = (int32_t)format.bias;
    if (format.has_min)
        value -= grid.min;
    if (format.groups > 1)
        return (
            uvec)(ivec_of(nearest_within(value / grid.scale, (float)-bias, (float)(top - bias))) +
                  bias);
    if (format.bits == 8)
        return (uvec)vec_round(value * grid.scale) & 0xffu;
    const ivec level = ivec_of(value * grid.scale + ((float)bias + 0.5f));
    return (uvec)(level + (level > top)); /* true is -1, and none is higher by more */
}

INLINE struct grid store_plain_grid(struct block_format format, const float *values, char *halves)
{
    const struct grid grid = plain_grid(format, values);
    vec_store_halves(halves, grid.scale);
    if (format.has_min)
        vec_store_halves(halves + HALVES_BYTES, grid.min);
    return (struct grid){vec_select(vec_abs(grid.scale) >= FLT_MIN, 1 / grid.scale, vec_splat(0)),
                         grid.min};
}

INLINE void encode_levels(struct block_format format, const float *values, size_t lane, char *block)
{
    char *const scale_lines = block + format_halves_bytes(format) + 4 * lane;
    struct grid grids[2];
    if (format.groups == 1)
        grids[0] = grids[1] = store_plain_grid(format, values, block + 2 * lane);
    else if (format.has_min)
        store_scales_and_mins(values, format.bits, block + 2 * lane, scale_lines);
    else
        store_signed_scales(values, block + 2 * lane, scale_lines);
    ROLLED
    for (size_t group = 0; group < format.groups; group++, values += (size_t)BLOCK * PANEL) {
        uvec steps[GROUP_STEPS] = {{0}};
        for (size_t half = 0; format.groups > 1 && half < 2; half++)
            grids[half] = load_grid(format, block, lane, group, half);
        UNROLLED
        for (size_t k = 0; k < BLOCK; k++)
            steps[k / 4] |= level_of(format, grids[k / (BLOCK / 2)], input_at(values, k))
                            << k % 4 * 8;
        store_steps(format.bits, steps, GROUP_STEPS,
                    block + format_group_offset(format, group) + 4 * lane);
    }
}

#define DEFINE_CODEC(name, block_inputs, block_bytes)                                              \
    static void decode_##name(const char *packed, size_t inputs, float *panel)                     \
    {                                                                                              \
        for (size_t k = 0; k < inputs; k += (block_inputs), packed += (block_bytes))               \
            for (size_t lane = 0; lane < PANEL; lane += VECTOR_FLOATS)                             \
                decode_##name##_block(packed, lane, panel + k * PANEL + lane);                     \
    }                                                                                              \
    static void encode_##name(const float *panel, size_t inputs, char *packed)                     \
    {                                                                                              \
        for (size_t k = 0; k < inputs; k += (block_inputs), packed += (block_bytes))               \
            for (size_t lane = 0; lane < PANEL; lane += VECTOR_FLOATS)                             \
                encode_##name##_block(panel + k * PANEL + lane, lane, packed);                     \
    }

#define DEFINE_LEVELS_CODEC(dtype, name, bits, groups, ...)                                        \
    INLINE void decode_##name##_block(const char *block, size_t lane, float *values)               \
    {                                                                                              \
        decode_levels((struct block_format){bits, groups, __VA_ARGS__}, block, lane, values);      \
    }                                                                                              \
    INLINE void encode_##name##_block(const float *values, size_t lane, char *block)               \
    {                                                                                              \
        encode_levels((struct block_format){bits, groups, __VA_ARGS__}, values, lane, block);      \
    }                                                                                              \
    DEFINE_CODEC(name, (size_t)BLOCK *(groups),                                                    \
                 format_group_offset((struct block_format){bits, groups, __VA_ARGS__}, groups))

DEFINE_CODEC(bf16, 2, LINE_BYTES)
DEFINE_CODEC(f16, 2, LINE_BYTES)
DEFINE_CODEC(nf4, NF4_BLOCK, NF4_BLOCK_BYTES)
EACH_BLOCK_FORMAT(DEFINE_LEVELS_CODEC)

#define LIST_CODEC(dtype, name, ...) [dtype] = {decode_##name, encode_##name},
#define LIST_CODECS                                                                                \
    LIST_CODEC(LORAPROF_BF16, bf16, )                                                              \
    LIST_CODEC(LORAPROF_BF16_BF16, bf16, )                                                         \
    LIST_CODEC(LORAPROF_F16, f16, ) LIST_CODEC(LORAPROF_NF4, nf4, ) EACH_BLOCK_FORMAT(LIST_CODEC)

#endif
