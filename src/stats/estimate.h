#ifndef STATS_ESTIMATE_H
#define STATS_ESTIMATE_H

#include <math.h>

/* A value with its interval. Whatever is not known yet is NaN. */
struct estimate {
    double value, low, high;
};

#define UNKNOWN_ESTIMATE ((struct estimate){NAN, NAN, NAN})

/* The farther end of the interval, as a fraction of the value. */
static inline double estimate_spread(struct estimate estimate)
{
    return fmax(estimate.high / estimate.value, estimate.value / estimate.low) - 1;
}

#endif
