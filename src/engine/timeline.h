/* How latency and the machine went over a case, period by period, in memory that does not grow. */
#ifndef ENGINE_TIMELINE_H
#define ENGINE_TIMELINE_H

#include "machine/sensor_snapshot.h"
#include "stats/histogram.h"
#include "stats/moments.h"
#include "workloads/workload.h"

enum { TIMELINE_PERIODS = 240 };

/* What else happened in a period. */
enum { PERIOD_COOLED = 1 << 0, PERIOD_PAUSED = 1 << 1, PERIOD_PREEMPTED = 1 << 2 };

/* NaN stands for unknown. */
struct period {
    float seconds;      /* at its end, since sampling began, pauses included */
    float celsius, mhz; /* the highest, and the mean */
    unsigned marks;
    struct period_latency {
        float mean, p50, p99, max;
    } ns[MAX_VARIANTS];
};

#define UNKNOWN_PERIOD_LATENCY ((struct period_latency){NAN, NAN, NAN, NAN})

/* The p99, or the slowest sample where there are too few for one. */
static inline double period_tail(struct period_latency ns)
{
    return (double)(isnan(ns.p99) ? ns.max : ns.p99);
}

/* The newest periods, oldest first. One in which no round ended is left out. */
struct timeline {
    size_t count;
    struct period periods[TIMELINE_PERIODS];
};

/* The period under way. Zeroed means empty. */
struct open_period {
    struct moments mhz;
    double celsius; /* 0 until there is a reading */
    unsigned marks;
    size_t rounds;
    struct period_samples {
        struct histogram histogram;
        double sum_ns;
    } samples[]; /* of each variant */
};

size_t timeline_open_bytes(size_t variant_count);
void timeline_add_samples(struct open_period *open, size_t variant, const double *ns, size_t count);
void timeline_add_round(struct open_period *open, const struct sensor_snapshot *sensors);

/* Adds the period if it had a round, and empties it. */
void timeline_close_period(struct timeline *timeline, struct open_period *open,
                           size_t variant_count, double seconds);

#endif
