/* Measures a case in a child process. */
#ifndef ENGINE_ISOLATE_H
#define ENGINE_ISOLATE_H

#include "engine/sampler.h"

typedef void child_listener(void *context, pid_t child);

/*
 * As sampler_run(), but in a child process, which a cancel kills at once and whose crash is an
 * error in the result. A plugin that crashes or hangs fails only its row: the rest start again.
 * link->control must lie in shared memory. The child inherits the calling thread's CPU; `forked` is
 * then called, with link->context, so that the thread can leave it.
 */
void isolate_run(const struct case_spec *spec, const struct sampler_link *link,
                 child_listener *forked, struct snapshot *snapshot);

#endif
