/* The sensors' history as rows to export, one for each poll, with a case's latency beside it. */
#ifndef FORMATS_EXPORT_SENSOR_ROWS_H
#define FORMATS_EXPORT_SENSOR_ROWS_H

#include "advice/session/machine_log.h"
#include "formats/export/record.h"

struct sensor_history {
    const struct machine_readings *readings;
    const struct machine_log *machine_log;
    size_t variant; /* whose latency to give */
};

/* The records borrow `history`. */
struct records sensor_rows(const struct sensor_history *history);
void sensor_rows_name(struct record *record);

#endif
