/*
 * Checks a merge whose result is rounded or normalised. Neither is linear, so no random vector can
 * stand for the whole: this takes every row of a small W, and rows from all over a large one.
 */
#ifndef WORKLOADS_VERIFY_ROW_CHECK_H
#define WORKLOADS_VERIFY_ROW_CHECK_H

#include "workloads/problem.h"
#include "workloads/verify/reference.h"

/* W, packed if `packed.packed` is set, and otherwise row-major. */
struct row_source {
    struct loraprof_weights packed;
    const float *plain;
};

struct row_check {
    const struct problem *problem;
    size_t count;
    double *expected, *weights;
    float *row;
};

void row_check_lay_out(struct row_check *check, const struct problem *problem, struct arena *arena);

/* `magnitudes` is NULL but for DoRA. */
void row_check_expect(struct row_check *check, const struct row_source *before,
                      const struct reference_adapter *adapter, const float *magnitudes);

/* Its rel_error is what the rounding of W's type does not explain. */
struct mismatch row_check_compare(const struct row_check *check, const struct row_source *after);

#endif
