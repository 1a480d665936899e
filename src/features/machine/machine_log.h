/* The history behind the Machine view. Time is counted in the monitor's polls. */
#ifndef FEATURES_MACHINE_MACHINE_LOG_H
#define FEATURES_MACHINE_MACHINE_LOG_H

#include "features/doctor/findings.h"
#include "features/machine/roof_map.h"
#include "io/record.h"

/* The timeline of the last case that had one. */
struct latency_log {
    struct case_title title;
    time_t started;
    size_t row_count, primary;
    char names[MAX_VARIANTS][VARIANT_NAME_SIZE];
    size_t count;
    struct logged_period {
        uint64_t poll; /* the last before the period ended */
        struct period period;
    } periods[TIMELINE_PERIODS];
};

/* Zeroed means empty. Some 200 KiB: keep it off the stack. */
struct machine_log {
    struct topology topology;
    struct system_setup setup;
    struct latency_log latency;
    struct roof_map roofs;
};

/* Call it for each new monitor, since its polls count from 0 again. */
void machine_log_begin(struct machine_log *machine_log, const struct topology *topology,
                       const char *sysroot);

/* Call it with each of a worker's results, finished or not. Only worker 0's latency is kept. */
void machine_log_update(struct machine_log *machine_log, const struct case_result *result,
                        size_t worker, uint64_t polls);

struct sensor_history {
    const struct machine_readings *readings;
    const struct machine_log *machine_log;
    size_t variant; /* whose latency to give */
};

/* A row to export for each poll, with a case's latency beside it. The records borrow `history`. */
struct records sensor_rows(const struct sensor_history *history);

#endif
