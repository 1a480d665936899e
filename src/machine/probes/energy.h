/* The energy used so far, from the best meter that the machine has. */
#ifndef MACHINE_PROBES_ENERGY_H
#define MACHINE_PROBES_ENERGY_H

#include <stdbool.h>
#include <stdint.h>

/* What one source of energy said at this tick. */
struct meter {
    int64_t at_ns;
    double joules;      /* since the tick before: 0 for a first reading, NaN for none */
    const char *source; /* or, for NaN, the reason and its fix; NULL if there is no such meter */
};

/* Integrates a sensor that reports only watts. Zeroed before the first reading. */
struct power_integrator {
    bool known;
    int64_t at_ns;
};

/* The joules since the last call, at the newest watts: sensors average over the recent past. */
double power_integrator_advance(struct power_integrator *integrator, double watts, int64_t now_ns);

#endif
