#include "engine/engine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/thread.h"
#include "engine/case_run.h"
#include "workloads/providers/python/helper.h"

#define DELAY_POLL_NS (100 * NS_PER_MS)

struct worker {
    struct engine *engine;
    size_t index;
    pthread_t thread;
    struct control *control;

    /* The worker's thread alone touches these. */
    struct snapshot own;
    struct python_helper python;

    /* Under the engine's lock. */
    bool has_request, has_update;
    struct case_spec request;
    struct snapshot update;
};

struct engine {
    struct host host;
    struct suspensions suspensions;
    int update_descriptor;
    struct control *controls; /* shared with child processes */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool closing;
    size_t taken_bytes; /* by the cases that are running */

    size_t worker_count, started;
    struct worker workers[];
};

static void post_update(void *context, const struct snapshot *snapshot)
{
    struct worker *const worker = context;
    struct engine *const engine = worker->engine;
    pthread_mutex_lock(&engine->lock);
    if (!worker->has_request) {
        memcpy(&worker->update, snapshot, snapshot_bytes(snapshot));
        worker->has_update = true;
    }
    pthread_mutex_unlock(&engine->lock);
    eventfd_write(engine->update_descriptor, 1);
}

/* Running cases count in full, as they may not have touched their memory yet. */
static bool fits_now(const struct engine *engine, const struct case_spec *spec, size_t *bytes,
                     struct error *error)
{
    return host_check_memory(&engine->host, spec, engine_memory_room(engine), engine->taken_bytes,
                             bytes, error);
}

/* A case that does not fit beside other workers' waits for them to end. */
static bool take_memory(struct worker *worker, const struct case_spec *spec, size_t *bytes,
                        struct error *error)
{
    struct engine *const engine = worker->engine;
    pthread_mutex_lock(&engine->lock);
    bool fits = fits_now(engine, spec, bytes, error);
    while (!fits && engine->taken_bytes > 0 && !atomic_load(&worker->control->cancelled)) {
        pthread_cond_wait(&engine->changed, &engine->lock);
        fits = fits_now(engine, spec, bytes, error);
    }
    engine->taken_bytes += fits ? *bytes : 0;
    pthread_mutex_unlock(&engine->lock);
    return fits;
}

static void return_memory(struct engine *engine, size_t bytes)
{
    pthread_mutex_lock(&engine->lock);
    engine->taken_bytes -= bytes;
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
}

static void delay(const struct worker *worker, int64_t ns)
{
    const int64_t end = clock_now(&system_clock) + ns;
    while (clock_now(&system_clock) < end && !atomic_load(&worker->control->cancelled))
        clock_sleep(DELAY_POLL_NS);
}

static void run_case(struct worker *worker, const struct case_spec *spec)
{
    const struct worker_link link = {
        &worker->engine->host, worker->index, worker->control, &worker->engine->suspensions,
        post_update,           worker,        &worker->python};
    struct error error;
    size_t bytes;
    snapshot_init(&worker->own, spec);
    delay(worker, spec->rules.delay_ns);
    if (take_memory(worker, spec, &bytes, &error)) {
        case_run(spec, &link, &worker->own);
        return_memory(worker->engine, bytes);
    } else {
        result_fail(&worker->own.result, &error);
    }
    post_update(worker, &worker->own);
}

static bool await_request(struct worker *worker, struct case_spec *spec)
{
    struct engine *const engine = worker->engine;
    pthread_mutex_lock(&engine->lock);
    while (!worker->has_request && !engine->closing)
        pthread_cond_wait(&engine->changed, &engine->lock);
    const bool closing = engine->closing;
    *spec = worker->request;
    worker->has_request = false;
    atomic_store(&worker->control->cancelled, closing);
    atomic_store(&worker->control->variant, -1);
    pthread_mutex_unlock(&engine->lock);
    return !closing;
}

static void *work(void *argument)
{
    struct worker *const worker = argument;
    struct case_spec spec;
    while (await_request(worker, &spec))
        run_case(worker, &spec);
    python_helper_stop(&worker->python);
    return NULL;
}

static void relay_sensors(void *context, const struct sensor_snapshot *sensors)
{
    const struct engine *const engine = context;
    for (size_t i = 0; i < engine->worker_count; i++)
        seqlock_write(&engine->controls[i].seqlock, sensors);
}

