/* A log-linear histogram, for percentiles of any number of samples in fixed memory. */
#ifndef STATS_HISTOGRAM_H
#define STATS_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

#include "stats/estimate.h"

enum {
    HISTOGRAM_LOWEST_OCTAVE = -16,
    HISTOGRAM_OCTAVES = 60,
    HISTOGRAM_STEPS =
        512, /* buckets in an octave: a bucket's middle is within 0.1% of its values */
    HISTOGRAM_BINS = 512,
};

/* Values must not be negative. Zeroed means empty. */
struct histogram {
    uint64_t count;
    double min, max;
    uint64_t octaves[HISTOGRAM_OCTAVES];
    uint64_t buckets[HISTOGRAM_OCTAVES * HISTOGRAM_STEPS];
};

void histogram_add(struct histogram *histogram, double value);

/* These touch only the octaves that hold values, and so leave most of the cache as it is. */
void histogram_merge(struct histogram *histogram, const struct histogram *more);
void histogram_clear(struct histogram *histogram);

/* The value of this rank, from 1 to the count. The interval is its bucket. */
struct estimate histogram_at_rank(const struct histogram *histogram, uint64_t rank);

/* Nearest-rank. p95 is NaN under 20 values, p99 under 100, and p99.9 under 1,000. */
double histogram_percentile(const struct histogram *histogram, unsigned per_mille);

/* The median absolute deviation from the median, unscaled. */
double histogram_mad(const struct histogram *histogram);

/* How many values lie over 3.5 x 1.4826 MAD from the median. */
uint64_t histogram_outliers(const struct histogram *histogram);

/* A coarser copy that is small enough for a snapshot. Its bins ascend, and none is empty. */
struct histogram_digest {
    size_t count;
    struct histogram_bin {
        float low, high;
        uint64_t samples;
    } bins[HISTOGRAM_BINS];
};

void histogram_digest(const struct histogram *histogram, struct histogram_digest *digest);

#endif
