/* A histogram's percentiles, each named by how rare a slower sample is: p99 is one in 100. */
#ifndef REPORT_TAIL_H
#define REPORT_TAIL_H

#include "base/units.h"
#include "stats/histogram.h"

/* The count of samples, which is as far as the tail can be told. */
double tail_reach(const struct histogram_digest *digest);

/* The middle of the bin that holds the nearest rank. NaN beyond the reach. */
double tail_value(const struct histogram_digest *digest, double one_in);

/* As "p99.9" for 1000. */
struct quantity tail_name(double one_in);

#endif
