/* What cases are measured on: the CPUs, the baseline library and the sensors. */
#ifndef ENGINE_RIG_H
#define ENGINE_RIG_H

#include "engine/engine.h"
#include "machine/memory.h"
#include "machine/topology.h"

struct rig {
    struct engine_config config;
    struct topology topology;
    struct blas *blas;
    struct platform platform;
    struct device_facts facts;
    struct monitor *monitor;
};

/* The rig must come zeroed. Call rig_close() even if this fails. */
bool rig_open(struct rig *rig, const struct engine_config *config, struct error *error);
void rig_close(struct rig *rig);

/* Moves the calling thread off the workers' cores. */
void rig_stand_aside(const struct rig *rig);

/* Gives what the case needs, and fails unless that fits beside `taken` bytes. */
bool rig_check_memory(const struct rig *rig, const struct case_spec *spec, size_t taken,
                      size_t *bytes, struct error *error);

#endif
