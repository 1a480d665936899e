#include "engine/case_runner.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>

struct case_runner {
    struct engine *engine;
    struct case_queue *queue; /* that the running cases came from */
    int64_t counted_at;       /* when the queue's time was last brought up to date */
    struct snapshot awaited;
    size_t count;
    struct slot {
        bool is_busy;
        struct case_result result; /* the newest */
    } slots[];                     /* one for each worker */
};

struct case_runner *case_runner_open(struct engine *engine, struct error *error)
{
    const size_t count = engine_workers(engine);
    struct case_runner *const runner =
        error_calloc(sizeof *runner + count * sizeof *runner->slots, error);
    if (runner) {
        runner->engine = engine;
        runner->count = count;
    }
    return runner;
}

void case_runner_close(struct case_runner *runner)
{
    free(runner);
}

static void count_time(struct case_runner *runner)
{
    const int64_t now = clock_now(&system_clock);
    const struct case_result *const current = case_runner_current(runner);
    if (current && current->phase != PHASE_PAUSED)
        runner->queue->spent_ns += now - runner->counted_at;
    runner->counted_at = now;
}

/* A case ends at its time limit, or later if that leaves it short of rounds. */
static double share_done(const struct case_result *result)
{
    const struct start_progress *const start = &result->start;
    const double max_ns = (double)result->rules.max_ns, sampled_ns = (double)result->sampled_ns;
    if (start->is_slow && !isnan(start->left_ns))
        return start->spent_ns / (start->spent_ns + fmax(start->left_ns, max_ns - sampled_ns));
    return fmin(sampled_ns / max_ns, (double)result->rounds / PAIRED_MIN_ROUNDS);
}

static double estimate_done(const struct case_runner *runner)
{
    double done = 0;
    for (size_t i = 0; i < runner->count; i++)
        if (runner->slots[i].is_busy)
            done += fmin(0.99, share_done(&runner->slots[i].result));
    return done;
}

bool case_runner_feed(struct case_runner *runner, struct case_queue *queue)
{
    bool has_begun = false;
    count_time(runner);
    runner->queue = queue;
    for (size_t i = 0; i < runner->count; i++) {
        struct case_spec spec;
        if (runner->slots[i].is_busy || !case_queue_begin(queue, &spec))
            continue;
        result_init(&runner->slots[i].result, &spec);
        runner->slots[i].is_busy = has_begun = true;
        engine_run(runner->engine, i, &spec);
    }
    return has_begun;
}

bool case_runner_read(struct case_runner *runner, struct snapshot *snapshot, size_t *worker)
{
    count_time(runner);
    engine_acknowledge(runner->engine);
    for (size_t i = 0; i < runner->count; i++) {
        struct slot *const slot = &runner->slots[i];
        if (!slot->is_busy || !engine_read(runner->engine, i, snapshot))
            continue;
        slot->result = snapshot->result;
        slot->is_busy = slot->result.phase != PHASE_DONE;
        runner->queue->running_done = estimate_done(runner);
        if (!slot->is_busy)
            case_queue_end(runner->queue, &slot->result);
        *worker = i;
        return true;
    }
    return false;
}

static const struct case_result *read_until_done(struct case_runner *runner)
{
    for (size_t worker; case_runner_read(runner, &runner->awaited, &worker);)
        if (!runner->slots[worker].is_busy)
            return &runner->slots[worker].result;
    return NULL;
}

const struct case_result *case_runner_await(struct case_runner *runner, int wait_ms)
{
    const struct case_result *const result = read_until_done(runner);
    if (result)
        return result;
    poll(&(struct pollfd){engine_descriptor(runner->engine), POLLIN, 0}, 1, wait_ms);
    return read_until_done(runner);
}

const struct case_result *case_runner_interrupt(struct case_runner *runner)
{
    for (struct slot *slot = runner->slots; slot < runner->slots + runner->count; slot++) {
        if (!slot->is_busy)
            continue;
        slot->is_busy = false;
        result_finish(&slot->result);
        return &slot->result;
    }
    return NULL;
}

const struct case_result *case_runner_current(const struct case_runner *runner)
{
    for (size_t i = 0; i < runner->count; i++)
        if (runner->slots[i].is_busy)
            return &runner->slots[i].result;
    return NULL;
}
