#include "machine/probe.h"

/* In the order of reading: a followed GPU overrules the CPU, and energy needs all its meters. */
// clang-format off
#define EACH_PROBE(X) \
    X(temperature) X(throttle) X(frequency) X(contention) X(quota) X(resident) \
    X(rapl) X(battery) X(gpu) X(energy) X(gpu_slowdown)
// clang-format on

#define DECLARE(name) extern const struct probe name##_probe;
#define ADDRESS(name) &name##_probe,

EACH_PROBE(DECLARE)

const struct probe *const probes[] = {EACH_PROBE(ADDRESS)};
const size_t probe_count = COUNT_OF(probes);
