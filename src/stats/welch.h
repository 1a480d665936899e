#ifndef STATS_WELCH_H
#define STATS_WELCH_H

#include "stats/moments.h"

struct welch {
    double t;
    double degrees_of_freedom;
    double p; /* two-sided */
};

/*
 * Tests whether two unpaired samples differ in mean. It does not cancel drift, so it is for runs
 * that could not be interleaved: within a case, verdicts come from paired.h.
 */
struct welch welch_test(const struct moments *a, const struct moments *b);

#endif
