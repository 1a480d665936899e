/* What the host code and the kernels share. Valid C and CUDA C++. */
#ifndef CUDA_KERNELS_H
#define CUDA_KERNELS_H

#include "cuda/module.h"

/*
 * A warp's matrix instruction multiplies a fragment of weights (16 outputs by 32 bytes of inputs,
 * one 16-byte vector a lane) by 8 rows of activations. A step is two fragments, so that a lane
 * loads 16 bytes of activations as well.
 */
enum {
    WARP_LANES = 32,
    MAX_BLOCK_THREADS = 512,
    VECTOR_BYTES = 16,
    TILE_OUTPUTS = 16,
    TILE_ROWS = 8,
    TILE_SUMS = TILE_OUTPUTS * TILE_ROWS,
    FRAGMENT_INPUT_BYTES = 32,
    STEP_FRAGMENTS = 2,
    SHRINK_DEPTH = 4, /* steps of x A' that a warp loads at once */
    INVERSE_BITS = 24,
    PRODUCT_TILES = 2,     /* tiles of outputs in a block of the product kernels */
    MERGE_ROW_TILES = 4,   /* tiles of rows in a warp of the merge kernel */
    MERGE_ROW_BYTES = 128, /* and its share of each row */
};

/* Up to TILE_ROWS adjacent rows that use one adapter. */
struct row_tile {
    unsigned first, count, adapter;
};

/* Of the expand and cluster kernels: offsets in vectors, pitches in elements. */
struct shared_memory {
    unsigned scratch, partials, b, narrow, y, end;
    unsigned narrow_pitch, y_pitch;
};

struct kernel_arguments {
    const void *x;
    void *y;
    const void *w, *a, *b;        /* packed; the product kernels leave out a term that is NULL */
    float *partials;              /* of x A': row tile, slice, rank tile, lane */
    const struct row_tile *tiles; /* NULL where all rows use the first adapter */
    size_t a_bytes, b_bytes;      /* from one adapter to the next */
    unsigned x_pitch, y_pitch;    /* in elements */
    unsigned rows;
    unsigned in_steps, out_tiles, rank_tiles, rank_fragments;
    unsigned slices, slice_steps; /* the split of the input dimension */
    unsigned block_tiles;         /* tiles of outputs in a block of expand or cluster */
    unsigned rank_tiles_inverse;  /* 2^INVERSE_BITS / rank_tiles, rounded up: division is slow */
    struct shared_memory at;
    float scale;
    unsigned vector_bytes;
    bool tensor_cores;
};

/*
 * Each kernel has two builds: one obeys `vector_bytes` and `tensor_cores`, and one fixes them at
 * their defaults.
 */
struct kernel_build {
    enum cuda_type type;
    bool tunable;
};

#ifdef __cplusplus
extern "C" {
#endif

/* Each gives an address to launch, of a kernel that takes a struct kernel_arguments. */
const void *kernel_shrink(struct kernel_build build);
const void *kernel_expand(struct kernel_build build);
const void *kernel_cluster(struct kernel_build build);
const void *kernel_product(struct kernel_build build, unsigned row_tiles);
const void *kernel_merge(struct kernel_build build);

/* (const volatile unsigned *opened, unsigned ticket): waits until the host has raised `opened`. */
const void *kernel_gate(void);
/* (const void *data, size_t vectors, unsigned passes, unsigned *sink): only reads. */
const void *kernel_read(void);

#ifdef __cplusplus
}
#endif

#endif
