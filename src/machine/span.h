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

    /* The probes fill these in. They start as unknown. */
    struct temperature temperature;
    double mhz;
    bool is_throttled;          /* for heat */
    bool has_hardware_slowdown; /* by a GPU's hardware slowdown or power brake */
    struct throttle_counts throttlings;
    struct share_counters shares[SHARE_COUNT];
    double resident_bytes, peak_resident_bytes;
};

/* A clock speed counts as sustained after this many readings in a row. */
enum { CLOCK_WINDOW = 3 };

/* Zeroed means empty. */
struct value_range {
    struct moments moments;
    double least, greatest;
};

/* Zeroed means closed and empty. */
struct span {
    bool is_open, is_paused;
    int cpu;
    pid_t child;

    struct value_range celsius, mhz, resident;
    bool ran_hot, throttled, had_hardware_slowdown;
    struct throttle_counts throttlings_at_start;
    double recent_mhz[CLOCK_WINDOW], held_mhz, fell_from_mhz, fell_to_mhz;
    struct share_counters last_shares[SHARE_COUNT], shares[SHARE_COUNT];
    double earlier_peak_bytes, peak_bytes;
};

/* A sample for this span, with nothing read yet. */
struct sample span_blank_sample(const struct span *span, enum sample_moment moment);

/* Starts to count from this sample: at the beginning, and after a pause. */
void span_resume(struct span *span, const struct sample *sample);
void span_add(struct span *span, const struct sample *sample);
void span_follow_child(struct span *span, pid_t child);
struct conditions span_conditions(const struct span *span);

#endif
