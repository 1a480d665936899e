/* The parts of a register tile of rows x vectors sums, which all kinds of tile share. */
#ifndef KERNELS_TEMPLATES_TILE_H
#define KERNELS_TEMPLATES_TILE_H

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

/* A lane of bf16 weights holds two inputs. */
enum lane { WHOLE_LANE, LOW_HALF, HIGH_HALF };

INLINE vec widen(vec lanes, enum lane part)
{
    if (part == WHOLE_LANE)
        return lanes;
    return (vec)(part == LOW_HALF ? (uvec)lanes << 16 : (uvec)lanes & 0xffff0000u);
}

INLINE void multiply_step(vec *sums, size_t rows, size_t vectors, const float *left,
                          size_t left_row, const void *right, size_t panel_bytes, enum lane part)
{
    vec lefts[TILE_ROWS], rights[ACCUMULATORS];
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++) {
        const struct place at = place_of(i, rows, vectors);
        vec *const sum = &sums[at.row * vectors + at.column];
        if (at.row == 0)
            rights[at.column] =
                held_for(rows, widen(vec_load(vector_at(right, panel_bytes, at.column)), part));
        if (at.column == 0)
            lefts[at.row] = vec_splat(left[at.row * left_row]);
        *sum = add_product(rows, vectors, lefts[at.row], rights[at.column], *sum);
    }
}

INLINE void multiply(vec *sums, size_t rows, size_t vectors, struct product product)
{
    for (size_t k = 0; k < product.depth; k++)
        multiply_step(sums, rows, vectors, product.left + k * product.left_step, product.left_row,
                      product.right + k * product.right_step, product.right_panel * sizeof(float),
                      WHOLE_LANE);
}

/* Into L1: on Intel's cores, asking L2 for a line that it has costs as much as loading it. */
INLINE const char *prefetch_line(const struct dense_tile *tile, size_t panels, const char *line)
{
    UNROLLED
    for (size_t panel = 0; panel < panels; panel++)
        __builtin_prefetch(line + panel * tile->prefetch.panel_bytes);
    return line + tile->prefetch.step;
}

/* After the matmul with W: adds the adapter and earlier sums, applies DoRA's gains, and stores. */
INLINE void finish_dense(vec *sums, size_t rows, size_t vectors, const struct dense_tile *tile)
{
    multiply(sums, rows, vectors, tile->low_rank);
    const struct target target = tile->target;
    if (tile->accumulate) {
        UNROLLED
        for (size_t i = 0; i < rows * vectors; i++)
            sums[i] += vec_load(target_at(&target, i / vectors, i % vectors));
    }
    if (tile->gains) {
        UNROLLED
        for (size_t i = 0; i < rows * vectors; i++)
            sums[i] *=
                vec_load(vector_at(tile->gains, target.panel_stride * sizeof(float), i % vectors));
    }
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++)
        vec_store(target_at(&target, i / vectors, i % vectors), sums[i]);
}

#endif
