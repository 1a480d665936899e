/* Measures one case on the calling thread. */
#ifndef ENGINE_SAMPLER_H
#define ENGINE_SAMPLER_H

#include <stdatomic.h>

#include "engine/result.h"
#include "machine/suspension.h"

/* Read between bursts. It holds no pointer or lock, so a child process can share it. */
struct control {
    atomic_bool cancelled, paused, watching;
    atomic_int variant; /* the one being called, or -1: the first suspect after a crash */
};

struct sampler_link {
    const struct platform *platform;
    struct control *control;
    struct suspensions *suspensions;
    /* Called between rounds: at each change of phase, and some ten times a second. */
    void (*publish)(void *context, struct snapshot *snapshot);
    void *context;
};

/* The snapshot comes zeroed but for result_init(). Its last state is returned, not published. */
void sampler_run(const struct case_spec *spec, const struct sampler_link *link,
                 struct snapshot *snapshot);

/* The memory that sampler_run() will take. */
bool sampler_bytes(const struct case_spec *spec, const struct platform *platform, size_t *bytes,
                   struct error *error);

#endif
