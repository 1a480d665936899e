/* The few readings that a running case acts on: the CPU's, or the GPU's for a GPU case. */
#ifndef MACHINE_SENSOR_SNAPSHOT_H
#define MACHINE_SENSOR_SNAPSHOT_H

#include <stdint.h>

enum energy_source { ENERGY_NONE, ENERGY_RAPL, ENERGY_BATTERY, ENERGY_NVML, ENERGY_SOURCE_COUNT };

/* Plain data. NaN stands for unknown. */
struct sensor_snapshot {
    int64_t at_ns;  /* by the monitor's clock, when the energy was read */
    double celsius; /* up to a second old */
    double mhz;
    /*
     * Since the monitor opened. It is NaN while the meter gives no reading, and then continues from
     * its last value. So the energy of an interval is unknown if the interval includes a NaN, a
     * change of source, or a second in which the value did not advance.
     */
    double joules;
    double battery_watts;      /* the whole machine's, while it runs on a battery */
    double battery_wh;         /* what a full battery holds */
    enum energy_source source; /* ENERGY_NONE while joules is NaN */
};

/* As "rapl", or "" for none. */
const char *energy_source_name(enum energy_source source);

#endif
