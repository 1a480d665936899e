/* Threads that make life hard for a measurement, while they are switched on. */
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

/* They take the topology's last CPUs, start switched off, and borrow the buffer. */
struct antagonists *antagonists_open(enum antagonism kind, const struct topology *topology,
                                     void *buffer, size_t bytes, struct error *error);
void antagonists_close(struct antagonists *antagonists);

/* Returns once all of them have started, or stopped. */
void antagonists_switch(struct antagonists *antagonists, bool on);

/* The bytes read and written back for each nanosecond of work; NaN if there were none. */
double antagonists_gbps(struct antagonists *antagonists);

#endif
