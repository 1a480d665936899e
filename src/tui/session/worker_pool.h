/* An engine, the configuration that it was opened with, and the runner that feeds it. */
#ifndef TUI_SESSION_WORKER_POOL_H
#define TUI_SESSION_WORKER_POOL_H

#include "base/path.h"
#include "engine/case_runner.h"
#include "options/options.h"

struct worker_pool {
    struct engine *engine;
    struct engine_config config;
    struct path sysroot, sensor; /* that the config points to */
    struct case_runner *runner;
};

/* The engine that a view's options need, with the sensors of the common ones. */
struct engine_config worker_pool_config(const struct options *common, const struct options *own);

/* False also for threads that the engine cannot have, so that worker_pool_open() says why. */
bool worker_pool_serves(const struct worker_pool *pool, const struct engine_config *config);

struct worker_pool *worker_pool_open(const struct engine_config *config, struct error *error);
void worker_pool_close(struct worker_pool *pool);

#endif
