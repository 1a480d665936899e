/* One moment's readings for a span. */
#ifndef MACHINE_SAMPLE_H
#define MACHINE_SAMPLE_H

#include <sys/types.h>

#include "machine/probes/temperature.h"
#include "machine/probes/throttle.h"
#include "machine/share.h"

/* An edge is where a span begins, pauses, resumes or ends. */
enum sample_moment { AT_TICK, AT_POLL, AT_EDGE };

enum { SHARE_STEAL, SHARE_PRESSURE, SHARE_CGROUP, SHARE_COUNT };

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

#endif
