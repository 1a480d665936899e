/* Which changes are beyond noise, with all of them in view. */
#ifndef FEATURES_COMPARE_SIGNIFICANCE_H
#define FEATURES_COMPARE_SIGNIFICANCE_H

#include "features/compare/change.h"
#include "features/compare/change_limits.h"

struct alarm_findings {
    double scatter;    /* the noise that the rows' changes show, as a deviation; 0 if none */
    double detectable; /* the slowdown from which the median row would fail; NaN if none can */
};

/* Gives each change that has a slowdown its interval and outcome. `scratch` has room for all. */
struct alarm_findings alarms_raise(struct change *changes, size_t count, struct change_limits rules,
                                   double *scratch);

#endif
