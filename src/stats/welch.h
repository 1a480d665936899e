#ifndef STATS_WELCH_H
#define STATS_WELCH_H

#include <stddef.h>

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

/* An estimate, the variance of its error, and the degrees of freedom of that variance. */
struct uncertain {
    double value, variance, degrees_of_freedom;
};

/* a - b, for independent estimates. */
struct uncertain welch_difference(struct uncertain a, struct uncertain b);

/*
 * The mean without the highest and the lowest fifth, with Yuen's variance, so that one wild value
 * in five does no harm. It sorts the values. The variance of a single one is NaN.
 */
struct uncertain welch_trimmed_mean(double *values, size_t count);

/* The t at which the two-sided p falls to this. */
double welch_critical_t(double p, double degrees_of_freedom);

#endif
