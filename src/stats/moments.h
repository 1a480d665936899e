/* Running mean and variance, by Welford's method. */
#ifndef STATS_MOMENTS_H
#define STATS_MOMENTS_H

#include <stdint.h>

/* Zeroed means empty. */
struct moments {
    uint64_t count;
    double mean;
    double squared_deviations;
};

void moments_add(struct moments *moments, double value);

/* The sample standard deviation. NaN with fewer than two values. */
double moments_stddev(const struct moments *moments);
double moments_cv(const struct moments *moments);

void moments_merge(struct moments *moments, const struct moments *more);

#endif
