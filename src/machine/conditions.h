/* The machine's state during one case, and what disturbed the measurement. */
#ifndef MACHINE_CONDITIONS_H
#define MACHINE_CONDITIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/clock.h"
#include "machine/neighbour.h"

/* The kernel counts in ticks of up to 10 ms, so a share of a shorter time is unknown. */
#define SHORTEST_SHARE_NS (100 * NS_PER_MS)

/* A larger standard deviation of the temperature makes a case thermally invalid. */
enum { STEADY_STDDEV_C = 2 };

enum thermal { THERMAL_UNKNOWN, THERMAL_VALID, THERMAL_INVALID };

enum disturbance {
    DISTURBED_BY_HEAT = 1 << 0, /* hot, or an unsteady temperature */
    DISTURBED_BY_THROTTLING = 1 << 1,
    DISTURBED_BY_CLOCK = 1 << 2,
    DISTURBED_BY_STEAL = 1 << 3,
    DISTURBED_BY_CGROUP = 1 << 4,
    DISTURBED_BY_PREEMPTION = 1 << 5, /* this and the next come from usage.h */
    DISTURBED_BY_PAGE_FAULTS = 1 << 6,
};
enum { DISTURBANCE_COUNT = 7 };

/* Plain data. NaN stands for unknown, and a share runs from 0 to 1. */
struct conditions {
    double temp_c; /* the highest reading */
    enum thermal thermal;
    double temp_stddev_c;
    double mean_mhz, least_mhz;
    /* The largest sustained drop, if it counts as a disturbance. */
    double fell_from_mhz, fell_to_mhz;
    double steal, pressure, cgroup_throttled; /* shares of the time */
    double mean_resident_bytes, peak_resident_bytes;
    double preempted, page_faults; /* a share and a count, from usage_note() */
    unsigned disturbances;

    /* The program that was seen most on the case's CPU, if that was preempted. */
    struct neighbour intruder;
    bool was_intruder_sought;
    bool is_hardware_slowdown_only; /* a GPU was throttled, but did not report heat as the cause */
};

/* Row i is for bit i. */
extern const struct disturbance_kind {
    const char *flag;   /* for exports */
    const char *phrase; /* for people */
} disturbance_kinds[DISTURBANCE_COUNT];

struct conditions conditions_unknown(void);

/* Each disturbance with its figures, as "the hypervisor took 14% of the time; ...", or "". */
void conditions_describe(const struct conditions *conditions, char *text, size_t size);

const char *thermal_name(enum thermal thermal);

#endif
