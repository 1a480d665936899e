/* Turns a problem and its knobs into launches of our kernels. Pure host code. */
#ifndef CUDA_PLAN_H
#define CUDA_PLAN_H

#include "cuda/kernels.h"

enum { MAX_LAUNCHES = 3, MAX_SPLIT = 64 };

enum kernel_kind { KERNEL_SHRINK, KERNEL_EXPAND, KERNEL_CLUSTER, KERNEL_PRODUCT, KERNEL_MERGE };

struct kernel_launch {
    enum kernel_kind kind;
    unsigned row_tiles; /* in a block of the product kernel */
    bool uses_w, uses_a, uses_b;
    unsigned grid[3], block_threads;
    size_t shared_bytes;
};

struct launch_plan {
    struct kernel_build build;
    struct kernel_arguments arguments; /* without the addresses and pitches */
    size_t row_tiles;
    size_t partials_bytes;
    struct kernel_launch launches[MAX_LAUNCHES];
    size_t launch_count;
};

/* Fails on a knob that is out of range. */
bool plan_launches(struct launch_plan *plan, const struct cuda_problem *problem,
                   enum cuda_method method, const struct cuda_knobs *knobs,
                   const struct cuda_device *device, struct error *error);

/* Cuts each adapter's rows into tiles, and returns their number. `tiles` may be NULL. */
size_t plan_row_tiles(const struct cuda_problem *problem, struct row_tile *tiles);

#endif
