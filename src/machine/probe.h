/* The interface of one kind of sensor. A new one is a file in probes/, listed in monitor.c. */
#ifndef MACHINE_PROBE_H
#define MACHINE_PROBE_H

#include "base/sizes.h"
#include "machine/monitor.h"
#include "machine/span.h"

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

/* The inputs and outputs that all probes of one monitor share. */
struct probe_io {
    struct monitor_config config;
    int64_t now_ns;
    bool is_poll; /* and not just a tick */
    struct meter meters[ENERGY_SOURCE_COUNT];
    double busy_ns; /* of all CPUs so far, at the last poll */
    struct sensor_snapshot sensors;
    struct machine_readings readings;
};

/* Only `read` is required. The monitor calls one function at a time. */
struct probe {
    size_t state_bytes; /* zeroed before `open` */
    bool is_cheap;      /* so that it is read and sampled at ticks too */
    void (*open)(void *state, const struct monitor_config *config);
    void (*read)(void *state, struct probe_io *io);
    void (*sample)(void *state, const struct probe_io *io, struct sample *sample);
    void (*close)(void *state);
};

#endif
