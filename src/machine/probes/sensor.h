/* The temperature inputs of a machine, whatever they measure. */
#ifndef MACHINE_PROBES_SENSOR_H
#define MACHINE_PROBES_SENSOR_H

#include "machine/sysfs.h"

struct sensor {
    struct path folder;
    char file[NAME_MAX + 1];
    char chip[48];   /* the hwmon chip's name or the zone's type */
    char label[48];  /* may be empty */
    unsigned device; /* the same for all inputs of one chip */
};

typedef void sensor_visitor(const struct sensor *sensor, void *context);

/* Visits every named hwmon chip's inputs, then every thermal zone. Reads no temperature. */
void sensor_each(const char *sysroot, sensor_visitor *visit, void *context);

/* False if the path is no regular file. */
bool sensor_from_file(const char *path, struct sensor *sensor);

/* Degrees Celsius, or NaN for a reading that is missing, impossible or flagged as a fault. */
double sensor_read(const struct sensor *sensor);

/* The critical temperature that the driver states, in degrees Celsius, or NaN. */
double sensor_limit(const struct sensor *sensor);

#endif
