#include "tui/session/worker_pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

struct engine_config worker_pool_config(const struct options *options)
{
    struct engine_config config = options->engine;
    config.workers = size_min(config.workers, plan_count(&options->plan));

    return config;
}

bool worker_pool_serves(const struct worker_pool *pool, const struct engine_config *config)
{
    const size_t most_threads = config->workers > 1 ? 1 : engine_cpus(pool->engine);
    return config->device == pool->config.device && config->workers == pool->config.workers &&
           config->asked_workers == pool->config.asked_workers && config->threads <= most_threads &&
           strcmp(config->sysroot, pool->sysroot.text) == 0 &&
           strcmp(config->sensor ? config->sensor : "", pool->sensor.text) == 0;
}

struct worker_pool *worker_pool_open(const struct engine_config *config, struct error *error)
{
    struct worker_pool *const pool = error_calloc(sizeof *pool, error);
    if (!pool)
        return NULL;
    text_copy(pool->sysroot.text, sizeof pool->sysroot.text, config->sysroot);
    text_copy(pool->sensor.text, sizeof pool->sensor.text, config->sensor ? config->sensor : "");
    pool->config = *config;
    pool->config.sysroot = pool->sysroot.text;
    pool->config.sensor = config->sensor ? pool->sensor.text : NULL;
    pool->engine = engine_open(&pool->config, error);
    pool->runner = pool->engine ? case_runner_open(pool->engine, error) : NULL;
    if (pool->runner)
        return pool;
    worker_pool_close(pool);
    return NULL;
}

void worker_pool_close(struct worker_pool *pool)
{
    if (!pool)
        return;
    case_runner_close(pool->runner);
    if (pool->engine)
        engine_close(pool->engine);
    free(pool);
}
