/* A time series of any length in fixed memory. */
#ifndef STATS_TRACE_H
#define STATS_TRACE_H

#include <stddef.h>
#include <stdint.h>

#include "stats/estimate.h"

enum { TRACE_POINTS = 256 };

/*
 * When it is full, every second point is dropped. So each point is a real reading, and the last is
 * always the newest. Zeroed means empty.
 */
struct trace {
    size_t count;
    struct trace_point {
        float seconds;
        float value, low, high; /* low and high are NaN where there is no interval */
    } points[TRACE_POINTS];
    uint64_t readings_seen;
    unsigned halvings;
};

void trace_add(struct trace *trace, double seconds, struct estimate reading);

#endif
