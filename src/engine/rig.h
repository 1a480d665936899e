/* What cases are measured on: the CPUs, the baseline library and the sensors. */
#ifndef ENGINE_RIG_H
#define ENGINE_RIG_H

#include "engine/engine.h"
#include "machine/topology.h"

struct rig {
    struct engine_config config;
    struct topology topology;
    struct blas *blas;
    size_t address_room; /* under `ulimit -v`, before any worker or case */
    struct device_facts facts;
    struct monitor *monitor;
    bool has_tried_gpu;
    struct gpu_limits gpu;
};

/* The rig must come zeroed, and `listen` is the monitor's. Call rig_close() even if this fails. */
bool rig_open(struct rig *rig, const struct engine_config *config,
              void (*listen)(void *context, const struct vitals *vitals), void *context,
              struct error *error);
void rig_close(struct rig *rig);

/* Measures the card's ceilings, the first time only. A GPU has one worker, which calls this. */
void rig_learn_gpu_limits(struct rig *rig);

/* As a case on so many threads finds it. */
struct platform rig_platform(const struct rig *rig, size_t threads);

/* Moves the calling thread off the workers' cores, where each takes so many threads. */
void rig_stand_aside(const struct rig *rig, size_t threads);

/* Gives what the case needs, and fails unless that fits in the room beside `taken` bytes. */
bool rig_check_memory(const struct rig *rig, const struct case_spec *spec, struct memory_room room,
                      size_t taken, size_t *bytes, struct error *error);

#endif
