/* The data of a case's plots, as rows to export. */
#ifndef FEATURES_LIVE_PLOT_COLUMNS_H
#define FEATURES_LIVE_PLOT_COLUMNS_H

#include "engine/result.h"
#include "io/record.h"

enum { SENSOR_SERIES = 5 };

/* The machine during one case, by seconds of sampling. Zeroed means empty. */
struct sensor_traces {
    struct trace series[SENSOR_SERIES];
};

/* Ignores a case that is not sampling, and any sensor without a reading. */
void plots_add_readings(struct sensor_traces *sensors, const struct case_result *result,
                        const struct machine_readings *readings);

/* A row for each bucket of each variant's histogram. The records borrow the snapshot. */
struct records plots_buckets(const struct snapshot *snapshot);

struct case_series {
    const struct snapshot *snapshot;
    const struct sensor_traces *sensors;
};

/* A row for each point of each series. The records borrow `series`. */
struct records plots_series(const struct case_series *series);

#endif
