#include "machine/probe_set.h"

#include <stdlib.h>

#include "base/text.h"

/* The order matters: the GPU's readings may replace the CPU's, and energy needs every meter. */
// clang-format off
#define EACH_PROBE(X) \
    X(temperature) X(throttle) X(frequency) X(contention) X(quota) X(resident) \
    X(rapl) X(battery) X(gpu) X(energy)
// clang-format on

#define DECLARE(name) extern const struct probe name##_probe;
#define ADDRESS(name) &name##_probe,

EACH_PROBE(DECLARE)

const struct probe *const probes[] = {EACH_PROBE(ADDRESS)};
const size_t probe_count = COUNT_OF(probes);

static void keep_config(struct probe_set *set, const struct monitor_config *config)
{
    struct monitor_config *const kept = &set->io.config;
    *kept = *config;
    set->clock = *config->clock;
    kept->clock = &set->clock;
    text_copy(set->sysroot.text, sizeof set->sysroot.text, config->sysroot);
    kept->sysroot = set->sysroot.text;
    if (config->sensor) {
        text_copy(set->sensor.text, sizeof set->sensor.text, config->sensor);
        kept->sensor = set->sensor.text;
    }
}

bool probe_set_open(struct probe_set *set, const struct monitor_config *config, struct error *error)
{
    if (config->sysroot[0] && !path_is_folder(config->sysroot))
        return FAIL(error, "--sysroot '%.300s' is not a folder: give one that holds sys/ or proc/",
                    config->sysroot);
    keep_config(set, config);
    set->states = error_calloc(probe_count * sizeof *set->states, error);
    for (size_t i = 0; set->states && i < probe_count; i++) {
        set->states[i] = error_calloc(size_max(probes[i]->state_bytes, 1), error);
        if (!set->states[i] ||
            (probes[i]->open && !probes[i]->open(set->states[i], &set->io.config, error)))
            return false;
    }
    return set->states != NULL;
}

void probe_set_close(struct probe_set *set)
{
    for (size_t i = 0; set->states && i < probe_count; i++) {
        if (set->states[i] && probes[i]->close)
            probes[i]->close(set->states[i]);
        free(set->states[i]);
    }
    free(set->states);
}

void probe_set_read(struct probe_set *set, bool is_poll)
{
    set->io.is_poll = is_poll;
    for (size_t i = 0; i < probe_count; i++) {
        if (!probes[i]->read || (!is_poll && !probes[i]->is_cheap))
            continue;
        set->io.now_ns = clock_now(&set->clock);
        probes[i]->read(set->states[i], &set->io);
    }
    if (is_poll)
        readings_record(&set->io.readings);
}

void probe_set_sample(struct probe_set *set, struct sample *sample)
{
    for (size_t i = 0; i < probe_count; i++) {
        if (!probes[i]->sample || (sample->moment == AT_TICK && !probes[i]->is_cheap))
            continue;
        set->io.now_ns = clock_now(&set->clock);
        probes[i]->sample(set->states[i], &set->io, sample);
    }
}
