/* One count of joules, from the best of the machine's meters. */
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

/* Makes a meter of a sensor that tells only watts. Zeroed before the first reading. */
struct integral {
    bool known;
    int64_t at_ns;
};

/* The meter's joules. A sensor averages over the recent past, so the newest watts count. */
double integral_advance(struct integral *integral, double watts, int64_t now_ns);

#endif
