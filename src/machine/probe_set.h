/* All the probes of one machine, with their states. One thread at a time may use it. */
#ifndef MACHINE_PROBE_SET_H
#define MACHINE_PROBE_SET_H

#include "base/path.h"
#include "machine/probe.h"

struct probe_set {
    struct probe_io io;
    struct path sysroot, sensor; /* the configuration in `io` points here */
    struct clock clock;
    void **states;
};

/* The set starts zeroed, must not move, and needs closing even after a failure. */
bool probe_set_open(struct probe_set *set, const struct monitor_config *config,
                    struct error *error);
void probe_set_close(struct probe_set *set);

/* Fills in `io`. */
void probe_set_read(struct probe_set *set, bool is_poll);

/* Except for an AT_EDGE sample, call probe_set_read() first. */
void probe_set_sample(struct probe_set *set, struct sample *sample);

#endif
