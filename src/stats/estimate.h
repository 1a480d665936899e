#ifndef STATS_ESTIMATE_H
#define STATS_ESTIMATE_H

#include <math.h>
#include <stdbool.h>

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

/* True too where there is no interval yet. */
static inline bool estimate_may_be(struct estimate estimate, double value)
{
    return !(estimate.low > value || estimate.high < value);
}

/* The factor must not be negative. */
static inline struct estimate estimate_times(struct estimate estimate, double factor)
{
    return (struct estimate){estimate.value * factor, estimate.low * factor,
                             estimate.high * factor};
}

/* The ends add up too, which holds even if the two err together. */
static inline struct estimate estimate_plus(struct estimate a, struct estimate b)
{
    return (struct estimate){a.value + b.value, a.low + b.low, a.high + b.high};
}

#endif
