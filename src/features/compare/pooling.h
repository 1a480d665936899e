/* One estimate from the repeats of a quantity, and its change between two files. */
#ifndef FEATURES_COMPARE_POOLING_H
#define FEATURES_COMPARE_POOLING_H

#include <stdbool.h>

#include "stats/welch.h"

/* Start with zeros, and with room in `values` for each repeat. */
struct gathered {
    double *values;
    size_t count;
    double precision, freedom;
};

/*
 * `freedom` is that of the standard error. Leaves out a repeat that lacks the value or the error.
 */
bool gathered_add(struct gathered *gathered, double value, double error, double freedom);

struct pooled {
    struct uncertain mean; /* NaN without a repeat */
    double scatter;        /* the variance from run to run; NaN without two */
};

struct pooled gathered_pool(const struct gathered *gathered);

/* new - old. */
struct uncertain pool_growth(struct pooled old, struct pooled new);

#endif
