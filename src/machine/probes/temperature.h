/* The CPU's temperature, and its bands. */
#ifndef MACHINE_PROBES_TEMPERATURE_H
#define MACHINE_PROBES_TEMPERATURE_H

#include "machine/readings.h"

enum { WARM_FROM_C = 70, HOT_ABOVE_C = 80, HIGHEST_READING_C = 150 };

struct temperature {
    double celsius;
    double critical_c; /* where the critical band starts */
    char source[96];   /* or, while celsius is NaN, the reason */
};

/* `limit_c` is the critical temperature that the driver states, or NaN. The source is empty. */
struct temperature temperature_of(double celsius, double limit_c);

enum temperature_band temperature_band(const struct temperature *temperature);

#endif
