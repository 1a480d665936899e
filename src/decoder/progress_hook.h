/* How long work reports its progress, and learns that it is cancelled. */
#ifndef DECODER_PROGRESS_HOOK_H
#define DECODER_PROGRESS_HOOK_H

#include <stdatomic.h>
#include <stdbool.h>

struct progress_hook {
    void (*report)(void *context, double fraction);
    void *context;
    const atomic_bool *cancelled;
};

/* Cheap enough for timed code. */
static inline bool progress_hook_is_cancelled(struct progress_hook hook)
{
    return atomic_load(hook.cancelled);
}

/* Reports, and returns whether to go on. */
static inline bool progress_hook_call(struct progress_hook hook, double fraction)
{
    hook.report(hook.context, fraction);
    return !progress_hook_is_cancelled(hook);
}

#endif
