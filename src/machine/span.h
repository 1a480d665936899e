/* The readings taken during one case, and whether heat spoiled it. */
#ifndef MACHINE_SPAN_H
#define MACHINE_SPAN_H

#include "machine/temperature.h"
#include "machine/throttle.h"
#include "stats/moments.h"

/* Zeroed means closed and empty. */
struct span {
    bool is_open;
    struct moments celsius;
    double highest_c;
    bool ran_hot, throttled;
    struct throttle_counts counts_at_start;
};

/* A closed span takes nothing, and neither does an unknown temperature count. */
void span_add(struct span *span, const struct temperature *temperature);
struct conditions span_conditions(const struct span *span);

#endif
