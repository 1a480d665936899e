/*
 * Checks a plugin's timed calls, each of which has an input of its own.
 *
 * The layer is a linear map M. For a random u, u . (M x) = (Mᵀ u) . x, so with Mᵀ u at hand a row
 * of any result is screened by two dot products. Only a row that fails is worked out in full.
 */
#ifndef WORKLOADS_VERIFY_CALL_CHECK_H
#define WORKLOADS_VERIFY_CALL_CHECK_H

#include "workloads/problem.h"
#include "workloads/verify/reference.h"

/* Each call's x starts one cache line after the last one's, so it is new but still in the cache. */
enum { INPUT_WINDOWS = 1024, WINDOW_STEP = 16 };

/* Of all the windows together, where one input has so many. */
static inline size_t windowed_floats(size_t floats)
{
    return floats + (size_t)(INPUT_WINDOWS - 1) * WINDOW_STEP;
}

struct call_check {
    const struct problem *problem;
    struct reference_adapter adapter;
    struct loraprof_matrix w; /* has no data in `forward` */
    float *u;
    struct reference back; /* Mᵀ u */
    struct reference row;
    double *wide_u, *sums;
    float *x_sum;
};

/* Calls whose results have added up in y. */
struct checked_calls {
    const float *inputs; /* the first window */
    size_t first_window, count;
    const float *y;
};

void call_check_lay_out(struct call_check *check, const struct problem *problem,
                        struct arena *arena);
void call_check_prepare(struct call_check *check, struct reference_adapter adapter,
                        struct loraprof_matrix w);

/* The largest rel_error that passes: each addition to y may round once more. */
double call_check_limit(size_t count);

/*
 * Returns a mismatch over that limit, or else an empty one. `slack` starts at 0, and rises to what
 * this kernel's rounding needs, so that right rows are seldom worked out in full.
 */
struct mismatch call_check_run(struct call_check *check, struct checked_calls calls, double *slack);

#endif
