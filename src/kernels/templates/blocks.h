/*
 * Matmuls with llama.cpp's integer types, which block_layout.h describes. The including file adds
 * these to its vector header, and gets BLOCK_FAMILY.
 *
 *   BLOCK_FAMILY, BLOCK_NAME, BLOCK_ROWS, BLOCK_ACCUMULATORS
 *   q8_dot(sum, weights, x)   sum + the four products in each lane; weights are signed, and it
 *                             may treat each as Q8_BIAS more
 *   level_dot(sum, levels, x) the same for weights of 0 to 63
 *   level_total(sum)          optional, if level_dot is narrow: it then sums the first two products
 *                             and the last two in 16 bits each, and this adds those halves
 *   pair_dot(sum, weights, x) optional: two outputs by two rows, each of eight signed bytes
 */
#ifdef level_total
enum { NARROW_DOTS = true };
#else
enum { NARROW_DOTS = false };
#define level_total(sum) (sum)
#endif

#include "kernels/templates/inputs.h"
#include "kernels/templates/levels.h"
#include "kernels/templates/tile.h"

/* A tile's size, and where it has got to. */
struct block_walk {
    struct block_format format;
    size_t rows, panels, vectors;
    const struct dense_tile *tile;
    const char *x, *weights, *ahead;
};

INLINE const void *row_at(const struct block_walk *walk, size_t row)
{
    return walk->x + row * walk->tile->x_row;
}

INLINE const char *lanes_at(const struct block_walk *walk, size_t offset, size_t vector)
{
    return vector_at(walk->weights + offset, walk->tile->panel_bytes, vector);
}

/* The block's f16 scales, or its mins. */
INLINE vec halves_at(const struct block_walk *walk, bool are_mins, size_t vector)
{
    return vec_load_halves(half_vector_at(walk->weights + (are_mins ? HALVES_BYTES : 0),
                                          walk->tile->panel_bytes, vector));
}

INLINE ivec levels_at(const struct block_walk *walk, size_t group, unsigned step, size_t vector)
{
    const char *const lines = lanes_at(walk, format_group_offset(walk->format, group), vector);
    return (ivec)held_for(walk->rows, (vec)load_step(walk->format.bits, lines, step));
}

INLINE const int8_t *values_at(const struct block_walk *walk, size_t row, size_t group,
                               unsigned step)
{
    return (const int8_t *)row_at(walk, row) + group * BLOCK + (size_t)step * 4;
}

INLINE void add_step(ivec *dots, const struct block_walk *walk, size_t first_row, size_t group,
                     unsigned step)
{
    const size_t rows = walk->rows - first_row;
    ivec inputs[BLOCK_ROWS], weights[BLOCK_ACCUMULATORS];
    UNROLLED
    for (size_t i = 0; i < rows * walk->vectors; i++) {
        const struct place at = place_of(i, rows, walk->vectors);
        ivec *const dot = &dots[(first_row + at.row) * walk->vectors + at.column];
        if (at.row == 0)
            weights[at.column] = levels_at(walk, group, step, at.column);
        if (at.column == 0)
            inputs[at.row] = ivec_splat_bytes(values_at(walk, first_row + at.row, group, step));
        // NOLINTNEXTLINE(bugprone-branch-clone): some CPUs have one instruction for both
        *dot = walk->format.bits == 8 ? q8_dot(*dot, weights[at.column], inputs[at.row])
                                      : level_dot(*dot, weights[at.column], inputs[at.row]);
        /* Or the compiler regroups the additions, and runs out of registers. */
        HOLD(*dot);
    }
}

#ifdef pair_dot
#include "kernels/templates/row_pairs.h"
#else
#define add_row_pairs(dots, walk, group, first_step, steps) 0
#define fastest_dot(is_q8) ((is_q8) ? q8_dot : level_dot)
enum { ROWS_IN_DOT = 1 };
#endif

