/*
 * How far slow calls lift a row's mean and tail above its median, and how much of that may be
 * noise.
 */
#ifndef FEATURES_COMPARE_SLOW_CALLS_H
#define FEATURES_COMPARE_SLOW_CALLS_H

#include "report/import/saved_row.h"

/* These are judged as well as the typical call. */
enum statistic { STATISTIC_MEAN, STATISTIC_P95, STATISTIC_P99, STATISTIC_COUNT };

enum { TAIL_POINT_COUNT = 4 };

/* A row's samples, in nanoseconds a call. NaN where the file does not say. */
struct distribution {
    float samples, calls_per_sample;
    float median, mean, stddev;
    float tail[TAIL_POINT_COUNT]; /* p95, p99, p99.9 and the maximum */
    float lost_share;             /* of the case's time: preempted, stolen or throttled */
};

/* Logarithms of ratios. */
struct excess {
    double value; /* statistic / median; for the mean, divided by the baseline's */
    double standard_error;
    double over, under; /* how much too high, and too low, this run may show it */
};

struct distribution distribution_of(const struct saved_row *row);
double distribution_statistic(const struct distribution *row, enum statistic statistic);

/*
 * `baseline` is from the same rounds, or NULL. Repeats show noise in their variance, so the
 * allowances shrink with their number. The value is NaN if the row lacks the statistic.
 */
struct excess slow_calls_excess(const struct distribution *row, const struct distribution *baseline,
                                enum statistic statistic, size_t repeats);

extern const char *const statistic_names[STATISTIC_COUNT];

#endif
