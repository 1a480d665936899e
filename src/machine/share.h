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

/* Sets `step` to `now` - `last`, and `last` to `now`. Returns NULL, or why the step is unknown. */
const char *share_advance(struct share_counters *last, struct share_counters now,
                          struct share_counters *step);

/* Advances in the same way, and sets the gauge to the step's share. */
void share_set_gauge(struct gauge *gauge, struct share_counters *last, struct share_counters now,
                     const char *source);

#endif
