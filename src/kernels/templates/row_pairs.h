/* For templates/blocks.h, on vectors of four lanes that have pair_dot(). */
#ifndef KERNELS_TEMPLATES_ROW_PAIRS_H
#define KERNELS_TEMPLATES_ROW_PAIRS_H

#define fastest_dot(is_q8) ((void)(is_q8), pair_dot)
enum { ROWS_IN_DOT = 2 };

/* Two rows by four outputs become two squares of two by two, and back. */
INLINE void swap_corners(ivec *dots, size_t pairs, size_t vectors)
{
    UNROLLED
    for (size_t i = 0; i < pairs * vectors; i++) {
        ivec *const at = &dots[i / vectors * 2 * vectors + i % vectors];
        const ivec first = at[0], second = at[vectors];
        at[0] = (ivec){first[0], first[1], second[0], second[1]};
        at[vectors] = (ivec){first[2], first[3], second[2], second[3]};
    }
}

INLINE void add_step_pair(ivec *dots, const struct block_walk *walk, size_t group, unsigned step)
{
    const size_t vectors = walk->vectors;
    UNROLLED
    for (size_t i = 0; i < walk->rows / 2 * vectors; i++) {
        const size_t row = i / vectors * 2, vector = i % vectors;
        const ivec a = levels_at(walk, group, step, vector);
        const ivec b = levels_at(walk, group, step + 1, vector);
        int64_t __attribute__((vector_size(VECTOR_BYTES))) x = {0};
        UNROLLED
        for (size_t half = 0; half < 2; half++) {
            int64_t eight;
            memcpy(&eight, values_at(walk, row + half, group, step), sizeof eight);
            x[half] = eight;
        }
        ivec *const at = &dots[row * vectors + vector];
        at[0] = pair_dot(at[0], (ivec){a[0], b[0], a[1], b[1]}, (ivec)x);
        at[vectors] = pair_dot(at[vectors], (ivec){a[2], b[2], a[3], b[3]}, (ivec)x);
    }
}

/* Does add_step() for all rows but an odd last one, and returns their number. */
INLINE size_t add_row_pairs(ivec *dots, const struct block_walk *walk, size_t group,
                            unsigned first_step, unsigned steps)
{
    swap_corners(dots, walk->rows / 2, walk->vectors);
    UNROLLED
    for (unsigned step = first_step; step < first_step + steps; step += 2)
        add_step_pair(dots, walk, group, step);
    swap_corners(dots, walk->rows / 2, walk->vectors);
    return walk->rows / 2 * 2;
}

#endif
