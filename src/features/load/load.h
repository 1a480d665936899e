/* A load on a pinned thread of its own. One thread drives it. */
#ifndef FEATURES_LOAD_LOAD_H
#define FEATURES_LOAD_LOAD_H

#include "features/load/service.h"

struct load;

/*
 * Refuses a load that does not fit in memory or on the CPUs. It takes the topology's first CPUs, as
 * the engine's cases do, so let none of those run meanwhile. The calling thread moves off them.
 */
struct load *load_start(const struct load_spec *spec, struct load_host host, struct error *error);

/* Readable when there is news, some ten times a second at most. */
int load_descriptor(const struct load *load);

/* Copies the newest result, if it has not been read. The last one has the phase LOAD_ENDED. */
bool load_read(struct load *load, struct load_result *result);

/* Never waits. The load ends as LOAD_INTERRUPTED after the block, matrix or mapping at hand. */
void load_cancel(struct load *load);

/* Cancels, and waits for the thread. NULL is fine. */
void load_close(struct load *load);

#endif
