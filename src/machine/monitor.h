#ifndef MACHINE_MONITOR_H
#define MACHINE_MONITOR_H

#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"
#include "base/error.h"

enum { MONITOR_HISTORY = 240 };

/* One sensor. NaN stands for a poll that read nothing. */
struct gauge {
    double value;
    char source[96]; /* what was read, as "k10temp Tctl"; or, while value is NaN, why nothing was */
    size_t history_count;
    float history[MONITOR_HISTORY]; /* a value a second, oldest first */
};

enum temperature_band { BAND_UNKNOWN, BAND_NORMAL, BAND_WARM, BAND_HOT, BAND_CRITICAL };

struct machine_readings {
    uint64_t polls;           /* rises whenever anything here changes */
    struct gauge temperature; /* of the CPU, in degrees Celsius */
    enum temperature_band band;
    double critical_c;     /* where the critical band starts */
    struct gauge steal;    /* the share of CPU time that the hypervisor took, 0 to 1 */
    struct gauge pressure; /* the share of time in which some task waited for a CPU, 0 to 1 */
};

enum thermal { THERMAL_UNKNOWN, THERMAL_VALID, THERMAL_INVALID };

/* What the machine was like during one case. */
struct conditions {
    double temp_c; /* the highest reading, or NaN */
    enum thermal thermal;
};

struct monitor_config {
    const char *sysroot; /* "" for the real machine */
    const char *sensor;  /* the temperature sensor that the user named, or NULL */
    const struct clock *clock;
    size_t spans; /* how many cases can run at once */
};

/* Every function but monitor_close() may be called from any thread. */
struct monitor;

/* Takes a first reading. Fails on a sysroot that is no folder, or an unknown named sensor. */
struct monitor *monitor_open(const struct monitor_config *config, struct error *error);

/* Polls on a thread of its own from now on. Without it, tests call monitor_poll(). */
bool monitor_start(struct monitor *monitor, struct error *error);
void monitor_poll(struct monitor *monitor);
void monitor_close(struct monitor *monitor);

/* Never waits for a sensor. */
void monitor_read(struct monitor *monitor, struct machine_readings *readings);

/* A span gathers the readings of one case. Its begin and end each take a fresh reading. */
void monitor_begin_span(struct monitor *monitor, size_t span);
struct conditions monitor_peek_span(struct monitor *monitor, size_t span);
struct conditions monitor_end_span(struct monitor *monitor, size_t span);

const char *temperature_band_name(enum temperature_band band);
const char *thermal_name(enum thermal thermal);

#endif
