/* How often the CPU slowed itself to stay cool, by the thermal_throttle counters. */
#ifndef MACHINE_PROBES_THROTTLE_H
#define MACHINE_PROBES_THROTTLE_H

#include <stdbool.h>

/* To bound the cost, it reads every package but only the cores near one CPU. */
enum { THROTTLE_MAX_PACKAGES = 16, THROTTLE_NEARBY_CPUS = 16 };

/* Cumulative counts, NaN where there is none. Zeroed means unknown. */
struct throttle_counts {
    bool known;
    double packages[THROTTLE_MAX_PACKAGES];
    double cores[THROTTLE_NEARBY_CPUS];
};

bool throttle_rose(const struct throttle_counts *before, const struct throttle_counts *after);

#endif
