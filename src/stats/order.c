#include "stats/order.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void order_sort(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, ascending);
}

double order_quantile(const double *sorted, size_t count, double fraction)
{
    return count > 0 ? sorted[(size_t)fmax(ceil(fraction * (double)count) - 1, 0)] : (double)NAN;
}

double order_median(const double *sorted, size_t count)
{
    return count > 0 ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : (double)NAN;
}
