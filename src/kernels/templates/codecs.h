/* Packed panels to floats and back. Each lane is one output, so no shuffles are needed. */
#ifndef KERNELS_TEMPLATES_CODECS_H
#define KERNELS_TEMPLATES_CODECS_H

#include <float.h>

#include "kernels/templates/tile.h"

static void decode_bf16(const char *packed, size_t inputs, float *panel)
{
    for (size_t k = 0; k < inputs; k += 2, packed += LINE_BYTES) {
        for (size_t lane = 0; lane < PANEL; lane += VECTOR_FLOATS) {
            const vec pair = vec_load(packed + 4 * lane);
            vec_store(panel + k * PANEL + lane, widen(pair, LOW_HALF));
            vec_store(panel + (k + 1) * PANEL + lane, widen(pair, HIGH_HALF));
        }
    }
}

/* To the nearest, and halves to even. */
INLINE uvec round_bf16(vec value)
{
    const uvec bits = (uvec)value;
    return (bits + 0x7fffu + (bits >> 16 & 1u)) & 0xffff0000u;
}

static void encode_bf16(const float *panel, size_t inputs, char *packed)
{
    for (size_t k = 0; k < inputs; k += 2, packed += LINE_BYTES)
        for (size_t lane = 0; lane < PANEL; lane += VECTOR_FLOATS)
            vec_store(packed + 4 * lane,
                      (vec)(round_bf16(vec_load(panel + k * PANEL + lane)) >> 16 |
                            round_bf16(vec_load(panel + (k + 1) * PANEL + lane))));
}

/* Which line of a block holds input k, and from which bit of a lane. */
INLINE size_t line_of(size_t k, bool is_q4)
{
    return (is_q4 ? k % (BLOCK / 2) : k) / 4;
}

INLINE unsigned shift_of(size_t k, bool is_q4)
{
    return (unsigned)(k % 4 * 8 + (is_q4 && k >= BLOCK / 2 ? 4 : 0));
}

INLINE void decode_block(const char *block, size_t lane, float *values, bool is_q4)
{
    const vec scale = vec_load_halves(block + 2 * lane);
    UNROLLED
    for (size_t k = 0; k < BLOCK; k++) {
        const uvec word =
            (uvec)vec_load(block + SCALES_BYTES + line_of(k, is_q4) * LINE_BYTES + 4 * lane);
        const ivec value = is_q4 ? (ivec)(word >> shift_of(k, true) & 15u) - Q4_BIAS
                                 : (ivec)(word << (24 - shift_of(k, false))) >> 24;
        vec_store(values + k * PANEL + lane, vec_of(value) * scale);
    }
}

/* Whichever is farther from zero, or else the first. Magnitudes are ordered as their bits are. */
INLINE vec farther(vec first, vec second, bool is_signed)
{
    const ivec is_second =
        is_signed ? (ivec)vec_abs(second) > (ivec)vec_abs(first) : (ivec)second > (ivec)first;
    return vec_select(is_second, second, first);
}

/* Q8_0 maps the largest magnitude to 127, and Q4_0 the value that has it to -8. */
INLINE vec block_scale(const float *values, bool is_q4)
{
    /* Four partial results shorten the chain of dependent steps. */
    enum { PARTS = 4, PART = BLOCK / PARTS };
    vec extremes[PARTS];
    UNROLLED
    for (size_t i = 0; i < BLOCK; i++) {
        const vec loaded = vec_load(values + (i % PARTS * PART + i / PARTS) * PANEL);
        const vec value = is_q4 ? loaded : vec_abs(loaded);
        extremes[i % PARTS] = i < PARTS ? value : farther(extremes[i % PARTS], value, is_q4);
    }
    const vec extreme = farther(farther(extremes[0], extremes[1], is_q4),
                                farther(extremes[2], extremes[3], is_q4), is_q4);
    return is_q4 ? extreme / -8.0f : extreme / 127.0f;
}

INLINE uvec quantise(vec scaled, bool is_q4)
{
    if (!is_q4)
        return (uvec)vec_round(scaled) & 0xffu;
    const ivec level = __builtin_convertvector(scaled + (Q4_BIAS + 0.5f), ivec);
    return (uvec)(level + (level > 15)); /* true is -1, and 16 the only level too high */
}

INLINE void encode_block(const float *values, size_t lane, char *block, bool is_q4)
{
    const vec scale = block_scale(values + lane, is_q4);
    const vec inverse = vec_select(vec_abs(scale) >= FLT_MIN, 1.0f / scale, vec_splat(0));
    vec_store_halves(block + 2 * lane, scale);
    uvec words[BLOCK / 4] = {{0}};
    UNROLLED
    for (size_t k = 0; k < BLOCK; k++)
        words[line_of(k, is_q4)] |= quantise(vec_load(values + k * PANEL + lane) * inverse, is_q4)
                                    << shift_of(k, is_q4);
    UNROLLED
    for (size_t line = 0; line <= line_of(BLOCK - 1, is_q4); line++)
        vec_store(block + SCALES_BYTES + line * LINE_BYTES + 4 * lane, (vec)words[line]);
}

#define DEFINE_BLOCK_CODEC(name, block_bytes, is_q4)                                               \
    static void decode_##name(const char *packed, size_t inputs, float *panel)                     \
    {                                                                                              \
        for (size_t k = 0; k < inputs; k += BLOCK, packed += (block_bytes))                        \
            for (size_t lane = 0; lane < PANEL; lane += VECTOR_FLOATS)                             \
                decode_block(packed, lane, panel + k * PANEL, is_q4);                              \
    }                                                                                              \
    static void encode_##name(const float *panel, size_t inputs, char *packed)                     \
    {                                                                                              \
        for (size_t k = 0; k < inputs; k += BLOCK, packed += (block_bytes))                        \
            for (size_t lane = 0; lane < PANEL; lane += VECTOR_FLOATS)                             \
                encode_block(panel + k * PANEL, lane, packed, is_q4);                              \
    }

DEFINE_BLOCK_CODEC(q8, Q8_BLOCK_BYTES, false)
DEFINE_BLOCK_CODEC(q4, Q4_BLOCK_BYTES, true)

#endif
