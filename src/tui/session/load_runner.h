/* Runs the screen's loads on the CPUs of an engine, whose cases must wait meanwhile. */
#ifndef TUI_SESSION_LOAD_RUNNER_H
#define TUI_SESSION_LOAD_RUNNER_H

#include "engine/engine.h"
#include "features/load/load.h"
#include "tui/ui.h"

/* Zero it first. */
struct load_runner {
    struct load *load; /* or NULL; a cancelled one stays until its thread has ended */
    struct load_result latest;
};

/* Starts or cancels a load to match the screen, and never waits. True while a load has the CPUs. */
bool load_runner_follow(struct load_runner *runner, struct ui *ui, struct engine *engine,
                        const struct engine_config *config);

/* Readable when there is a new result; -1 without a load. */
int load_runner_descriptor(const struct load_runner *runner);

/* True if there was a new result. */
bool load_runner_read(struct load_runner *runner, struct load_series *series);

/* Cancels the load and waits for its thread. Call it before its engine closes. */
void load_runner_close(struct load_runner *runner, struct load_series *series);

#endif
