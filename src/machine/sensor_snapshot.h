/* The few readings that a running case acts on: the CPU's, or the GPU's where that is followed. */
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
     * Since the monitor opened. It is NaN while the meter is silent, and then goes on from where
     * it was. So the energy of a stretch that holds a NaN, or a change of source, is unknown.
     * So is that of a second in which it stands still.
     */
    double joules;
    double battery_watts;      /* the whole machine's, while it runs on a battery */
    double battery_wh;         /* what a full battery holds */
    enum energy_source source; /* ENERGY_NONE while joules is NaN */
};

/* As "rapl", or "" for none. */
const char *energy_source_name(enum energy_source source);

#endif
