#include "features/compare/pooling.h"

/*
 * The variance between repeats is never taken as less than their own errors imply. That bound is
 * information too, and counts as this many degrees of freedom.
 */
#define BOUND_DEGREES 3

/* Percentiles come from a histogram with buckets of this relative width. */
#define LEAST_ERROR 0.001

/* The repeats of one quantity, as they are gathered. */
struct gathered {
    double *values;
    size_t count;
    double precision, freedom;
};

static bool gathered_add(struct gathered *gathered, const struct timed_row *row, double value,
                         double error)
{
    if (!isfinite(value + error))
        return false;
    gathered->values[gathered->count++] = value;
    gathered->precision += 1 / (error * error);
    gathered->freedom += (double)row->rounds - 1;
    return true;
}

static struct pooled gathered_pool(const struct gathered *gathered)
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

struct pooled pool_basis(struct row_span repeats, enum row_quality quality, enum basis basis,
                         double *scratch)
{
    struct gathered gathered = {.count = 0};
    gathered.values = scratch;
    for (const struct timed_row *row = repeats.first; row < repeats.first + repeats.count; row++)
        if (row->quality == quality)
            gathered_add(&gathered, row, (double)row->value[basis],
                         (double)row->standard_error[basis]);
    return gathered_pool(&gathered);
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

struct pooled_excess pool_excess(struct row_span repeats, enum row_quality quality,
                                 enum statistic statistic, double *scratch)
{
    struct gathered gathered = {.count = 0};
    gathered.values = scratch;
    size_t used = 0;
    for (size_t i = 0; i < repeats.count; i++)
        used += repeats.first[i].quality == quality;
    double over = 0, under = 0;
    for (const struct timed_row *row = repeats.first; row < repeats.first + repeats.count; row++) {
        if (row->quality != quality)
            continue;
        const struct excess excess = slow_calls_excess(
            &row->calls, row->has_baseline_calls ? &row->baseline_calls : NULL, statistic, used);
        if (gathered_add(&gathered, row, excess.value, excess.standard_error + LEAST_ERROR)) {
            over += excess.over;
            under += excess.under;
        }
    }
    const double count = (double)gathered.count;
    struct pooled_excess pooled = {gathered_pool(&gathered), over / count, under / count, NAN};
    size_t known = 0;
    for (const struct timed_row *row = repeats.first; row < repeats.first + repeats.count; row++)
        if (row->quality == quality && distribution_statistic(&row->calls, statistic) > 0)
            scratch[known++] = distribution_statistic(&row->calls, statistic);
    if (known > 0)
        pooled.ns = known == 1 ? *scratch : welch_trimmed_mean(scratch, known).value;
    return pooled;
}
