/* One thread's CPU time, context switches and page faults. */
#ifndef MACHINE_USAGE_H
#define MACHINE_USAGE_H

#include <stdint.h>

#include "machine/conditions.h"

/* Counts since the thread began, or between two readings. */
struct usage {
    int64_t cpu_ns; /* may lag by a scheduler's tick: up to 10 ms */
    int64_t involuntary_switches, voluntary_switches;
    int64_t minor_faults, major_faults;
};

/* Of the calling thread, in one system call. It starts again from zero in a forked child. */
struct usage usage_now(void);

/* Adds to the calling thread's counts what another process did for it, on its CPU. */
void usage_add_delegated(struct usage used);

struct usage usage_between(struct usage before, struct usage after);
struct usage usage_sum(struct usage a, struct usage b);

/*
 * DISTURBED_BY_PREEMPTION, DISTURBED_BY_PAGE_FAULTS, both or 0. The interval must be one in which
 * the thread had work and its memory was mapped, so leave out set-up and pauses.
 */
unsigned usage_disturbances(struct usage used, int64_t wall_ns);

/* Adds them to the conditions. Time lost to steal or a quota does not count as preemption. */
void usage_note(struct conditions *conditions, struct usage used, int64_t wall_ns);

#endif
