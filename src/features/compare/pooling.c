#include "features/compare/pooling.h"

#include <math.h>

/*
 * The variance between repeats is never taken as less than their own errors imply. That bound is
 * information too, and counts as this many degrees of freedom.
 */
#define BOUND_DEGREES 3

bool gathered_add(struct gathered *gathered, double value, double error, double freedom)
{
    if (!isfinite(value + error))
        return false;
    gathered->values[gathered->count++] = value;
    gathered->precision += 1 / (error * error);
    gathered->freedom += freedom;
    return true;
}

struct pooled gathered_pool(const struct gathered *gathered)
{
    if (gathered->count == 1)
        return (struct pooled){{*gathered->values, 1 / gathered->precision, gathered->freedom},
                               NAN};
    struct uncertain mean = gathered->count > 0
                                ? welch_trimmed_mean(gathered->values, gathered->count)
                                : (struct uncertain){NAN, NAN, NAN};
    const double scatter = mean.variance * (double)gathered->count;
    if (mean.variance > 1 / gathered->precision)
        mean.degrees_of_freedom += BOUND_DEGREES;
    else if (gathered->count > 0)
        mean = (struct uncertain){mean.value, 1 / gathered->precision, gathered->freedom};
    return (struct pooled){mean, scatter};
}

/* A single run is assumed to vary as much as the other file's repeats do. */
static struct uncertain with_scatter(struct pooled own, struct pooled other)
{
    if (isnan(own.scatter) && other.scatter > own.mean.variance)
        return (struct uncertain){own.mean.value, other.scatter, other.mean.degrees_of_freedom};
    return own.mean;
}

struct uncertain pool_growth(struct pooled old, struct pooled new)
{
    return welch_difference(with_scatter(new, old), with_scatter(old, new));
}
