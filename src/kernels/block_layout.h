/*
 * How a panel holds one block of llama.cpp's integer types. Each output has a lane of 32 bits in
 * every line, and a weight is scale x (level - bias) + min.
 *
 *   PANEL f16 scales, and as many f16 mins if the type has them
 *   in a K type, lines with the integers that multiply those for each part of the block
 *   for each group of BLOCK inputs, `bits` lines of levels
 *
 * A step is four neighbouring levels, one in each byte of a lane. The bits are those of the file's
 * block, moved so that most steps take one mask to read.
 */
#ifndef KERNELS_BLOCK_LAYOUT_H
#define KERNELS_BLOCK_LAYOUT_H

#include "kernels/family.h"

#define LAYOUT_FUNCTION static inline __attribute__((always_inline))
#define EACH_BYTE 0x01010101u

enum {
    GROUP_STEPS = BLOCK / 4,
    HALVES_BYTES = PANEL * 2,
    MOST_PIECES = 3,
    K_GROUPS = SUPERBLOCK / BLOCK,
    /* Q4_K and Q5_K hold eight scales and then eight mins, like the levels of four steps. */
    K_SCALE_BITS = 6,
};

struct block_format {
    unsigned bits, groups, bias; /* Q8_0 stores level - bias, as a signed byte */
    bool has_min;
};

/* The type, its name in identifiers, and the members of struct block_format. */
#define EACH_BLOCK_FORMAT(X)                                                                       \
    X(LORAPROF_Q8_0, q8_0, 8, 1, 128, false)                                                       \
    X(LORAPROF_Q4_0, q4_0, 4, 1, 8, false)                                                         \
    X(LORAPROF_Q4_1, q4_1, 4, 1, 0, true)                                                          \
    X(LORAPROF_Q5_0, q5_0, 5, 1, 16, false)                                                        \
    X(LORAPROF_Q5_1, q5_1, 5, 1, 0, true)                                                          \
    X(LORAPROF_Q4_K, q4_k, 4, K_GROUPS, 0, true)                                                   \
    X(LORAPROF_Q5_K, q5_k, 5, K_GROUPS, 0, true)                                                   \
    X(LORAPROF_Q6_K, q6_k, 6, K_GROUPS, 32, false)

LAYOUT_FUNCTION size_t format_halves_bytes(struct block_format format)
{
    return format.has_min ? 2 * HALVES_BYTES : HALVES_BYTES;
}

/* Q6_K has a signed byte for each half of a group. */
LAYOUT_FUNCTION size_t format_scale_lines(struct block_format format)
{
    return format.groups == 1 ? 0 : format.has_min ? 3 : 4;
}

/* With `group` past the last, this is the size of the block. */
LAYOUT_FUNCTION size_t format_group_offset(struct block_format format, size_t group)
{
    return format_halves_bytes(format) +
           (format_scale_lines(format) + group * format.bits) * LINE_BYTES;
}

/* Some bits of each byte of a line, which are a step's bits from `to` on. */
struct piece {
    unsigned line, from, width, to;
};

/* The width is 0 past the step's last piece. `from` is never less than `to`. */
LAYOUT_FUNCTION struct piece step_piece(unsigned bits, unsigned step, unsigned index)
{
    if (bits == 6 && step % 4 == 3)
        return (struct piece){step / 4 * 3 + index, 6, 2, 2 * index};
    if (bits == 5 && step >= 5 && index == 0)
        return (struct piece){step - 5, 5, 3, 0};
    if (bits == 5 && step == 7)
        return (struct piece){2 + index, 5, 1, 2 + index};
    if (bits == 5 && step >= 5 && index == 1)
        return (struct piece){step - 2, 6, 2, 3};
    if (index > 0)
        return (struct piece){0};
    if (bits == 4)
        return (struct piece){step / 2, step % 2 * 4, 4, 0};
    return (struct piece){bits == 6 ? step - step / 4 : step, 0, bits, 0};
}

/* The piece's bits, where they lie in a step. */
LAYOUT_FUNCTION uint32_t piece_mask(struct piece piece)
{
    return EACH_BYTE * ((1u << piece.width) - 1) << piece.to;
}

/* NF4 has lines of eight levels in each lane, the first in the low bits, and then f32 scales. */
enum {
    NF4_BLOCK = 64,
    NF4_LINES = NF4_BLOCK / 8,
    NF4_SCALES = NF4_LINES * LINE_BYTES,
    NF4_BLOCK_BYTES = NF4_SCALES + LINE_BYTES
};

/* The quantiles of a normal distribution that QLoRA defines, scaled to end at 1. */
static const float nf4_values[16] = {-1.0f,        -0.6961928f,  -0.52507305f,  -0.3949175f,
                                     -0.28444138f, -0.18477343f, -0.091050036f, 0.0f,
                                     0.0795803f,   0.1609302f,   0.2461123f,    0.33791524f,
                                     0.44070983f,  0.562617f,    0.72295684f,   1.0f};

#endif
