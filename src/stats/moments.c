#include "stats/moments.h"

#include <math.h>

void moments_add(struct moments *moments, double value)
{
    const double deviation = value - moments->mean;
    moments->count++;
    moments->mean += deviation / (double)moments->count;
    moments->squared_deviations += deviation * (value - moments->mean);
}

double moments_stddev(const struct moments *moments)
{
    if (moments->count < 2)
        return NAN;
    return sqrt(moments->squared_deviations / (double)(moments->count - 1));
}

double moments_cv(const struct moments *moments)
{
    return moments_stddev(moments) / moments->mean;
}

void moments_merge(struct moments *moments, const struct moments *more)
{
    if (more->count == 0)
        return;
    const double gap = more->mean - moments->mean;
    const double share = (double)more->count / (double)(moments->count + more->count);
    moments->squared_deviations +=
        more->squared_deviations + gap * gap * share * (double)moments->count;
    moments->mean += gap * share;
    moments->count += more->count;
}
