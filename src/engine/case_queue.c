#include "engine/case_queue.h"

#include <stdlib.h>

struct slot {
    bool busy;
    struct snapshot snapshot;
};

struct sweep {
    struct engine *engine;
    struct case_source cases;
    size_t started, finished;
    int64_t start_ns;
    struct slot slots[]; /* one a worker */
};

static size_t total(const struct sweep *sweep)
{
    return sweep->cases.count(sweep->cases.context);
}

static void feed(struct sweep *sweep)
{
    for (size_t i = 0; i < engine_workers(sweep->engine) && sweep->started < total(sweep); i++) {
        if (sweep->slots[i].busy)
            continue;
        struct case_spec spec;
        case_source_get(&sweep->cases, sweep->started++, &spec);
        result_init(&sweep->slots[i].snapshot.result, &spec);
        sweep->slots[i].busy = true;
        engine_run(sweep->engine, i, &spec);
    }
}

struct sweep *sweep_start(struct engine *engine, struct case_source cases, struct error *error)
{
    struct sweep *const sweep =
        error_calloc(sizeof *sweep + engine_workers(engine) * sizeof sweep->slots[0], error);
    if (!sweep)
        return NULL;
    sweep->engine = engine;
    sweep->cases = cases;
    sweep->start_ns = clock_now(&system_clock);
    feed(sweep);
    return sweep;
}

void sweep_free(struct sweep *sweep)
{
    free(sweep);
}

static const struct case_result *finish(struct sweep *sweep, struct slot *slot)
{
    if (slot->snapshot.result.phase == PHASE_DONE && sweep->cases.take)
        sweep->cases.take(sweep->cases.context, &slot->snapshot.result);
    result_interrupt(&slot->snapshot.result);
    slot->busy = false;
    sweep->finished++;
    return &slot->snapshot.result;
}

/* A worker gets its next case only now, so that writing a result does not disturb a measurement. */
const struct case_result *sweep_next(struct sweep *sweep)
{
    feed(sweep);
    engine_acknowledge(sweep->engine);
    for (size_t i = 0; i < engine_workers(sweep->engine); i++) {
        struct slot *const slot = &sweep->slots[i];
        if (!slot->busy || !engine_read(sweep->engine, i, &slot->snapshot) ||
            slot->snapshot.result.phase != PHASE_DONE)
            continue;
        return finish(sweep, slot);
    }
    return NULL;
}

const struct case_result *sweep_next_interrupted(struct sweep *sweep)
{
    for (size_t i = 0; i < engine_workers(sweep->engine); i++) {
        struct slot *const slot = &sweep->slots[i];
        if (!slot->busy)
            continue;
        engine_read(sweep->engine, i, &slot->snapshot);
        if (slot->snapshot.result.rounds > 0) {
            return finish(sweep, slot);
        }
    }
    return NULL;
}

struct sweep_progress sweep_progress(const struct sweep *sweep)
{
    struct sweep_progress progress = {sweep->finished, total(sweep), .left_ns = NAN};
    double cases = (double)sweep->finished;
    for (size_t i = 0; i < engine_workers(sweep->engine); i++) {
        const struct case_result *const result = &sweep->slots[i].snapshot.result;
        if (!sweep->slots[i].busy)
            continue;
        /* A case ends at its time cap, or later if that leaves it short of rounds. */
        cases += fmin(0.99, fmin((double)result->sampled_ns / (double)result->rules.max_ns,
                                 (double)result->rounds / PAIRED_MIN_ROUNDS));
        progress.current = progress.current ? progress.current : result;
    }
    progress.fraction = cases / (double)progress.total;
    if (cases >= 0.2)
        progress.left_ns = (double)(clock_now(&system_clock) - sweep->start_ns) *
                           ((double)progress.total - cases) / cases;
    return progress;
}
