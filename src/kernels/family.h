/* A family is the table of inner loops for one instruction set. The outer loops are shared. */
#ifndef KERNELS_FAMILY_H
#define KERNELS_FAMILY_H

#include <loraprof/kernels.h>

#include "kernels/decoder_kernels.h"
#include "kernels/dtype.h"
#include "kernels/pointwise.h"
#include "kernels/training_kernels.h"

enum {
    PANEL = 16, /* outputs side by side in packed weights: one cache line of floats */
    LINE_BYTES = 64,
    BLOCK = 32,       /* inputs that share a scale in the integer types */
    SUPERBLOCK = 256, /* and in the K types, a scale of those scales */

    TILE_MAX_ROWS = 8,
    TILE_MAX_PANELS = 4,
    SHALLOW_DEPTH = 2, /* a matmul of this depth or less has its own loop, for so many rows */
    SHALLOW_ROWS = 4,
    DOT_MAX_ROWS = 4,
    DOT_MAX_RANKS = 6,
    MAP_MAX_INPUTS = 5,
};

/*
 * sum(row, column) = Σ left(row, k) right(k, column), for k under `depth`. Strides are in floats,
 * also where `right` holds a 16-bit type, two to a float.
 */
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

/* For each cache line of weights that it reads, a tile prefetches here and advances by `step`. */
struct prefetch {
    const char *start;
    size_t panel_bytes, step;
};

/* target = x Wᵀ, or += if `accumulate` */
struct dense_tile {
    const void *x;       /* in the family's input format */
    size_t x_row, depth; /* in bytes, and in that format's units */
    const char *weights;
    size_t panel_bytes;
    struct prefetch prefetch;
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
    size_t right_ahead;      /* likewise from each line of right */
};

/*
 * bottleneck(row, rank) = scale x Σ x[row][k] a[rank][k], from `first` to `end`; or += where first
 * is not 0. A row of `a` is stored in chunks of PANEL, a_chunk floats apart, padded with zeros.
 */
struct dot_tile {
    const float *x[DOT_MAX_ROWS];
    const float *const *a;
    size_t a_chunk;
    size_t first, end; /* first is a multiple of PANEL */
    size_t ahead;      /* floats from each line of `a` to one to fetch meanwhile, or 0 */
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
    size_t written; /* of every eight lines, so many are stored back unchanged */
};

/* The largest tile that fits in registers. Only tiles within these limits may be called. */
struct tile_limits {
    size_t rows;
    size_t floats; /* of sums, in registers */
};

/* Tables of tiles are indexed by rows - 1, then by panels - 1 or ranks - 1. */
typedef void (*const dense_table[TILE_MAX_ROWS][TILE_MAX_PANELS])(const struct dense_tile *);

/* A row of x as tiles read it: units of 1 << shift inputs, the last one padded with zeros. */
struct input_format {
    unsigned shift;
    size_t bytes;                                            /* of a unit */
    void (*convert)(const float *x, size_t count, void *to); /* NULL for plain floats */
};

/* Matmuls with base weights of one type. */
struct dense_family {
    const char *name;
    struct tile_limits limits;
    dense_table tiles;
    struct input_format inputs;
    /* For peak throughput: multiplies in registers only. Returns the number of multiply-adds. */
    size_t (*spin)(size_t iterations);
};

/* NULL for the types that some CPU features do nothing for. */
struct dense_families {
    const struct dense_family *of[LORAPROF_DTYPE_COUNT];
};

/* Matmuls with an adapter's A or B of one type. Their tiles have the family's `limits`. */
struct factor_family {
    void (*update[TILE_MAX_ROWS][TILE_MAX_PANELS])(const struct update_strip *);
    void (*dot[DOT_MAX_ROWS][DOT_MAX_RANKS])(const struct dot_tile *);
};

/* Converts a packed panel to inputs x PANEL floats, and back, in whole blocks. */
struct codec {
    void (*decode)(const char *packed, size_t inputs, float *panel);
    void (*encode)(const float *panel, size_t inputs, char *packed);
};

/* How to read weights that are each used once. */
struct streaming {
    size_t streams;        /* the most panels of W to read side by side */
    size_t factor_streams; /* the most rows of A, or panels of B */
    size_t ahead_bytes;    /* to prefetch, in all of them together */
    bool trusts_hardware;  /* to prefetch more than two streams of W by itself */
};

/* Cache blocking and prefetching, tuned for a kind of CPU. */
struct blocking {
    size_t expand_floats;     /* of A or B, that stay in cache for the whole batch */
    size_t outer_floats;      /* of an input or a gradient, that stay in cache for all the ranks */
    size_t short_tile_depth;  /* up to this depth, tiles of SHALLOW_ROWS rows are the fastest */
    size_t alternating_rows;  /* up to so many, a small adapter goes through x and y tile by tile */
    size_t swept_rows;        /* up to so many, a layer's tiles are too short to hide reading B */
    bool prefetch_short_runs; /* prefetch B, whose runs are too short for some hardware */
    struct streaming cached, from_memory;
};

struct family {
    const struct dense_families *floats;
    struct tile_limits limits;
    struct blocking blocking;
    size_t dot_rows, dot_sums;
    const struct factor_family *factors[LORAPROF_DTYPE_COUNT]; /* for F32, F16 and BF16 */
    struct codec codecs[LORAPROF_DTYPE_COUNT];                 /* none for F32 */
    void (*sum_squares)(const float *panel, size_t inputs, float *sums);
    void (*multiply_panel)(float *panel, size_t inputs, const float *gains);

    /* From element `first` to `end`. */
    void (*apply)(const struct loraprof_update *update, size_t first, size_t end);
    void (*ewc)(const struct loraprof_update *update, size_t first, size_t end);
    void (*fisher)(const struct loraprof_update *update, size_t first, size_t end);
    void (*maps[MAP_COUNT])(const struct map *map, size_t first, size_t end);

    float (*sum)(const float *x, size_t count);
    float (*sum_squares_about)(const float *x, size_t count, float centre);

    /* For peak bandwidth. `buffer` is aligned, and a multiple of 8 cache lines. */
    void (*read)(char *buffer, size_t bytes, size_t passes, struct read_pattern pattern);

    struct decoder_kernels decoder;
    struct training_kernels training;
};

extern const struct family portable_family, avx2_family, avx512_family, zen_5_family, neon_family;
extern const struct dense_families portable_blocks, avx2_blocks, avx2_vnni_blocks,
    avx512_vnni_blocks, avx512_bf16_dot, neon_blocks, neon_dot_blocks, neon_i8mm_blocks;

const struct family *family_of(enum loraprof_isa isa);
const struct dense_family *family_for_weights(const struct loraprof_settings *settings,
                                              enum loraprof_dtype dtype);

static inline const struct streaming *streaming_for(enum loraprof_isa isa, bool is_cached)
{
    const struct blocking *const blocking = &family_of(isa)->blocking;
    return is_cached ? &blocking->cached : &blocking->from_memory;
}

#endif
