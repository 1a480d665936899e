#include "stats/welch.h"

#include <math.h>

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

struct welch welch_test(const struct moments *a, const struct moments *b)
{
    const double a_variance = pow(moments_stddev(a), 2) / (double)a->count;
    const double b_variance = pow(moments_stddev(b), 2) / (double)b->count;
    const double variance = a_variance + b_variance;
    struct welch welch = {
        .t = (a->mean - b->mean) / sqrt(variance),
        .degrees_of_freedom = variance * variance /
                              (a_variance * a_variance / ((double)a->count - 1) +
                               b_variance * b_variance / ((double)b->count - 1)),
    };
    welch.p = student_p(welch.t, welch.degrees_of_freedom);
    return welch;
}
