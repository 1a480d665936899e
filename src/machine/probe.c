#include "machine/probe.h"

extern const struct probe temperature_probe, throttle_probe, frequency_probe, contention_probe,
    quota_probe, resident_probe, rapl_probe, battery_probe, gpu_probe, energy_probe;

/* In the order of reading: a followed GPU overrules the CPU, and energy needs all its meters. */
const struct probe *const probes[] = {
    &temperature_probe, &throttle_probe, &frequency_probe, &contention_probe, &quota_probe,
    &resident_probe,    &rapl_probe,     &battery_probe,   &gpu_probe,        &energy_probe,
};

const size_t probe_count = COUNT_OF(probes);
