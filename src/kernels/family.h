/* A family is the table of inner loops for one instruction set. The outer loops are shared. */
#ifndef KERNELS_FAMILY_H
#define KERNELS_FAMILY_H

#include <loraprof/kernels.h>

#include "kernels/decoder_kernels.h"
#include "kernels/dtype.h"
#include "kernels/pointwise.h"

enum {
    PANEL = 16, /* outputs side by side in packed weights: one cache line of floats */
    LINE_BYTES = 64,
    BLOCK = 32,  /* inputs that share a scale in Q8_0 and Q4_0, and in quantised x */
    Q4_BIAS = 8, /* a nibble is its weight plus this */
    SCALES_BYTES = PANEL * 2,
    Q8_BLOCK_BYTES = SCALES_BYTES + PANEL * BLOCK,
    Q4_BLOCK_BYTES = SCALES_BYTES + PANEL * BLOCK / 2,

    TILE_MAX_ROWS = 8,
    TILE_MAX_PANELS = 4,
    SHALLOW_DEPTH = 2, /* a matmul of this depth or less has its own loop, for so many rows */
    SHALLOW_ROWS = 4,
    DOT_MAX_ROWS = 4,
    DOT_MAX_RANKS = 6,
    MAP_MAX_INPUTS = 5,
};

/* sum(row, column) = Σ left(row, k) right(k, column), for k under `depth`. Strides are floats. */
struct product {
    const float *left;
    size_t left_row, left_step;
    const float *right;
    size_t right_step, right_panel;
    size_t depth;
};

/* Where a tile writes: a pointer to each row, and the floats from one panel to the next. */
struct target {
    float *rows[TILE_MAX_ROWS];
    size_t panel_stride;
};

/* 32 inputs of one row, quantised to 8 bits. */
struct input_block {
    int8_t values[BLOCK];
    float scale;
    float offset; /* takes the weights' bias out of a sum: -bias x scale x Σ values */
};

/* For each cache line of weights that it reads, a tile prefetches here and advances by `step`. */
struct prefetch {
    const char *start;
    size_t panel_bytes, step;
};

/* target = (x Wᵀ + low_rank + target if `accumulate`) x gains */
struct dense_tile {
    const void *x; /* floats, or input blocks */
    size_t x_row;  /* in the same unit, as is depth */
    size_t depth;
    const char *weights;
    size_t panel_bytes;
    struct prefetch prefetch;
    struct product low_rank;
    const float *gains; /* or NULL */
    struct target target;
    bool accumulate;
};

/* target += scale x product, for `tiles` tiles in a row. Either left or right advances. */
struct update_strip {
    struct product product;
    struct target target;
    float scale;
    size_t tiles;
    size_t left_advance, right_advance, target_advance;
    size_t prefetch_advance; /* to the part of the target to fetch meanwhile, or 0 */
};

/*
 * bottleneck(row, rank) = scale x Σ x[row][k] a[rank][k], from `first` to `end`; or += where first
 * is not 0. A row of `a` is stored in chunks of PANEL floats, a_chunk apart, padded with zeros.
 */
struct dot_tile {
    const float *x[DOT_MAX_ROWS];
    const float *const *a;
    size_t a_chunk;
    size_t first, end; /* first is a multiple of PANEL */
    float *bottleneck;
    size_t bottleneck_row;
    float scale;
};

/* One pass, which sets each out[i] from the inputs at i. templates/maps.h has the formulas. */
struct map {
    float *out; /* may be an input */
    const float *in[MAP_MAX_INPUTS];
    float shift, factor;
};

enum map_kind {
    /* Single steps */
    MAP_ADD,
    MAP_SUBTRACT,
    MAP_MULTIPLY,
    MAP_SHIFT,
    MAP_SCALE,
    MAP_RELU,
    MAP_SIGMOID,
    MAP_TANH,
    MAP_INVERSE_DEVIATION,
    /* Fused ones */
    MAP_RELU_ADD,
    MAP_ADD_MUL,
    MAP_MUL_ADD,
    MAP_SIGMOID_MUL,
    MAP_TANH_SCALE,
    MAP_ADD_RELU_MUL,
    MAP_GAIN,
    MAP_NORM_BY_GAIN,
    MAP_BATCH_NORM,
    MAP_LAYER_NORM,
    MAP_COUNT
};

