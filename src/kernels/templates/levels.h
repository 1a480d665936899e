/* Reading and writing the parts of a block in block_layout.h, for one vector of outputs. */
#ifndef KERNELS_TEMPLATES_LEVELS_H
#define KERNELS_TEMPLATES_LEVELS_H

#include "kernels/block_layout.h"

/* `lines` points to these outputs' lanes in the first line. */
INLINE uvec load_step(unsigned bits, const char *lines, unsigned step)
{
    uvec levels = {0};
    UNROLLED
    for (unsigned i = 0; i < MOST_PIECES; i++) {
        const struct piece piece = step_piece(bits, step, i);
        if (piece.width > 0)
            levels |=
                (uvec)vec_load(lines + (size_t)piece.line * LINE_BYTES) >> (piece.from - piece.to) &
                piece_mask(piece);
    }
    return levels;
}

INLINE void store_steps(unsigned bits, const uvec *steps, unsigned count, char *lines)
{
    uvec words[GROUP_STEPS] = {{0}};
    UNROLLED
    for (unsigned i = 0; i < count * MOST_PIECES; i++) {
        const struct piece piece = step_piece(bits, i / MOST_PIECES, i % MOST_PIECES);
        words[piece.line] |= (steps[i / MOST_PIECES] & piece_mask(piece))
                             << (piece.from - piece.to);
    }
    UNROLLED
    for (size_t line = 0; line < count * bits / 8; line++)
        vec_store(lines + line * LINE_BYTES, (vec)words[line]);
}

/* A K type's integer scale of group `part`, or in Q6_K of that half of a group. */
INLINE vec load_part_scale(struct block_format format, const char *scale_lines, size_t part)
{
    const uvec word = (uvec)vec_load(scale_lines + part / 4 * LINE_BYTES);
    const unsigned shift = (unsigned)part % 4 * 8;
    return vec_of(format.has_min ? (ivec)(word >> shift & 63u)
                                 : (ivec)(word << (24 - shift)) >> 24);
}

/* The integer mins of Q4_K's or Q5_K's first four groups, or last four, in a byte each. */
INLINE uvec load_mins(const char *scale_lines, bool are_last)
{
    return are_last ? load_step(K_SCALE_BITS, scale_lines, 3)
                    : load_step(K_SCALE_BITS, scale_lines, 2);
}

#endif
