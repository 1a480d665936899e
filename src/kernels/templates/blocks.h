/*
 * Matmuls with Q8_0 and Q4_0 weights. A lane holds four neighbouring inputs of one output. The
 * including file adds these to its vector header, and gets BLOCK_FAMILY.
 *
 *   BLOCK_FAMILY, BLOCK_NAME, BLOCK_ROWS, BLOCK_ACCUMULATORS
 *   q8_dot(sum, weights, x)   sum + the four products in each lane; weights are signed, and it
 *                             may treat each as Q8_BIAS more
 *   q4_dot(sum, nibbles, x)   the same for weights of 0 to 15; the sum may be in a form of its own
 *   q4_total(sum)             that form, after 8 steps at most, as int32
 *   NIBBLES_ARE_BYTES         in place of the last two, where q8_dot has no bias and will do
 */
#include <float.h>

#include "kernels/templates/tile.h"

#ifdef NIBBLES_ARE_BYTES
#define q4_total(sum) (sum)
INLINE ivec q4_dot(ivec sum, ivec nibbles, ivec x)
{
    return q8_dot(sum, nibbles, x);
}
#endif

enum { BLOCK_STEPS = BLOCK / 4 };

INLINE void quantise_block(const float *x, int bias, struct input_block *block)
{
    vec largest = vec_splat(0), sum = largest;
    UNROLLED
    for (size_t i = 0; i < BLOCK; i += VECTOR_FLOATS)
        largest = vec_max(largest, vec_abs(vec_load(x + i)));
    const float scale = vec_largest(largest) / 127;
    const float inverse = scale >= FLT_MIN ? 1 / scale : 0;
    UNROLLED
    for (size_t i = 0; i < BLOCK; i += VECTOR_FLOATS) {
        const vec scaled = vec_load(x + i) * inverse;
        ivec_store_bytes(block->values + i, vec_round(scaled));
        sum += vec_of(vec_round(scaled));
    }
    block->scale = scale;
    block->offset = (float)-bias * scale * vec_sum4(sum, sum, sum, sum)[0];
}

static void quantise_inputs(const float *x, size_t count, int bias, struct input_block *blocks)
{
    for (size_t i = 0; i < count / BLOCK; i++)
        quantise_block(x + i * BLOCK, bias, &blocks[i]);
    if (count % BLOCK) {
        float padded[BLOCK] = {0};
        memcpy(padded, x + count / BLOCK * BLOCK, count % BLOCK * sizeof(float));
        quantise_block(padded, bias, &blocks[count / BLOCK]);
    }
}

static void quantise_for_q8(const float *x, size_t count, struct input_block *blocks)
{
    quantise_inputs(x, count, Q8_BIAS, blocks);
}

static void quantise_for_q4(const float *x, size_t count, struct input_block *blocks)
{
    quantise_inputs(x, count, Q4_BIAS, blocks);
}

enum byte_part { WHOLE_BYTE, LOW_NIBBLE, HIGH_NIBBLE };

/* Four inputs, from `input` on, against one line of weights in each panel. */
INLINE void block_step(ivec *sums, size_t rows, size_t vectors, const struct dense_tile *tile,
                       const struct input_block *x, size_t input, const char *line,
                       enum byte_part part)
{
    ivec inputs[BLOCK_ROWS], weights[BLOCK_ACCUMULATORS];
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++) {
        const struct place at = place_of(i, rows, vectors);
        ivec *const sum = &sums[at.row * vectors + at.column];
        if (at.row == 0) {
            const uvec bytes = (uvec)vec_load(vector_at(line, tile->panel_bytes, at.column));
            const uvec nibbles = (part == HIGH_NIBBLE ? bytes >> 4 : bytes) & 0x0f0f0f0fu;
            weights[at.column] = (ivec)held_for(rows, (vec)(part == WHOLE_BYTE ? bytes : nibbles));
        }
        if (at.column == 0)
            inputs[at.row] = ivec_splat_bytes(x[at.row * tile->x_row].values + input);
        *sum = part == WHOLE_BYTE ? q8_dot(*sum, weights[at.column], inputs[at.row])
                                  : q4_dot(*sum, weights[at.column], inputs[at.row]);
        /* Or the compiler regroups the additions, and runs out of registers. */
        HOLD(*sum);
    }
}

