/* Runs the screen's loads on the CPUs of an engine, whose cases must wait meanwhile. */
#ifndef TUI_SESSION_LOAD_RUNNER_H
#define TUI_SESSION_LOAD_RUNNER_H

#include "features/load/load.h"
#include "tui/session/worker_pool.h"
#include "tui/ui.h"

/* Zero it first. */
struct load_runner {
    struct load *load; /* or NULL; one that is cancelled stays until it has let go of its memory */
    struct load_result news;
};

/* Starts and cancels as the screen now asks, and never waits. True while a load has the CPUs. */
bool load_runner_follow(struct load_runner *runner, struct ui *ui, const struct worker_pool *pool);

/* Readable when there is news; -1 without a load. */
int load_runner_descriptor(const struct load_runner *runner);

/* Returns true if there was any news. */
bool load_runner_read(struct load_runner *runner, struct load_series *series);

/* Waits for the load's block at hand. Call it before its worker pool closes. */
void load_runner_close(struct load_runner *runner, struct load_series *series);

#endif
