/*
 * Continuous batching. Requests are admitted in the order in which they fall due. A step decodes a
 * token for each that has read its prompt, and reads a chunk of the others' prompts. It knows no
 * clock: it is told the time.
 */
#ifndef FEATURES_LOAD_SCHEDULER_H
#define FEATURES_LOAD_SCHEDULER_H

#include "decoder/kv_pool.h"
#include "decoder/step.h"
#include "features/load/traffic.h"
#include "stats/histogram.h"
#include "stats/moments.h"

struct scheduler_rules {
    size_t chunk_tokens; /* of prompts, in one step */
    size_t page_tokens;
    size_t pool_pages; /* enough for any one request */
};

/* In nanoseconds, of the requests other than the convoy. All but `gaps` count from the due time. */
struct latencies {
    struct histogram first_token, last_token, gaps;
    struct moments gap_moments;
    double gap_sum;
    double worst_wait; /* until a step takes the request's first token; NaN before there is one */
};

struct scheduler_seat {
    size_t request;
    struct kv_chain chain;
    size_t emitted;
    uint32_t last_token;
    int64_t last_token_ns;
    const struct step_row *answer; /* in this step, or NULL */
};

struct scheduler {
    struct traffic traffic;
    struct scheduler_rules rules;
    size_t vocabulary;
    struct requests requests;
    struct kv_pool pool;
    struct step step;
    struct scheduler_seat *seats; /* in the order of admission */
    size_t running, running_long, peak_running;
    size_t released, arrived, held_up, admitted;   /* how far into `requests` each has got */
    size_t finished, prompt_tokens, output_tokens; /* done so far */
    size_t waits_for_pages;                        /* requests that found the pool full */
    struct latencies *latencies;
};

void scheduler_lay_out(struct scheduler *scheduler, const struct traffic *traffic,
                       struct scheduler_rules rules, size_t vocabulary, struct arena *arena);

/* Call it once the arena is mapped. Time starts at 0. */
void scheduler_start(struct scheduler *scheduler);

/* The next step, or NULL if nothing is due. Commit each step once it has its answers. */
struct step *scheduler_plan(struct scheduler *scheduler, int64_t now_ns);
void scheduler_commit(struct scheduler *scheduler, int64_t now_ns);

/* While there is no step, and it is not done. */
int64_t scheduler_next_due(const struct scheduler *scheduler);

/* The most that a step can have. */
size_t scheduler_rows(const struct traffic *traffic, struct scheduler_rules rules);

static inline bool scheduler_is_done(const struct scheduler *scheduler)
{
    return scheduler->finished == traffic_count(&scheduler->traffic);
}

#endif
