/* The parts of a register tile of rows x vectors sums, which all kinds of tile share. */
#ifndef KERNELS_TEMPLATES_TILE_H
#define KERNELS_TEMPLATES_TILE_H

#include "base/sizes.h"

/* Step i of a tile. The shorter side's operands stay in registers while the longer side's load. */
struct place {
    size_t row, column;
};

INLINE struct place place_of(size_t i, size_t rows, size_t columns)
{
    return columns > rows ? (struct place){i % rows, i / rows}
                          : (struct place){i / columns, i % columns};
}

/* Compilers would rather load a vector again for each use, which makes a tile wait on loads. */
INLINE vec held_for(size_t uses, vec value)
{
    if (uses > 1)
        HOLD(value);
    return value;
}

/* Left to choose, compilers move a full tile's sums from register to register, and spill one. */
INLINE vec add_product(size_t rows, size_t columns, vec a, vec b, vec sum)
{
    return rows > 1 && columns > 1 ? vec_fma_in_place(a, b, sum) : (vec)vec_fma(a, b, sum);
}

INLINE const char *vector_at(const void *panels, size_t panel_bytes, size_t vector)
{
    return (const char *)panels + vector / PANEL_VECTORS * panel_bytes +
           vector % PANEL_VECTORS * VECTOR_BYTES;
}

INLINE float *target_at(const struct target *target, size_t row, size_t vector)
{
    return target->rows[row] + vector / PANEL_VECTORS * target->panel_stride +
           vector % PANEL_VECTORS * VECTOR_FLOATS;
}

/* The same where each output takes 16 bits. */
INLINE const char *half_vector_at(const void *panels, size_t panel_bytes, size_t vector)
{
    return vector_at(panels, panel_bytes, vector) - vector % PANEL_VECTORS * (VECTOR_BYTES / 2);
}

/*
 * How a line holds floats. A lane of bf16 weights has two inputs; the last two have 16 bits each.
 */
enum reading { READ_F32, READ_LOW_BF16, READ_HIGH_BF16, READ_BF16, READ_F16 };

INLINE vec read_vector(enum reading reading, const void *panels, size_t panel_bytes, size_t vector)
{
    if (reading == READ_F16)
        return vec_load_halves(half_vector_at(panels, panel_bytes, vector));
    if (reading == READ_BF16)
        return vec_load_bf16(half_vector_at(panels, panel_bytes, vector));
    const uvec lanes = (uvec)vec_load(vector_at(panels, panel_bytes, vector));
    return (vec)(reading == READ_F32        ? lanes
                 : reading == READ_LOW_BF16 ? lanes << 16
                                            : lanes & 0xffff0000u);
}

INLINE void multiply_step(vec *sums, size_t rows, size_t vectors, const float *left,
                          size_t left_row, const void *right, size_t panel_bytes,
                          enum reading reading)
{
    vec lefts[TILE_ROWS], rights[ACCUMULATORS];
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++) {
        const struct place at = place_of(i, rows, vectors);
        vec *const sum = &sums[at.row * vectors + at.column];
        if (at.row == 0)
            rights[at.column] = held_for(rows, read_vector(reading, right, panel_bytes, at.column));
        if (at.column == 0)
            lefts[at.row] = vec_splat(left[at.row * left_row]);
        *sum = add_product(rows, vectors, lefts[at.row], rights[at.column], *sum);
    }
}

/* A small tile keeps several sets of sums, or each step would wait for the last. */
INLINE size_t sets_for(size_t count, size_t most, size_t accumulators)
{
    const size_t sets = count <= 2 ? 4 : count <= 8 ? 2 : 1;
    return size_min(size_min(sets, most), accumulators / count);
}

INLINE void add_sets(vec *sums, size_t count, size_t sets)
{
    UNROLLED
    for (size_t i = count; i < sets * count; i++)
        sums[i % count] += sums[i];
}

/* Into L1: on Intel's cores, asking L2 for a line that it has costs as much as loading it. */
INLINE const char *prefetch_line(const struct dense_tile *tile, size_t panels, const char *line)
{
    UNROLLED
    for (size_t panel = 0; panel < panels; panel++)
        __builtin_prefetch(line + panel * tile->prefetch.panel_bytes);
    return line + tile->prefetch.step;
}

INLINE void store_sums(vec *sums, size_t rows, size_t vectors, const struct dense_tile *tile)
{
    const struct target target = tile->target;
    if (tile->accumulate) {
        UNROLLED
        for (size_t i = 0; i < rows * vectors; i++)
            sums[i] += vec_load(target_at(&target, i / vectors, i % vectors));
    }
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++)
        vec_store(target_at(&target, i / vectors, i % vectors), sums[i]);
}

#endif
