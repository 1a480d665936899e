/* Feeds a queue's cases to an engine's workers, for the commands and the screen alike. */
#ifndef ENGINE_CASE_RUNNER_H
#define ENGINE_CASE_RUNNER_H

#include "engine/case_queue.h"
#include "engine/engine.h"

/* A result that it returns is valid until its next call. */
struct case_runner;

/* The engine must outlive it. */
struct case_runner *case_runner_open(struct engine *engine, struct error *error);
void case_runner_close(struct case_runner *runner);

/*
 * Gives each idle worker a case, and returns true if any began. Call it only after writing out
 * the last result, so that the writing disturbs no measurement. Before feeding from another
 * queue, interrupt the running cases.
 */
bool case_runner_feed(struct case_runner *runner, struct case_queue *queue);

/*
 * Copies the next unread snapshot of a running case, and names its worker. If the case is done, it
 * is ended in its queue. After false, engine_descriptor() is readable when there is more.
 */
bool case_runner_read(struct case_runner *runner, struct snapshot *snapshot, size_t *worker);

/*
 * For a caller that needs no plots: the next case that is done. NULL after other news, a signal, or
 * `wait_ms` (-1 for no limit).
 */
const struct case_result *case_runner_await(struct case_runner *runner, int wait_ms);

/*
 * Stops following one running case, and returns what was last read of it, marked as interrupted.
 * NULL if none is left; then call case_queue_abandon() on a queue that is to be used again.
 */
const struct case_result *case_runner_interrupt(struct case_runner *runner);

/* The first running case, or NULL. */
const struct case_result *case_runner_current(const struct case_runner *runner);

#endif
