/* Collects the readings taken during one case, and judges whether the case was disturbed. */
#ifndef MACHINE_SPAN_H
#define MACHINE_SPAN_H

#include <sys/types.h>

#include "machine/conditions.h"
#include "machine/readings.h"
#include "stats/moments.h"

/* To bound the cost, throttling is read for every package but only for the cores near one CPU. */
enum { THROTTLE_MAX_PACKAGES = 16, THROTTLE_NEARBY_CPUS = 16 };

/* Cumulative counts, NaN where there is none. Zeroed means unknown. */
struct throttle_counts {
    bool known;
    double packages[THROTTLE_MAX_PACKAGES];
    double cores[THROTTLE_NEARBY_CPUS];
};

/* An edge is where a span begins, pauses, resumes or ends. */
enum sample_moment { AT_TICK, AT_POLL, AT_EDGE };

enum { SHARE_STEAL, SHARE_PRESSURE, SHARE_CGROUP, SHARE_COUNT };

/* One moment's readings for a span. */
struct sample {
    enum sample_moment moment;
    int cpu;
    pid_t child; /* or 0 for this process */
    bool is_preempted;
    bool lacks_intruder; /* it is preempted, and nothing has been seen on its CPU */

    /* The probes fill these in. They start as unknown. */
    struct temperature temperature;
    double mhz;
    bool is_throttled;          /* for heat */
    bool has_hardware_slowdown; /* by a GPU's hardware slowdown or power brake */
    struct throttle_counts throttlings;
    struct share_counters shares[SHARE_COUNT];
    double resident_bytes, peak_resident_bytes;
    struct neighbour intruder;
};

/* A clock speed counts as sustained after this many readings in a row. */
enum { CLOCK_WINDOW = 3 };

enum { MAX_INTRUDERS = 4 };

/* Zeroed means empty. */
struct value_range {
    struct moments moments;
    double least, greatest;
};

/* Zeroed means empty. */
struct span {
    struct value_range celsius, mhz, resident;
    bool ran_hot, throttled, had_hardware_slowdown;
    struct throttle_counts last_throttlings;
    double recent_mhz[CLOCK_WINDOW], held_mhz, fell_from_mhz, fell_to_mhz;
    struct share_counters last_shares[SHARE_COUNT], shares[SHARE_COUNT];
    double earlier_peak_bytes, peak_bytes;
    struct neighbour intruders[MAX_INTRUDERS]; /* the most seen first; `cpus` is a sum */
    bool was_intruder_sought;
};

/* A sample with nothing read yet. */
struct sample span_blank_sample(enum sample_moment moment);

/* An empty span that goes on from another's last sample. */
struct span span_after(const struct span *span);

/* Starts to count from this sample: at the beginning, and after a pause. */
void span_resume(struct span *span, const struct sample *sample);
void span_add(struct span *span, const struct sample *sample);
/* For a span whose memory is another process's from now on. */
void span_forget_memory(struct span *span);
struct conditions span_conditions(const struct span *span);

#endif
