/* Decides which changes are larger than noise, allowing for the number of rows. */
#ifndef FEATURES_COMPARE_SIGNIFICANCE_H
#define FEATURES_COMPARE_SIGNIFICANCE_H

#include "features/compare/change.h"
#include "features/compare/change_limits.h"

struct noise_estimate {
    double scatter;    /* the standard deviation of the rows' changes; or 0 */
    double detectable; /* the least slowdown that fails the median row; or NaN */
};

/* Sets the interval and outcome of each timed change. `scratch` has room for `count` values. */
struct noise_estimate changes_judge(struct change *changes, size_t count,
                                    struct change_limits limits, double *scratch);

#endif
