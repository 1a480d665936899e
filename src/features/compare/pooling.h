/* A row's repeats in one file, as one estimate. `scratch` has room for all of them. */
#ifndef FEATURES_COMPARE_POOLING_H
#define FEATURES_COMPARE_POOLING_H

#include "features/compare/timed_row.h"
#include "stats/welch.h"

struct pooled {
    struct uncertain mean;
    double scatter; /* the variance from run to run; NaN without repeats */
};

struct pooled_excess {
    struct pooled excess;
    double over, under; /* as in struct excess */
    double ns;          /* the statistic itself */
};

/* These use the repeats of this quality that have the value. NaN if there are none. */
struct pooled pool_basis(struct row_span repeats, enum row_quality quality, enum basis basis,
                         double *scratch);
struct pooled_excess pool_excess(struct row_span repeats, enum row_quality quality,
                                 enum statistic statistic, double *scratch);

/* new - old. */
struct uncertain pool_growth(struct pooled old, struct pooled new);

#endif
