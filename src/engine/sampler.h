/* Measures one case on the calling thread. */
#ifndef ENGINE_SAMPLER_H
#define ENGINE_SAMPLER_H

#include <stdatomic.h>

#include "engine/crash_site.h"
#include "engine/result.h"
#include "engine/seqlock.h"
#include "machine/counters.h"
#include "machine/suspension.h"

/* Read between bursts. It holds no pointer or lock, so a child process can share it. */
struct control {
    atomic_bool cancelled, paused, watching;
    atomic_int variant;       /* the one being called, or -1: the first suspect after a crash */
    _Atomic uint64_t entries; /* rises whenever that is set */
    atomic_bool
        cooling_has_timed_out; /* outlasts a case, so that a sweep times out on heat only once */
    struct seqlock seqlock;
    struct crash_site crash_site; /* written by a child as it dies */
};

static inline void control_enter(struct control *control, int variant)
{
    atomic_store(&control->variant, variant);
    atomic_fetch_add(&control->entries, 1);
}

struct sampler_link {
    const struct platform *platform;
    struct control *control;
    struct suspensions *suspensions;
    /* Called between calls: at each change of phase, and up to ten times a second. */
    void (*publish)(void *context, struct snapshot *snapshot);
    void *context;
    counters_opener *open_counter; /* NULL for the system's */
};

/*
 * The snapshot comes from snapshot_init(); rows that have already failed are not called. Its last
 * state is returned, not published.
 */
void sampler_run(const struct case_spec *spec, const struct sampler_link *link,
                 struct snapshot *snapshot);

/* The memory that sampler_run() will take. */
bool sampler_bytes(const struct case_spec *spec, const struct platform *platform, size_t *bytes,
                   struct error *error);

#endif
