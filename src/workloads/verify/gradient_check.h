/*
 * The right gradients of a random adapter: element by element for a few calls, or as weighted sums
 * of their rows for many, which costs far less than the calls do.
 */
#ifndef WORKLOADS_VERIFY_GRADIENT_CHECK_H
#define WORKLOADS_VERIFY_GRADIENT_CHECK_H

#include <loraprof/plugin.h>

#include "workloads/problem.h"
#include "workloads/verify/reference.h"

enum gradient { GRADIENT_A, GRADIENT_B, GRADIENT_X, GRADIENT_COUNT };

struct gradient_check {
    const struct problem *problem;
    float *a, *b;
    struct reference whole[GRADIENT_COUNT]; /* dA, dBᵀ and dx */

    float *u;                              /* the rows' weights */
    float *weighed_a, *weighed_b;          /* uᵀ A and uᵀ Bᵀ */
    float *weighed_dy;                     /* uᵀ dy, summed over the calls */
    float *row;                            /* scratch */
    struct reference sums[GRADIENT_COUNT]; /* uᵀ times each of `whole` */
};

/* The shape and usual size of one call's gradient. dB is transposed. */
struct reference_shape gradient_shape(const struct problem *problem, enum gradient which);

/* Adds one call's dA and dBᵀ to the first two answers. */
void gradient_add_factors(struct reference *answers, const struct reference_adapter *adapter,
                          struct loraprof_matrix x, struct loraprof_matrix dy);

void gradient_check_lay_out(struct gradient_check *check, const struct problem *problem,
                            struct arena *arena);

/* Makes the adapter, which stays the check's. */
struct reference_adapter gradient_check_prepare(struct gradient_check *check);

/* Works out one call's gradients, or adds them to the earlier calls'. */
void gradient_check_expect(struct gradient_check *check, const float *x, const float *dy,
                           bool adds);
struct mismatch gradient_check_compare(const struct gradient_check *check,
                                       struct loraprof_gradients actual);

/* The same by weighted sums. Each comparison starts a new sum. */
void gradient_check_add_call(struct gradient_check *check, const float *x, const float *dy);
struct mismatch gradient_check_sum(struct gradient_check *check, struct loraprof_gradients actual);

#endif