static bool open_channels(struct engine *engine, struct error *error)
{
    const size_t count = engine->worker_count;
    engine->update_descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    void *const shared = mmap(NULL, count * sizeof(struct control), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    engine->controls = shared == MAP_FAILED ? NULL : shared;
    return (engine->update_descriptor >= 0 && engine->controls) ||
           FAIL(error, "cannot set up the workers (%s): raise `ulimit -n` or `ulimit -v`",
                strerror(errno));
}

static bool start_workers(struct engine *engine, struct error *error)
{
    for (; engine->started < engine->worker_count; engine->started++) {
        struct worker *const worker = &engine->workers[engine->started];
        worker->engine = engine;
        worker->index = engine->started;
        worker->control = &engine->controls[worker->index];
        if (!thread_start(&worker->thread, "worker", work, worker, error))
            return false;
    }
    return true;
}

static bool open_host(struct engine *engine, const struct engine_config *config,
                      struct error *error)
{
    struct engine_config asked = *config;
    asked.workers = size_max(config->workers, config->asked_workers);
    if (!host_open(&engine->host, &asked, relay_sensors, engine, error))
        return false;
    engine->host.config.workers = config->workers;
    return true;
}

struct engine *engine_open(const struct engine_config *config, struct error *error)
{
    struct engine *const engine =
        error_calloc(sizeof *engine + config->workers * sizeof engine->workers[0], error);
    if (!engine)
        return NULL;
    engine->worker_count = config->workers;
    engine->update_descriptor = -1;
    pthread_mutex_init(&engine->lock, NULL);
    pthread_cond_init(&engine->changed, NULL);
    suspensions_init(&engine->suspensions);
    if (open_channels(engine, error) && open_host(engine, config, error) &&
        start_workers(engine, error))
        return engine;
    engine_close(engine);
    return NULL;
}

void engine_close(struct engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    engine->closing = true;
    for (size_t i = 0; i < engine->started; i++)
        atomic_store(&engine->controls[i].cancelled, true);
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
    for (size_t i = 0; i < engine->started; i++)
        pthread_join(engine->workers[i].thread, NULL);

    host_close(&engine->host);
    if (engine->controls)
        munmap(engine->controls, engine->worker_count * sizeof(struct control));
    if (engine->update_descriptor >= 0)
        close(engine->update_descriptor);
    pthread_cond_destroy(&engine->changed);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

const struct device_facts *engine_facts(const struct engine *engine)
{
    return &engine->host.facts;
}

struct monitor *engine_monitor(const struct engine *engine)
{
    return engine->host.monitor;
}

struct suspensions *engine_suspensions(struct engine *engine)
{
    return &engine->suspensions;
}

size_t engine_workers(const struct engine *engine)
{
    return engine->started;
}

const struct topology *engine_topology(const struct engine *engine)
{
    return &engine->host.topology;
}

size_t engine_cpus(const struct engine *engine)
{
    return engine->host.topology.cpu_count;
}

struct memory_room engine_memory_room(const struct engine *engine)
{
    return memory_room(engine->host.config.sysroot);
}

bool engine_check_memory(const struct engine *engine, const struct case_spec *spec,
                         struct memory_room room, struct error *error)
{
    size_t bytes;
    return host_check_memory(&engine->host, spec, room, 0, &bytes, error);
}

void engine_run(struct engine *engine, size_t worker, const struct case_spec *spec)
{
    host_avoid_worker_cores(&engine->host, spec->problem.threads);
    pthread_mutex_lock(&engine->lock);
    engine->workers[worker].request = *spec;
    tunings_apply(engine->host.config.tunings, &engine->workers[worker].request);
    engine->workers[worker].has_request = true;
    engine->workers[worker].has_update = false;
    atomic_store(&engine->controls[worker].cancelled, true);
    pthread_cond_broadcast(&engine->changed);
    pthread_mutex_unlock(&engine->lock);
}

void engine_cancel(struct engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    for (size_t i = 0; i < engine->started; i++) {
        engine->workers[i].has_request = false;
        atomic_store(&engine->controls[i].cancelled, true);
    }
    pthread_mutex_unlock(&engine->lock);
}

void engine_pause(struct engine *engine, bool paused)
{
    for (size_t i = 0; i < engine->started; i++)
        atomic_store(&engine->controls[i].paused, paused);
}

void engine_watch(struct engine *engine, bool watching)
{
    for (size_t i = 0; i < engine->started; i++)
        atomic_store(&engine->controls[i].watching, watching);
}

int engine_descriptor(const struct engine *engine)
{
    return engine->update_descriptor;
}

void engine_acknowledge(struct engine *engine)
{
    eventfd_t count;
    eventfd_read(engine->update_descriptor, &count);
}

bool engine_read(struct engine *engine, size_t worker, struct snapshot *snapshot)
{
    struct worker *const source = &engine->workers[worker];
    pthread_mutex_lock(&engine->lock);
    const bool has_update = source->has_update;
    if (has_update)
        memcpy(snapshot, &source->update, snapshot_bytes(&source->update));
    source->has_update = false;
    pthread_mutex_unlock(&engine->lock);
    return has_update;
}
