/* The sensors' history as rows to export, one for each poll, with a case's latency beside it. */
#ifndef FEATURES_MACHINE_COLUMNS_H
#define FEATURES_MACHINE_COLUMNS_H

#include "features/machine/machine_log.h"
#include "io/record.h"

struct sensor_history {
    const struct machine_readings *readings;
    const struct machine_log *machine_log;
    size_t variant; /* whose latency to give */
};

/* The records borrow `history`. */
struct records sensor_rows(const struct sensor_history *history);

#endif
