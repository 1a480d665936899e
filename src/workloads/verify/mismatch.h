/* Where a kernel's result is farthest from the reference. */
#ifndef WORKLOADS_VERIFY_MISMATCH_H
#define WORKLOADS_VERIFY_MISMATCH_H

#include <stdint.h>

#include "base/error.h"

/* The largest rel_error that passes, unless a workload states another. */
#define ERROR_LIMIT 1e-4

/* Stands for the row where a weighted sum of all the rows was compared. */
#define SUMMED_ROWS SIZE_MAX

struct mismatch {
    double rel_error; /* over the reference's largest magnitude; INFINITY for a NaN */
    const char *name; /* of the result, as "y" */
    size_t row, column;
    double expected, actual;
};

static inline struct mismatch mismatch_worse(struct mismatch a, struct mismatch b)
{
    return b.rel_error > a.rel_error ? b : a;
}

/* Fails above the limit. `when` is "", or a phrase such as " on call 7". */
bool mismatch_judge(const struct mismatch *mismatch, double limit, const char *when,
                    struct error *error);

#endif
