/* Loading another library, and placing its threads where a team's would be. */
#ifndef WORKLOADS_PROVIDERS_FOREIGN_THREADS_H
#define WORKLOADS_PROVIDERS_FOREIGN_THREADS_H

#include "machine/topology.h"

/* As dlopen(). An OpenMP runtime that it loads will spin about as long as a team does. */
void *foreign_open(const char *name, int flags, const struct topology *topology);

/* Stores a symbol's address in the function pointer at `slot`. False if there is none. */
bool foreign_bind(void *library, void *slot, const char *name);

/* False if the library is not built with OpenMP. */
bool foreign_pin_openmp(void *library, const struct topology *topology, size_t count);

#endif
