/* Runs a case on one worker, records the machine's conditions, and repeats it if disturbed. */
#ifndef ENGINE_CASE_RUN_H
#define ENGINE_CASE_RUN_H

#include "engine/host.h"
#include "engine/sampler.h"

struct worker_link {
    struct host *host;
    size_t worker;
    struct control *control;
    struct suspensions *suspensions;
    void (*publish)(void *context, const struct snapshot *snapshot);
    void *context;
    struct python_helper *python;
};

/* On the worker's thread, after snapshot_init(). The last state is returned, not published. */
void case_run(const struct case_spec *spec, const struct worker_link *link,
              struct snapshot *snapshot);

#endif
