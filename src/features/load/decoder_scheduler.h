/*
 * Continuous batching for our decoder, on one side of a load. Requests are admitted in order while
 * the KV pool has room. A step decodes a token for each that is past its prompt, and prefills a
 * chunk of the others' prompts.
 */
#ifndef FEATURES_LOAD_DECODER_SCHEDULER_H
#define FEATURES_LOAD_DECODER_SCHEDULER_H

#include "base/clock.h"
#include "decoder/kv_pool.h"
#include "decoder/step.h"
#include "features/load/load_spec.h"
#include "features/load/target.h"

/* What runs the steps. Tests substitute their own. */
struct step_runner {
    const struct clock *clock;
    bool (*run)(void *context, size_t side, struct step *step, struct error *error);
    bool (*was_suspended)(void *context); /* since it was last asked */
    void *context;
};

struct scheduler {
    struct traffic traffic;
    size_t chunk_tokens, vocabulary;
    struct kv_pool pool;
    struct step step; /* the last; it has no rows while the scheduler is idle */
    bool must_rerun_step;
    struct sequence
        *sequences; /* unfinished, in order of submission; the first `running` have pages */
    size_t count, running, peak_running;
    size_t kv_waits; /* requests that found the pool full */
    int64_t busy_ns;
};

void scheduler_lay_out(struct scheduler *scheduler, const struct traffic *traffic,
                       struct scheduler_limits limits, size_t vocabulary, struct arena *arena);

/* As a load_target's. A poll runs one step, or waits out its timeout. */
void scheduler_submit(struct scheduler *scheduler, const struct request *request);
bool scheduler_poll(struct scheduler *scheduler, const struct step_runner *runner,
                    struct target_poll *poll, struct error *error);

/* The most rows that a step can have. */
size_t scheduler_most_rows(const struct traffic *traffic, struct scheduler_limits limits);

#endif
