/* A histogram's percentiles, each named by how rare a slower sample is: p99 is one in 100. */
#ifndef FEATURES_LIVE_PERCENTILE_H
#define FEATURES_LIVE_PERCENTILE_H

#include "base/units.h"
#include "stats/histogram.h"

/* The largest `one_in` that the histogram can answer, which is its number of samples. */
double percentile_limit(const struct histogram_digest *digest);

/* The middle of the bin that holds the nearest rank. NaN beyond percentile_limit(). */
double percentile_value(const struct histogram_digest *digest, double one_in);

/* As "p99.9" for 1000. */
struct quantity percentile_name(double one_in);

#endif
