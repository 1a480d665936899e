/* The CPU's own event counters, for the calling thread in user mode. */
#ifndef MACHINE_COUNTERS_H
#define MACHINE_COUNTERS_H

#include <stdint.h>

#include "base/error.h"

#define COUNTERS_FIX "sudo sysctl kernel.perf_event_paranoid=2"

enum counter {
    COUNTER_CYCLES,
    COUNTER_INSTRUCTIONS,
    COUNTER_CACHE_REFERENCES, /* on most CPUs, of the last level */
    COUNTER_CACHE_MISSES,
    COUNTER_COUNT,
};

/* One group, so that all count at the same times. */
struct counters {
    int files[COUNTER_COUNT]; /* -1 for an event that this CPU lacks */
    bool is_forbidden;        /* whether that was why opening failed */
};

/* Counts since the group opened, or between two readings. Zeroed means none. */
struct counter_totals {
    uint64_t enabled_ns, running_ns; /* these differ when the kernel multiplexes the counters */
    uint64_t counts[COUNTER_COUNT];
    unsigned present; /* a bit for each counter */
};

struct perf_event_attr;
typedef int counters_opener(struct perf_event_attr *event, int group);

/* Starts counting. `opener` is NULL, or a test's replacement for perf_event_open(). */
bool counters_open(struct counters *counters, counters_opener *opener, struct error *error);

/* Harmless after a failed counters_open(), as is reading. */
void counters_close(struct counters *counters);

/* One system call. Zeroed if it fails. */
struct counter_totals counters_read(const struct counters *counters);

/* Adds what was counted between two readings. */
void counters_add(struct counter_totals *sum, const struct counter_totals *before,
                  const struct counter_totals *after);

/* Scaled up to the whole time if the counters were multiplexed. NaN if it never counted. */
double counters_value(const struct counter_totals *totals, enum counter counter);

/* NaN if unknown. */
double counters_instructions_per_cycle(const struct counter_totals *totals);
double counters_cache_hit_rate(const struct counter_totals *totals);

#endif