INLINE void scale_block(vec *sums, const ivec *block_sums, size_t rows, size_t vectors,
                        const struct dense_tile *tile, const struct input_block *x,
                        const char *scales, bool is_q4)
{
    UNROLLED
    for (size_t i = 0; i < rows * vectors; i++) {
        const struct input_block *const block = &x[i / vectors * tile->x_row];
        const size_t vector = i % vectors;
        const vec weight_scales =
            vec_load_halves(scales + vector / PANEL_VECTORS * tile->panel_bytes +
                            vector % PANEL_VECTORS * VECTOR_BYTES / 2);
        const vec total = vec_of(is_q4 ? q4_total(block_sums[i]) : block_sums[i]);
        sums[i] = vec_fma(vec_fma(total, vec_splat(block->scale), vec_splat(block->offset)),
                          weight_scales, sums[i]);
    }
}

INLINE void block_tile(size_t rows, size_t panels, const struct dense_tile *tile, bool is_q4)
{
    const size_t vectors = panels * PANEL_VECTORS, lines = is_q4 ? BLOCK_STEPS / 2 : BLOCK_STEPS;
    if (rows > BLOCK_ROWS || rows * vectors > BLOCK_ACCUMULATORS)
        return;
    vec sums[BLOCK_ACCUMULATORS];
    vec_clear(sums, rows * vectors);

    const struct input_block *x = tile->x;
    const char *weights = tile->weights, *ahead = tile->prefetch.start;
    for (const struct input_block *const end = x + tile->depth; x < end; x++) {
        ivec block_sums[BLOCK_ACCUMULATORS];
        UNROLLED
        for (size_t i = 0; i < rows * vectors; i++)
            block_sums[i] = (ivec){0};
        _Pragma("GCC unroll 2") for (size_t i = 0; i < lines; i++)
        {
            const char *const line = weights + SCALES_BYTES + i * LINE_BYTES;
            ahead = prefetch_line(tile, panels, ahead);
            block_step(block_sums, rows, vectors, tile, x, 4 * i, line,
                       is_q4 ? LOW_NIBBLE : WHOLE_BYTE);
            if (is_q4)
                block_step(block_sums, rows, vectors, tile, x, BLOCK / 2 + 4 * i, line,
                           HIGH_NIBBLE);
        }
        ahead = prefetch_line(tile, panels, ahead) - tile->prefetch.step / 2; /* for the scales */
        scale_block(sums, block_sums, rows, vectors, tile, x, weights, is_q4);
        weights += is_q4 ? Q4_BLOCK_BYTES : Q8_BLOCK_BYTES;
    }
    finish_dense(sums, rows, vectors, tile);
}

INLINE void q8_tile(size_t rows, size_t panels, const struct dense_tile *tile)
{
    block_tile(rows, panels, tile, false);
}

INLINE void q4_tile(size_t rows, size_t panels, const struct dense_tile *tile)
{
    block_tile(rows, panels, tile, true);
}

DEFINE_TILES(q8_tile, dense_tile)
DEFINE_TILES(q4_tile, dense_tile)

/* Volatile operands keep every product in the loop. */
UNINSTRUMENTED INLINE size_t spin_blocks(size_t iterations, bool is_q4)
{
    volatile ivec one = 0x01010101 + (ivec){0};
    ivec sums[BLOCK_ACCUMULATORS] = {{0}};
    const ivec weights[2] = {one, one};
    for (size_t iteration = 0; iteration < iterations; iteration++) {
        ivec x = {0};
        UNROLLED
        for (size_t i = 0; i < BLOCK_ACCUMULATORS; i++) {
            x = i % 2 ? x : one;
            sums[i] = (is_q4 ? q4_dot : q8_dot)(sums[i], weights[i % 2], x);
        }
    }
    UNROLLED
    for (size_t i = 0; i < BLOCK_ACCUMULATORS; i++)
        one = sums[i];
    return iterations * BLOCK_ACCUMULATORS * VECTOR_BYTES;
}

UNINSTRUMENTED static size_t spin_q8(size_t iterations)
{
    return spin_blocks(iterations, false);
}

UNINSTRUMENTED static size_t spin_q4(size_t iterations)
{
    return spin_blocks(iterations, true);
}

#define BLOCK_LIMITS                                                                               \
    {                                                                                              \
        BLOCK_ROWS, (size_t)BLOCK_ACCUMULATORS *VECTOR_FLOATS                                      \
    }

const struct block_family BLOCK_FAMILY = {
    .q8 = {BLOCK_NAME, BLOCK_LIMITS, LIST_TILES(q8_tile), quantise_for_q8, spin_q8},
    .q4 = {BLOCK_NAME, BLOCK_LIMITS, LIST_TILES(q4_tile), quantise_for_q4, spin_q4},
};
