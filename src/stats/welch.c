#include "stats/welch.h"

#include <math.h>

#include "stats/moments.h"
#include "stats/order.h"

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/*
 * The regularised incomplete beta function, by its hypergeometric series. All terms are positive,
 * and they shrink from the first where x < (a + 1) / (a + b).
 */
static double beta_series(double x, double a, double b)
{
    double sum = 1, term = 1;
    for (unsigned long n = 0; term > sum * 1e-16; n++) {
        term *= x * (a + b + (double)n) / (a + 1 + (double)n);
        sum += term;
    }
    const double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return exp(a * log(x) + b * log1p(-x) - log_beta) * sum / a;
}

static double student_p(double t, double degrees_of_freedom)
{
    const double x = degrees_of_freedom / (degrees_of_freedom + t * t);
    const double a = degrees_of_freedom / 2;
    /* Near x = 1 the series is slow; while p is not tiny, its complement loses nothing. */
    return t * t < 16 && x > 0.5 ? 1 - beta_series(1 - x, 0.5, a) : beta_series(x, a, 0.5);
}

double welch_critical_t(double p, double degrees_of_freedom)
{
    double low = 0, high = 1;
    while (student_p(high, degrees_of_freedom) > p)
        high *= 2;
    while (high - low > 1e-6 * high) {
        const double middle = (low + high) / 2;
        *(student_p(middle, degrees_of_freedom) > p ? &low : &high) = middle;
    }
    return high;
}

struct uncertain welch_difference(struct uncertain a, struct uncertain b)
{
    const double variance = a.variance + b.variance;
    return (struct uncertain){a.value - b.value, variance,
                              variance * variance /
                                  (a.variance * a.variance / a.degrees_of_freedom +
                                   b.variance * b.variance / b.degrees_of_freedom)};
}

struct uncertain welch_trimmed_mean(double *values, size_t count)
{
    order_sort(values, count);
    const size_t cut = count / 5;
    struct moments kept = {0}, winsorised = {0};
    for (size_t i = 0; i < count; i++) {
        if (i >= cut && i < count - cut)
            moments_add(&kept, values[i]);
        moments_add(&winsorised, fmin(fmax(values[i], values[cut]), values[count - 1 - cut]));
    }
    const double freedom = (double)kept.count - 1;
    return (struct uncertain){
        kept.mean, winsorised.squared_deviations / ((double)kept.count * freedom), freedom};
}
