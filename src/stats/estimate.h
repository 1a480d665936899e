/* A value with its confidence interval. */
#ifndef STATS_ESTIMATE_H
#define STATS_ESTIMATE_H

#include <math.h>
#include <stdbool.h>

/* Whatever is not known yet is NaN. */
struct estimate {
    double value, low, high;
};

#define UNKNOWN_ESTIMATE ((struct estimate){NAN, NAN, NAN})

/* The distance to the farther end of the interval, as a fraction of the value. */
static inline double estimate_spread(struct estimate estimate)
{
    return fmax(estimate.high / estimate.value, estimate.value / estimate.low) - 1;
}

/* Whether the interval includes the value. Also true while there is no interval. */
static inline bool estimate_may_be(struct estimate estimate, double value)
{
    return !(estimate.low > value || estimate.high < value);
}

/* How much longer something takes, as a fraction, given its speedup over the other. */
static inline struct estimate estimate_overhead(struct estimate speedup)
{
    return (struct estimate){1 / speedup.value - 1, 1 / speedup.high - 1, 1 / speedup.low - 1};
}

/* The factor must not be negative. */
static inline struct estimate estimate_times(struct estimate estimate, double factor)
{
    return (struct estimate){estimate.value * factor, estimate.low * factor,
                             estimate.high * factor};
}

/* The intervals' ends are added, which is valid even if the two errors are correlated. */
static inline struct estimate estimate_plus(struct estimate a, struct estimate b)
{
    return (struct estimate){a.value + b.value, a.low + b.low, a.high + b.high};
}

#endif
