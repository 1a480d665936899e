/* The register tiles that an instruction set provides. The loops around them are shared. */
#ifndef KERNELS_FAMILY_H
#define KERNELS_FAMILY_H

#include <loraprof/kernels.h>

enum {
    PANEL = 16, /* outputs side by side in packed weights: one cache line */
    TILE_MAX_ROWS = 6,
    TILE_MAX_PANELS = 4,
    DOT_MAX_ROWS = 4,
    DOT_MAX_RANKS = 6,
};

/* sum(row, column) = Σ left(row, k) x panels(k, column), for k under `depth`. Strides are floats.
 */
struct product {
    const float *left;
    size_t left_row, left_step;
    const float *panels; /* each is depth x PANEL */
    size_t panel_stride;
    size_t depth;
};

struct target {
    float *data;
    size_t row_stride, panel_stride;
};

/* target = dense + low_rank, or += with `accumulate`. Both left_steps are 1. */
struct dense_tile {
    struct product dense, low_rank;
    struct target target;
    bool accumulate;
    const char *prefetch; /* in each panel, moving on by prefetch_step bytes for each k */
    size_t prefetch_step;
};

/* target += scale x product, for `tiles` tiles that each lie the advances beyond the last. */
struct update_strip {
    struct product product;
    struct target target;
    float scale;
    size_t tiles;
    size_t left_advance, panels_advance, target_advance;
};

/* narrow(row, rank) += scale x (row of x) · (row of a). Rows of `a` are padded with zeros. */
struct dot_tile {
    const float *x, *a;
    float *narrow;
    size_t x_row, a_row, narrow_row;
    size_t depth;
    float scale;
};

/* The tables go by rows - 1, then panels - 1 or ranks - 1. Only tiles that fit may be called. */
struct family {
    size_t tile_rows, dot_rows;
    size_t vector_floats;
    size_t accumulators; /* vector registers that a tile may fill */
    void (*dense[TILE_MAX_ROWS][TILE_MAX_PANELS])(const struct dense_tile *);
    void (*update[TILE_MAX_ROWS][TILE_MAX_PANELS])(const struct update_strip *);
    void (*dot[DOT_MAX_ROWS][DOT_MAX_RANKS])(const struct dot_tile *);
};

extern const struct family portable_family, avx2_family, avx512_family;

const struct family *family_of(enum loraprof_isa isa);

#endif
