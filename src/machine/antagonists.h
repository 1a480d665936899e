/* Background load for stress tests: threads that compete for memory bandwidth or for CPUs. */
#ifndef MACHINE_ANTAGONISTS_H
#define MACHINE_ANTAGONISTS_H

#include "machine/topology.h"

enum antagonism {
    ANTAGONISM_NONE,
    ANTAGONISM_MEMORY, /* one thread streams over a buffer that no cache holds */
    ANTAGONISM_CORES,  /* busy threads on half the CPUs */
};

struct antagonists;

size_t antagonists_count(enum antagonism kind, size_t cpus);
size_t antagonists_bytes(enum antagonism kind, size_t cache_bytes);

/* The threads are pinned to the topology's last CPUs, start switched off, and borrow the buffer. */
struct antagonists *antagonists_open(enum antagonism kind, const struct topology *topology,
                                     void *buffer, size_t bytes, struct error *error);
void antagonists_close(struct antagonists *antagonists);

/* Returns once all of them have started, or stopped. */
void antagonists_switch(struct antagonists *antagonists, bool on);

/* The memory traffic, reads plus writes, while they were on. NaN if there was none. */
double antagonists_gbps(struct antagonists *antagonists);

#endif
