/* The interface of one kind of sensor. A new one is a file in probes/, listed in probe_set.c. */
#ifndef MACHINE_PROBE_H
#define MACHINE_PROBE_H

#include "base/sizes.h"
#include "machine/monitor.h"
#include "machine/probes/energy.h"
#include "machine/sample.h"

/* The inputs and outputs that all probes of one monitor share. */
struct probe_io {
    struct monitor_config config;
    int64_t now_ns;
    bool is_poll; /* and not just a tick */
    struct meter meters[ENERGY_SOURCE_COUNT];
    struct sensor_snapshot sensors;
    struct machine_readings readings;
};

/* Any member may be left out. The monitor calls one function at a time. */
struct probe {
    size_t state_bytes; /* zeroed before `open` */
    bool is_cheap;      /* so that it is read and sampled at ticks too */
    bool (*open)(void *state, const struct monitor_config *config, struct error *error);
    void (*read)(void *state, struct probe_io *io);
    void (*sample)(void *state, const struct probe_io *io, struct sample *sample);
    void (*close)(void *state); /* also after a failed `open` */
    const struct gauge_kind *gauges;
    size_t gauge_count;
};

#define GAUGE_AT(field) offsetof(struct machine_readings, field)
#define PROBE_GAUGES(table) .gauges = (table), .gauge_count = COUNT_OF(table)

extern const struct probe *const probes[];
extern const size_t probe_count;

#endif
