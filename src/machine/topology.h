/* The CPUs and their caches, and pinning threads to them. */
#ifndef MACHINE_TOPOLOGY_H
#define MACHINE_TOPOLOGY_H

#include <sched.h>

#include "base/error.h"

enum { CACHE_LEVELS = 3 };

/* The CPUs that this process may run on. */
struct topology {
    char processor[96];
    size_t cache_bytes; /* of the first CPU's last-level cache; 0 if unknown */
    size_t level_bytes[CACHE_LEVELS];
    size_t cpu_count;
    /* In the order in which to use them: fast cores first, and SMT siblings after all cores. */
    struct topology_cpu {
        int number; /* as the operating system numbers it */
        int core;
        int llc; /* the index of its last-level cache */
    } cpus[CPU_SETSIZE];
};

bool topology_read(struct topology *topology, struct error *error);

/* How many last-level caches the first `cpus` CPUs use. */
size_t topology_llc_count(const struct topology *topology, size_t cpus);

/* A set of the one CPU at this position in `cpus`. */
cpu_set_t topology_cpu_set(const struct topology *topology, size_t place);

/* Pins the calling thread there. False if the system refuses. */
bool topology_pin(const struct topology *topology, size_t place);

/* Moves the calling thread off the first `taken` CPUs, and if possible off their SMT siblings. */
void topology_avoid_cpus(const struct topology *topology, size_t taken);

#endif