struct read_pattern {
    size_t streams; /* 1, 2, 4 or 8 */
    bool prefetch;
};

/* The largest tile that fits in registers. Only tiles within these limits may be called. */
struct tile_limits {
    size_t rows;
    size_t floats; /* of sums, in registers */
};

/* Tables of tiles are indexed by rows - 1, then by panels - 1 or ranks - 1. */
typedef void (*const dense_table[TILE_MAX_ROWS][TILE_MAX_PANELS])(const struct dense_tile *);

/* Matmuls with base weights of one type. */
struct dense_family {
    const char *name;
    struct tile_limits limits;
    dense_table tiles;
    /* For quantised types: quantises `count` inputs, and pads the last block with zeros. */
    void (*quantise_inputs)(const float *x, size_t count, struct input_block *blocks);
    /* For peak throughput: multiplies in registers only. Returns the number of multiply-adds. */
    size_t (*spin)(size_t iterations);
};

/* Converts a packed panel to inputs x PANEL floats, and back, in whole blocks. */
struct codec {
    void (*decode)(const char *packed, size_t inputs, float *panel);
    void (*encode)(const float *panel, size_t inputs, char *packed);
};

/* Cache blocking and prefetching, tuned for the CPUs that have an instruction set. */
struct blocking {
    size_t expand_floats;     /* of A or B, that stay in cache for the whole batch */
    size_t outer_floats;      /* of an input or a gradient, that stay in cache for all the ranks */
    bool prefetch_streams;    /* prefetch W even with enough streams for the hardware prefetcher */
    bool prefetch_short_runs; /* prefetch B, whose runs are too short for some hardware */
};

struct family {
    struct dense_family f32, bf16;
    struct blocking blocking;
    size_t dot_rows, dot_sums;
    void (*update[TILE_MAX_ROWS][TILE_MAX_PANELS])(const struct update_strip *);
    void (*dot[DOT_MAX_ROWS][DOT_MAX_RANKS])(const struct dot_tile *);
    struct codec codecs[LORAPROF_DTYPE_COUNT]; /* none for f32 */
    void (*sum_squares)(const float *panel, size_t inputs, float *sums);
    void (*multiply_panel)(float *panel, size_t inputs, const float *gains);

    /* From element `first` to `end`. */
    void (*apply)(const struct loraprof_update *update, size_t first, size_t end);
    void (*ewc)(const struct loraprof_update *update, size_t first, size_t end);
    void (*fisher)(const struct loraprof_update *update, size_t first, size_t end);
    void (*maps[MAP_COUNT])(const struct map *map, size_t first, size_t end);

    float (*sum)(const float *x, size_t count);
    float (*sum_squares_about)(const float *x, size_t count, float centre);

    /* For peak bandwidth: only loads. `buffer` is aligned, and a multiple of 8 cache lines. */
    void (*read)(const char *buffer, size_t bytes, size_t passes, struct read_pattern pattern);

    struct decoder_kernels decoder;
};

struct block_family {
    struct dense_family q8, q4;
};

extern const struct family portable_family, avx2_family, avx512_family, neon_family;
extern const struct block_family portable_blocks, avx2_blocks, avx2_vnni_blocks, avx512_vnni_blocks,
    neon_blocks, neon_dot_blocks;

const struct family *family_of(enum loraprof_isa isa);
const struct block_family *block_family_for(const struct loraprof_settings *settings);

static inline const struct dense_family *
family_for_weights(const struct loraprof_settings *settings, enum loraprof_dtype dtype)
{
    return dtype_traits[dtype].kernels(settings);
}

#endif
