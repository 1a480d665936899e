/* A row's repeats in one file, as one estimate. `scratch` has room for all of them. */
#ifndef FEATURES_COMPARE_POOLING_H
#define FEATURES_COMPARE_POOLING_H

#include "features/compare/timing.h"
#include "stats/welch.h"

struct pooled {
    struct uncertain mean;
    double scatter; /* the variance from run to run; NaN without repeats */
};

struct pooled_excess {
    struct pooled excess;
    double over, under; /* as in struct excess */
    double ns;          /* the figure itself */
};

/* Of the repeats that are this sound, and have the value. NaN if none has. */
struct pooled pool_measure(struct timings repeats, enum soundness soundness, enum measure measure,
                           double *scratch);
struct pooled_excess pool_excess(struct timings repeats, enum soundness soundness,
                                 enum statistic figure, double *scratch);

/* new - old. */
struct uncertain pool_growth(struct pooled old, struct pooled new);

#endif