/* Adds some steps of a group to `dots`, and leaves those as plain integers. */
INLINE void dot_run(ivec *dots, struct block_walk *walk, size_t group, unsigned first_step,
                    unsigned steps)
{
    const unsigned bits = walk->format.bits;
    const size_t paired_rows = add_row_pairs(dots, walk, group, first_step, steps);
    UNROLLED
    for (unsigned step = first_step; step < first_step + steps; step++) {
        if ((step + 1) * bits / 8 > step * bits / 8)
            walk->ahead = prefetch_line(walk->tile, walk->panels, walk->ahead);
        add_step(dots, walk, paired_rows, group, step);
    }
    if (bits == 8)
        return;
    UNROLLED
    for (size_t i = 0; i < walk->rows * walk->vectors; i++)
        dots[i] = level_total(dots[i]);
}

/*
 * Q6_K has two scales in a group. Narrow sums of 5 bits without a bias would overflow in one run.
 */
INLINE unsigned runs_in_group(struct block_format format)
{
    return format.bits == 6 || (NARROW_DOTS && format.bits == 5 && format.has_min) ? 2 : 1;
}

INLINE void add_block(vec *sums, struct block_walk *walk)
{
    const size_t vectors = walk->vectors, count = walk->rows * vectors;
    const unsigned runs = runs_in_group(walk->format);
    UNROLLED
    for (unsigned run = 0; run < runs; run++) {
        ivec dots[BLOCK_ACCUMULATORS];
        UNROLLED
        for (size_t i = 0; i < count; i++) {
            const struct input_block *const x = row_at(walk, i / vectors);
            dots[i] = (ivec){0} + (walk->format.has_min ? 0 : x->start);
        }
        dot_run(dots, walk, 0, run * GROUP_STEPS / runs, GROUP_STEPS / runs);
        UNROLLED
        for (size_t i = 0; i < count; i++) {
            const struct input_block *const x = row_at(walk, i / vectors);
            sums[i] =
                vec_fma(vec_of(dots[i]) * x->scale, halves_at(walk, false, i % vectors), sums[i]);
            if (walk->format.has_min && run == 0)
                sums[i] = vec_fma(vec_splat(x->sum), halves_at(walk, true, i % vectors), sums[i]);
        }
    }
}

/* `totals` are in units of the superblock's scales. */
INLINE void add_group(vec *totals, struct block_walk *walk, size_t group)
{
    const struct block_format format = walk->format;
    const size_t vectors = walk->vectors, count = walk->rows * vectors;
    const unsigned runs = runs_in_group(format);
    UNROLLED
    for (unsigned run = 0; run < runs; run++) {
        const size_t part = format.has_min ? group : 2 * group + run;
        ivec dots[BLOCK_ACCUMULATORS];
        UNROLLED
        for (size_t i = 0; i < count; i++) {
            const struct input_superblock *const x = row_at(walk, i / vectors);
            dots[i] = (ivec){0} + (format.has_min ? 0 : x->starts[part]);
        }
        dot_run(dots, walk, group, run * GROUP_STEPS / runs, GROUP_STEPS / runs);
        UNROLLED
        for (size_t i = 0; i < count; i++) {
            const char *const lines = lanes_at(walk, format_halves_bytes(format), i % vectors);
            totals[i] = vec_fma(vec_of(dots[i]), load_part_scale(format, lines, part), totals[i]);
        }
    }
}

INLINE ivec dot_with_mins(const char *scale_lines, const int8_t *eight)
{
    const ivec first =
        level_dot((ivec){0}, (ivec)load_mins(scale_lines, false), ivec_splat_bytes(eight));
    return level_total(
        level_dot(first, (ivec)load_mins(scale_lines, true), ivec_splat_bytes(eight + 4)));
}

INLINE void add_superblock(vec *sums, struct block_walk *walk)
{
    const size_t vectors = walk->vectors, count = walk->rows * vectors;
    vec totals[BLOCK_ACCUMULATORS];
    vec_clear(totals, count);
    ROLLED
    for (size_t group = 0; group < K_GROUPS; group++)
        add_group(totals, walk, group);
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        const struct input_superblock *const x = row_at(walk, i / vectors);
        vec total = totals[i] * halves_at(walk, false, i % vectors);
        if (walk->format.has_min) {
            const char *const lines =
                lanes_at(walk, format_halves_bytes(walk->format), i % vectors);
            const ivec mins =
                dot_with_mins(lines, x->sums.high) * SUM_RADIX + dot_with_mins(lines, x->sums.low);
            total = vec_fma(vec_of(mins), -halves_at(walk, true, i % vectors), total);
        }
        sums[i] = vec_fma(total, vec_splat(x->scale), sums[i]);
    }
}

