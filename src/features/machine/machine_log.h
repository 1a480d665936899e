/* What a long session has seen of the machine and its cases, timed by the sensors' polls. */
#ifndef FEATURES_MACHINE_MACHINE_LOG_H
#define FEATURES_MACHINE_MACHINE_LOG_H

#include "features/doctor/findings.h"
#include "features/machine/roof_map.h"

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
    size_t own_cpus;   /* that cases kept busy, */
    uint64_t own_poll; /* until this poll */
};

/* For each new monitor, whose polls count from the start again. */
void machine_log_begin(struct machine_log *machine_log, const struct topology *topology,
                       const char *sysroot);

/* Takes each of a worker's results, ended or not. Only the first worker's latency is kept. */
void machine_log_update(struct machine_log *machine_log, const struct case_result *result,
                        size_t worker, uint64_t polls);

/* The period that ended just after this poll, or NULL. */
const struct period *machine_log_period(const struct machine_log *machine_log, uint64_t poll);

/* `running_cpus` are those that cases have now. Neither they nor the last second's are "others". */
struct findings machine_log_findings(const struct machine_log *machine_log,
                                     const struct machine_readings *readings,
                                     const struct device_facts *facts, size_t running_cpus);

#endif
