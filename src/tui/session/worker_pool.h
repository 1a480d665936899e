/* An engine, what it was opened for, and what each of its workers is doing. */
#ifndef TUI_SESSION_WORKER_POOL_H
#define TUI_SESSION_WORKER_POOL_H

#include "base/path.h"
#include "options/options.h"

struct worker_pool {
    struct engine *engine;
    struct engine_config config;
    struct path sysroot, sensor; /* that the config points to */
    struct slot {
        bool is_busy;
        struct case_result result; /* the newest */
    } slots[];
};

/* The engine that a view's options need, with the sensors of the common ones. */
struct engine_config worker_pool_config(const struct options *common, const struct options *own);

/* False also for threads that the engine cannot have, so that worker_pool_open() says why. */
bool worker_pool_serves(const struct worker_pool *pool, const struct engine_config *config);

struct worker_pool *worker_pool_open(const struct engine_config *config, struct error *error);
void worker_pool_close(struct worker_pool *pool);

#endif
