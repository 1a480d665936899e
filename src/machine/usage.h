/* What the system did to one thread. */
#ifndef MACHINE_USAGE_H
#define MACHINE_USAGE_H

#include <stdint.h>

#include "machine/conditions.h"

/* Counts since the thread began, or over a stretch of its life. */
struct usage {
    int64_t cpu_ns; /* may lag by a scheduler's tick: up to 10 ms */
    int64_t involuntary_switches, voluntary_switches;
    int64_t minor_faults, major_faults;
};

/* Of the calling thread, in one system call. It starts again from zero in a forked child. */
struct usage usage_now(void);

struct usage usage_between(struct usage before, struct usage after);
struct usage usage_sum(struct usage a, struct usage b);

/*
 * DISTURBED_BY_PREEMPTION, DISTURBED_BY_PAGE_FAULTS, both or 0, for a stretch in which the thread
 * meant to be running and had its memory mapped: leave out set-up and pauses.
 */
unsigned usage_disturbances(struct usage used, int64_t wall_ns);

/* Adds those and their figures to a span's conditions, less the loss that these already explain. */
void usage_note(struct conditions *conditions, struct usage used, int64_t wall_ns);

#endif
