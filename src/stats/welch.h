/*
 * Welch's t-test, for runs that could not be interleaved. It does not cancel drift, so the verdicts
 * within one case come from paired.h.
 */
#ifndef STATS_WELCH_H
#define STATS_WELCH_H

#include <stddef.h>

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
