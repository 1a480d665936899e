/* The worker threads that measure cases. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "engine/result.h"
#include "engine/tunings.h"
#include "machine/memory.h"
#include "machine/suspension.h"
#include "workloads/catalog.h"

struct engine_config {
    enum device device;
    size_t workers;
    size_t asked_workers;          /* checked in their place, where cases are too few for all */
    size_t threads;                /* the most that a planned case asks for */
    const char *sysroot;           /* "" for the real machine */
    const char *sensor;            /* or NULL */
    const struct tunings *tunings; /* that engine_run() applies, as they then are; or NULL */
};

/*
 * Pinned workers that each run one case at a time, and the sensors beside them. One thread drives
 * it, and no call here waits for a worker.
 */
struct engine;

/*
 * Call this before starting any thread: it sets OpenBLAS's environment, and blocks SIGCONT to
 * learn of Ctrl-Z. It moves the calling thread off the workers' cores where one is spare.
 */
struct engine *engine_open(const struct engine_config *config, struct error *error);

/* Cancels, and waits for the workers: for one call at most, and not at all for isolated cases. */
void engine_close(struct engine *engine);

const struct device_facts *engine_facts(const struct engine *engine);
struct monitor *engine_monitor(const struct engine *engine);
struct suspensions *engine_suspensions(struct engine *engine);
size_t engine_workers(const struct engine *engine);
const struct topology *engine_topology(const struct engine *engine);

/* Those that the process may use: the most threads that a case can have. */
size_t engine_cpus(const struct engine *engine);

struct memory_room engine_memory_room(const struct engine *engine);

/* Fails, with the amounts, if the case needs more memory than there is room for. */
bool engine_check_memory(const struct engine *engine, const struct case_spec *spec,
                         struct memory_room room, struct error *error);

/*
 * Replaces whatever the worker was running, of which nothing more will be read. The calling thread
 * moves off the case's cores where one is spare.
 */
void engine_run(struct engine *engine, size_t worker, const struct case_spec *spec);

/* Drops what the workers are running, and does not wait for them. */
void engine_cancel(struct engine *engine);

/*
 * These hold for every worker and for later cases. While watching, no rule ends a case, and its
 * figures are a rolling window.
 */
void engine_pause(struct engine *engine, bool paused);
void engine_watch(struct engine *engine, bool watching);

/* Readable when a worker has an update, at most ten times a second. See engine_acknowledge(). */
int engine_descriptor(const struct engine *engine);

/* Makes the descriptor unreadable. Call it before reading the workers. */
void engine_acknowledge(struct engine *engine);

/* Copies the worker's newest snapshot, if there is one that has not been read. */
bool engine_read(struct engine *engine, size_t worker, struct snapshot *snapshot);

#endif