INLINE void block_tile(size_t rows, size_t panels, const struct dense_tile *tile,
                       struct block_format format)
{
    struct block_walk walk = {format, rows,    panels,        panels * PANEL_VECTORS,
                              tile,   tile->x, tile->weights, tile->prefetch.start};
    vec sums[BLOCK_ACCUMULATORS];
    vec_clear(sums, rows * walk.vectors);
    for (size_t left = tile->depth; left > 0; left--) {
        UNROLLED
        for (size_t line = 0; line <= format_scale_lines(format); line++)
            walk.ahead = prefetch_line(tile, panels, walk.ahead);
        walk.ahead -= format.has_min ? 0 : tile->prefetch.step / 2; /* half a line of scales */
        if (format.groups == 1)
            add_block(sums, &walk);
        else
            add_superblock(sums, &walk);
        walk.x += format.groups == 1 ? sizeof(struct input_block) : sizeof(struct input_superblock);
        walk.weights += format_group_offset(format, format.groups);
    }
    store_sums(sums, rows, walk.vectors, tile);
}

/* Volatile operands keep every product in the loop. */
UNINSTRUMENTED INLINE size_t spin_blocks(size_t iterations, bool is_q8)
{
    volatile ivec one = 0x01010101 + (ivec){0};
    ivec sums[BLOCK_ACCUMULATORS] = {{0}};
    const ivec weights[2] = {one, one};
    for (size_t iteration = 0; iteration < iterations; iteration++) {
        ivec x = {0};
        UNROLLED
        for (size_t i = 0; i < BLOCK_ACCUMULATORS; i++) {
            x = i % 2 ? x : one;
            // NOLINTNEXTLINE(bugprone-branch-clone)
            sums[i] = fastest_dot(is_q8)(sums[i], weights[i % 2], x);
        }
    }
    UNROLLED
    for (size_t i = 0; i < BLOCK_ACCUMULATORS; i++)
        one = sums[i];
    return iterations * BLOCK_ACCUMULATORS * VECTOR_BYTES * ROWS_IN_DOT;
}

UNINSTRUMENTED static size_t spin_q8(size_t iterations)
{
    return spin_blocks(iterations, true);
}

UNINSTRUMENTED static size_t spin_levels(size_t iterations)
{
    return spin_blocks(iterations, false);
}

#define DEFINE_FORMAT(dtype, name, ...)                                                            \
    INLINE void name##_tile(size_t rows, size_t panels, const struct dense_tile *tile)             \
    {                                                                                              \
        block_tile(rows, panels, tile, (struct block_format){__VA_ARGS__});                        \
    }                                                                                              \
    DEFINE_TILES(name##_tile, dense_tile, BLOCK_ROWS, BLOCK_ACCUMULATORS)                          \
    static void quantise_for_##name(const float *x, size_t count, void *blocks)                    \
    {                                                                                              \
        quantise_inputs((struct block_format){__VA_ARGS__}, x, count, blocks);                     \
    }
EACH_BLOCK_FORMAT(DEFINE_FORMAT)

#define LIST_FORMAT(dtype, name, bits, groups, ...)                                                \
    [dtype] = &(const struct dense_family){                                                        \
        BLOCK_NAME,                                                                                \
        {BLOCK_ROWS, (size_t)BLOCK_ACCUMULATORS * VECTOR_FLOATS},                                  \
        LIST_TILES(name##_tile),                                                                   \
        {(groups) == 1 ? 5 : 8,                                                                    \
         (groups) == 1 ? sizeof(struct input_block) : sizeof(struct input_superblock),             \
         quantise_for_##name},                                                                     \
        (bits) == 8 ? spin_q8 : spin_levels},

const struct dense_families BLOCK_FAMILY = {{EACH_BLOCK_FORMAT(LIST_FORMAT)}};
