/* Reads the GPU that CUDA uses, through NVIDIA's management library, which may be absent. */
#ifndef MACHINE_PROBES_NVML_H
#define MACHINE_PROBES_NVML_H

#include <stdbool.h>

/* The environment variable that names a library to load instead of libnvidia-ml.so.1. */
#define NVML_LIBRARY_VARIABLE "LORAPROF_NVML"

enum nvml_field {
    NVML_CELSIUS,
    NVML_WATTS,
    NVML_JOULES, /* since the driver was loaded */
    NVML_SM_MHZ,
    NVML_MEMORY_MHZ,
    NVML_UTILISATION, /* 0 to 1 */
    NVML_USED_BYTES,
    NVML_TOTAL_BYTES,
    NVML_CLOCK_REASONS, /* a mask */
    NVML_FIELD_COUNT,
};

/* NVML's reasons for a reduced clock. A hardware slowdown at least halves it. */
enum {
    NVML_REASON_POWER_CAP = 0x4,
    NVML_REASON_HARDWARE = 0x8, /* for heat or for power */
    NVML_REASONS_THERMAL = 0x60,
    NVML_REASON_POWER_BRAKE = 0x80,
    NVML_REASONS_SLOWDOWN = NVML_REASON_HARDWARE | NVML_REASON_POWER_BRAKE,
};

/* Shares from 0 to 1, that only Hopper and later cards measure. */
enum nvml_metric { NVML_OCCUPANCY, NVML_TENSOR_USE, NVML_BANDWIDTH_USE, NVML_METRIC_COUNT };

struct nvml_value {
    double number;
    const char *reason; /* why the number is NaN, if it is */
};

typedef void nvml_function(void);

struct nvml {
    const char *failure; /* why there is no card, or NULL */
    char name[96];
    void *library, *device;
    bool is_started;
    nvml_function *getters[NVML_FIELD_COUNT];
    void *samples[2]; /* for the metrics: the older, then the newer */
    bool has_sample;
};

/* After a failure, every value gives the reason. Zeroed or opened, it can be closed. */
void nvml_open(struct nvml *nvml);
void nvml_close(struct nvml *nvml);

/* Fields fail separately: a card that lacks one still has the others. */
struct nvml_value nvml_read(const struct nvml *nvml, enum nvml_field field);

/* They cover the time since the last call, which must be over 100 ms ago. */
void nvml_read_metrics(struct nvml *nvml, struct nvml_value values[NVML_METRIC_COUNT]);

#endif
