/* Runs one load from start to end, on the calling thread. */
#ifndef FEATURES_LOAD_SERVICE_H
#define FEATURES_LOAD_SERVICE_H

#include <stdatomic.h>

#include "features/load/load_result.h"
#include "machine/suspension.h"
#include "machine/topology.h"

/* The machine that loads run on. What it points to must outlive them. */
struct load_host {
    const struct topology *topology; /* read before any thread was moved */
    struct suspensions *suspensions;
    const char *sysroot; /* "" for the real machine */
    const char *sensor;  /* or NULL */
};

struct service_link {
    struct load_host host;
    const atomic_bool *cancelled;
    void (*publish)(void *context, const struct load_result *result);
    void *context;
};

/* Pins the thread. The result must be fresh. Publishes it some ten times a second until it ends. */
void service_run(const struct service_link *link, struct load_result *result);

#endif
