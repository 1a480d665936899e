/* The CPUs and their caches, and pinning threads to them. */
#ifndef MACHINE_TOPOLOGY_H
#define MACHINE_TOPOLOGY_H

#include <sched.h>

#include "base/error.h"

enum { CACHE_LEVELS = 3 };

/* The CPUs that this process may run on. */
struct topology {
    char processor[96];
    size_t cache_bytes; /* of the last level that the first CPU reaches; 0 if unknown */
    size_t level_bytes[CACHE_LEVELS];
    size_t cpu_count;
    /* In the order in which to use them: fast cores first, and SMT siblings after all cores. */
    struct topology_cpu {
        int number; /* the system's */
        int core;
        int last_cache; /* CPUs that share one have the same */
    } cpus[CPU_SETSIZE];
};

bool topology_read(struct topology *topology, struct error *error);

/* How many last-level caches the first so many CPUs reach. */
size_t topology_llc_count(const struct topology *topology, size_t cpus);

/* Holds just the CPU at this place in the order. */
cpu_set_t topology_cpu_set(const struct topology *topology, size_t place);

/* Pins the calling thread there. False if the system refuses. */
bool topology_pin(const struct topology *topology, size_t place);

/* Moves the calling thread off the cores of the first `taken` CPUs, or as far off as it can. */
void topology_avoid_cpus(const struct topology *topology, size_t taken);

#endif
