/* Background load for stress tests: threads that compete for memory bandwidth or for CPUs. */
#ifndef MACHINE_STRESSORS_H
#define MACHINE_STRESSORS_H

#include "machine/topology.h"

enum stressor_kind {
    STRESSOR_NONE,
    STRESSOR_MEMORY, /* one thread streams over a buffer that no cache holds */
    STRESSOR_CORES,  /* busy threads on half the CPUs */
};

struct stressors;

size_t stressors_count(enum stressor_kind kind, size_t cpus);
size_t stressors_bytes(enum stressor_kind kind, size_t cache_bytes);

/* The threads are pinned to the topology's last CPUs, start switched off, and borrow the buffer. */
struct stressors *stressors_open(enum stressor_kind kind, const struct topology *topology,
                                 void *buffer, size_t bytes, struct error *error);
void stressors_close(struct stressors *stressors);

/* Returns once all of them have started, or stopped. */
void stressors_switch(struct stressors *stressors, bool on);

/* The memory traffic, reads plus writes, while they were on. NaN if there was none. */
double stressors_gbps(struct stressors *stressors);

#endif
