/* What the sensors said at the last poll, as plain data. */
#ifndef MACHINE_READINGS_H
#define MACHINE_READINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/units.h"
#include "machine/neighbour.h"
#include "machine/sensor_snapshot.h"

#define RAPL_FIX "sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj"

enum { MONITOR_HISTORY = 240 };

/* One sensor. NaN stands for a poll that read nothing. */
struct gauge {
    double value;
    char source[96]; /* what was read, as "k10temp Tctl"; or, while value is NaN, why nothing was */
    size_t history_count;
    float history[MONITOR_HISTORY]; /* a value a second, oldest first */
};

enum temperature_band { BAND_UNKNOWN, BAND_NORMAL, BAND_WARM, BAND_HOT, BAND_CRITICAL };

enum boost { BOOST_UNKNOWN, BOOST_OFF, BOOST_ON };

/* The cpufreq policy of the monitored CPU. An unknown text is empty, and an unknown number NaN. */
struct clock_policy {
    char governor[32], driver[32];
    enum boost boost;
    bool has_global_boost; /* there is a system-wide switch, not only one for each CPU */
    double max_mhz;
};

/* Of the batteries that power the machine, all together. */
struct battery_readings {
    bool is_discharging;
    double full_wh;
    struct gauge stored;       /* in watt-hours */
    struct gauge power, hours; /* known only while discharging */
};

/* Of the GPU that CUDA uses. */
struct gpu_readings {
    char name[96];                            /* empty while NVML gives no card */
    struct gauge temperature;                 /* in degrees Celsius */
    struct gauge power;                       /* in watts */
    struct gauge frequency, memory_frequency; /* in MHz */
    struct gauge utilisation;                 /* the share of time in which any kernel ran */
    struct gauge memory;                      /* bytes in use */
    double memory_bytes;                      /* all that it has */
    struct gauge slowed_by_heat, slowed_by_power, slowed_by_hardware; /* 1 or 0 */
    struct gauge occupancy, tensor_use, bandwidth_use; /* shares of the peak, from Hopper on */
};

/* In CPUs. One program that shares a worker's CPU gets a half. */
#define NOTABLE_OTHER_LOAD 0.25

enum { MAX_CPUS_READ = 1024, MAX_NEIGHBOURS = 3 };

/* By the system's numbers. NaN for a CPU that is offline, or has had only one reading. */
struct cpu_loads {
    size_t count;
    float busy[MAX_CPUS_READ];
};

/* A share runs from 0 to 1, and covers the time since the poll before. */
struct machine_readings {
    uint64_t polls;           /* rises whenever anything here changes: once a second */
    struct gauge temperature; /* of the CPU, in degrees Celsius */
    enum temperature_band band;
    double critical_c;         /* where the critical band starts */
    struct gauge throttlings;  /* how often heat slowed the CPU since the monitor opened */
    double throttlings_before; /* from boot until the monitor opened */

    struct gauge frequency; /* of the monitored CPU, in MHz */
    struct clock_policy policy;

    struct gauge power;  /* in watts, from the same meter as the next */
    struct gauge energy; /* in joules; while it is unknown, its source names the fix */
    bool rapl_is_root_only;
    struct battery_readings battery;

    struct gauge busy;     /* the share of all CPUs' time spent on any program, this one too */
    struct gauge steal;    /* the share of all CPUs' time that the hypervisor took */
    struct gauge pressure; /* the share of time in which some task waited for a CPU */
    struct cpu_loads cpus;
    double own_cpus;                             /* that this process and its children kept busy */
    struct gauge other_load;                     /* the CPUs that all else kept busy */
    size_t neighbour_count;                      /* 0 unless that load is notable */
    struct neighbour neighbours[MAX_NEIGHBOURS]; /* the busiest first */
    bool are_neighbours_unseen; /* the load is notable, and no process accounts for it */

    struct gauge cgroup_throttled; /* the share of time throttled by the CPU quota */
    double quota_cpus;             /* the tightest quota, or NaN for none */

    struct gauge resident;      /* this process's bytes */
    double peak_resident_bytes; /* since it started */

    struct gpu_readings gpu; /* last, for gauge_is_worth_listing() */
};

#define GAUGE_AT(field) offsetof(struct machine_readings, field)

/* Describes a gauge of the readings, so that all of them can be listed. */
struct gauge_kind {
    const char *name;
    size_t offset;
    struct quantity (*format)(double value);
    const char *unit;   /* follows the formatted value, or is NULL */
    const char *column; /* in an export of the history, or NULL to be left out of it */
};

/* NULL after the last. */
const struct gauge_kind *gauge_kind_at(size_t index);
const struct gauge *gauge_of(const struct machine_readings *readings,
                             const struct gauge_kind *kind);

/* Iterates over the gauges that have a column. Pass NULL first; NULL ends it. */
const struct gauge_kind *gauge_next_column(const struct gauge_kind *last);

/* Without a GPU, only its first gauge is listed, since the others would give the same reason. */
bool gauge_is_worth_listing(const struct machine_readings *readings, const struct gauge_kind *kind);

/* As "67.0 C", or "unknown". */
struct quantity gauge_format(const struct gauge_kind *kind, double value);

/* Records `source` if the value is a number, and `reason` if it is NaN. */
void gauge_set(struct gauge *gauge, double value, const char *source, const char *reason);

/* Adds each gauge's value to its history, and counts a poll. */
void readings_record(struct machine_readings *readings);

/* Cumulative nanoseconds. Two readings give a share of the time. Zeroed means unknown. */
struct share_counters {
    bool known;
    double part, whole;
};

/* Unknown if either is NaN. */
struct share_counters share_counters(double part, double whole);

/* Sets `step` to `now` - `last`, and `last` to `now`. Returns NULL, or why the step is unknown. */
const char *share_advance(struct share_counters *last, struct share_counters now,
                          struct share_counters *step);

/* Advances in the same way, and sets the gauge to the step's share. */
void share_set_gauge(struct gauge *gauge, struct share_counters *last, struct share_counters now,
                     const char *source);

enum { WARM_FROM_C = 70, HOT_ABOVE_C = 80, HIGHEST_READING_C = 150 };

struct temperature {
    double celsius;
    double critical_c; /* where the critical band starts */
    char source[96];   /* or, while celsius is NaN, the reason */
};

/* `limit_c` is the critical temperature that the driver states, or NaN. The source is empty. */
struct temperature temperature_of(double celsius, double limit_c);

enum temperature_band temperature_band(const struct temperature *temperature);
const char *temperature_band_name(enum temperature_band band);

#endif
