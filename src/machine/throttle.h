/* How often the CPU slowed itself to stay cool, by the thermal_throttle counters. */
#ifndef MACHINE_THROTTLE_H
#define MACHINE_THROTTLE_H

#include "machine/sysfs.h"

enum { THROTTLE_MAX_PACKAGES = 16, THROTTLE_NEARBY_CPUS = 16 };

/* Where the counters are. It does not change once found, so any thread may read through it. */
struct throttle {
    struct path folder;
    bool present;
    size_t package_count;
    struct {
        double id;
        unsigned cpu; /* each CPU repeats its package's counter, so one speaks for all */
    } packages[THROTTLE_MAX_PACKAGES];
};

/* Cumulative counts, NaN where there is none. */
struct throttle_counts {
    unsigned cpu;
    double packages[THROTTLE_MAX_PACKAGES];
    double cores[THROTTLE_NEARBY_CPUS];
};

void throttle_find(struct throttle *throttle, const char *sysroot);

/* Reads every package, but only the cores near `cpu`, so that the cost has a bound. */
struct throttle_counts throttle_count(const struct throttle *throttle, unsigned cpu);
bool throttle_rose_since(const struct throttle *throttle, const struct throttle_counts *before);

#endif
