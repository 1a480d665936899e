/* One case on one worker: with the conditions that it met, and once more if they disturbed it. */
#ifndef ENGINE_ATTEMPT_H
#define ENGINE_ATTEMPT_H

#include "engine/host.h"
#include "engine/sampler.h"

struct attempt_link {
    struct host *host;
    size_t worker;
    struct control *control;
    struct suspensions *suspensions;
    void (*publish)(void *context, const struct snapshot *snapshot);
    void *context;
};

/* On the worker's thread, after snapshot_init(). The last state is returned, not published. */
void attempt_run(const struct case_spec *spec, const struct attempt_link *link,
                 struct snapshot *snapshot);

#endif
