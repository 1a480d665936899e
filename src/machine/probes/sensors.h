/* Finds and reads the temperature inputs that measure the CPU. */
#ifndef MACHINE_PROBES_SENSORS_H
#define MACHINE_PROBES_SENSORS_H

#include "base/error.h"
#include "base/path.h"

/* Best first. A tier is read only if those before it give nothing. */
enum sensor_tier { TIER_CPU_DRIVER, TIER_PACKAGE_ZONE, TIER_NAMED_CPU, TIER_NONE };

struct sensor {
    struct path folder;
    char file[NAME_MAX + 1];
    char chip[48];   /* the hwmon chip's name or the zone's type */
    char label[48];  /* may be empty */
    unsigned device; /* the same for all inputs of one chip */
    enum sensor_tier tier;
    unsigned rank;  /* among the inputs of its chip: 0 is the best */
    double limit_c; /* the critical temperature that the driver states, or NaN */
};

/* Free the list with free(). */
struct sensors {
    struct sensor *list;
    size_t count;
};

/* The CPU's inputs, or those called `name` if that is not NULL: by tier, then chip, then rank. */
struct sensors sensors_choose(const char *sysroot, const char *name);

/* Fails if nothing is called `name`, and then lists what there is. */
bool sensors_check_name(const char *sysroot, const char *name, struct error *error);

/* Degrees Celsius, or NaN for a reading that is missing, impossible or flagged as a fault. */
double sensor_read(const struct sensor *sensor);

#endif
