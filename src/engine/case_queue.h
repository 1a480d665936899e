/* Feeds a case source's cases to the engine's workers. */
#ifndef ENGINE_CASE_QUEUE_H
#define ENGINE_CASE_QUEUE_H

#include "engine/case_source.h"
#include "engine/engine.h"

struct sweep;

struct sweep_progress {
    size_t finished, total;
    double fraction;
    double left_ns;                    /* an estimate; NaN until there is something to go by */
    const struct case_result *current; /* the first running case, or NULL */
};

/* Starts measuring. The engine and the case source's context must outlive the sweep. */
struct sweep *sweep_start(struct engine *engine, struct case_source cases, struct error *error);
void sweep_free(struct sweep *sweep);

/*
 * A case that has ended and that the case source has taken, or NULL if none has yet: then wait on
 * engine_descriptor(). The result is valid until the next call.
 */
const struct case_result *sweep_next(struct sweep *sweep);

/* In place of sweep_next(): each running case that has samples, as interrupted, then NULL. */
const struct case_result *sweep_next_interrupted(struct sweep *sweep);

struct sweep_progress sweep_progress(const struct sweep *sweep);

#endif
