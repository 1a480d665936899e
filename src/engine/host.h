/* What cases are measured on: the CPUs, the baseline library and the sensors. */
#ifndef ENGINE_HOST_H
#define ENGINE_HOST_H

#include "engine/engine.h"
#include "machine/topology.h"

struct host {
    struct engine_config config;
    struct topology topology;
    struct blas *blas;
    size_t address_room; /* under `ulimit -v`, before any worker or case */
    struct device_facts facts;
    struct monitor *monitor;
    bool has_tried_gpu;
    struct gpu_limits gpu;
};

/* `host` comes zeroed, and `listen` is the monitor's. Call host_close() even if this fails. */
bool host_open(struct host *host, const struct engine_config *config,
               void (*listen)(void *context, const struct sensor_snapshot *sensors), void *context,
               struct error *error);
void host_close(struct host *host);

/* Measures the card's ceilings, the first time only. A GPU has one worker, which calls this. */
void host_measure_gpu_limits(struct host *host);

/* As a case on so many threads finds it. */
struct platform host_platform(const struct host *host, size_t threads);

/* Moves the calling thread off the workers' cores, where each takes so many threads. */
void host_avoid_worker_cores(const struct host *host, size_t threads);

/* Gives what the case needs, and fails unless that fits in the room beside `taken` bytes. */
bool host_check_memory(const struct host *host, const struct case_spec *spec,
                       struct memory_room room, size_t taken, size_t *bytes, struct error *error);

#endif
