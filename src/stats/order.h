/* Order statistics of an array. */
#ifndef STATS_ORDER_H
#define STATS_ORDER_H

#include <stddef.h>

/* Ascending. None may be NaN. */
void order_sort(double *values, size_t count);

/* The nearest-rank quantile of sorted values, or NaN if there are none. */
double order_quantile(const double *sorted, size_t count, double fraction);

/* For an even count, the mean of the middle two values. NaN if there are none. */
double order_median(const double *sorted, size_t count);

#endif
