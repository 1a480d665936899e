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

/* The engine that these options need: it has no more workers than cases. */
struct engine_config worker_pool_config(const struct options *options);

/* True if the pool can be reused. Too many threads give false, so that opening one says why. */
bool worker_pool_serves(const struct worker_pool *pool, const struct engine_config *config);

struct worker_pool *worker_pool_open(const struct engine_config *config, struct error *error);
void worker_pool_close(struct worker_pool *pool);

#endif
