/* The real sampler on a made-up machine, whose calls take whatever time a test says. */
#ifndef SUPPORT_SIMULATION_H
#define SUPPORT_SIMULATION_H

#include "base/random.h"
#include "engine/sampler.h"

struct simulation {
    struct case_spec spec; /* variants "first" and "second" */
    double (*call_ns)(struct simulation *simulation, size_t variant);
    void (*on_publish)(struct simulation *simulation);
    void (*on_wait)(struct simulation *simulation, int64_t ns);
    counters_opener *open_counter;
    double rel_errors[MAX_VARIANTS], verify_ns;
    const struct gpu_limits *ceilings;
    double weight_bytes; /* the last-level cache has 32 MiB */

    double now_ns;
    uint64_t calls[MAX_VARIANTS];
    size_t bytes_after_a_minute, bytes_after_an_hour; /* resident, of the whole process */
    struct random random;
    struct control control;
    struct snapshot snapshot;
};

/* With the program's default rules. */
void simulation_init(struct simulation *simulation, uint64_t seed,
                     double (*call_ns)(struct simulation *simulation, size_t variant));
const struct case_result *simulation_run(struct simulation *simulation);

/* A factor that is uniform within `fraction` of 1. */
double simulation_noise(struct simulation *simulation, double fraction);

/* Watches for a simulated hour, and sets the two figures of memory. */
const struct case_result *simulation_watch_an_hour(struct simulation *simulation);

#endif
