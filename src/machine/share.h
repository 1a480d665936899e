/* A share of the time, from two readings of a cumulative counter. */
#ifndef MACHINE_SHARE_H
#define MACHINE_SHARE_H

#include "machine/readings.h"

/* In nanoseconds. Zeroed means unknown. */
struct share_counters {
    bool known;
    double part, whole;
};

/* Unknown if either is NaN. */
struct share_counters share_counters(double part, double whole);

/* What was counted from `last` to `now`, which then replaces it. NULL, or why that is unknown. */
const char *share_advance(struct share_counters *last, struct share_counters now,
                          struct share_counters *step);

/* The same step, as a gauge's value. */
void share_show(struct gauge *gauge, struct share_counters *last, struct share_counters now,
                const char *source);

#endif
