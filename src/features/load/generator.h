/*
 * The load generator: sends each side's requests to a target as they fall due, and times the
 * tokens.
 *
 * The sides take turns, so that the machine's drift and noise fall on all alike. Each has its own
 * clock: the real one, stopped during the others' turns. In a round each side has one turn, of the
 * same work, and its mean times are paired with those of the last side, the baseline.
 */
#ifndef FEATURES_LOAD_GENERATOR_H
#define FEATURES_LOAD_GENERATOR_H

#include "base/clock.h"
#include "features/load/measure.h"
#include "features/load/target.h"
#include "stats/histogram.h"
#include "stats/moments.h"
#include "stats/paired.h"

/* In nanoseconds, without the convoy's long requests. All but the gaps count from the due time. */
struct latencies {
    struct histogram first_token, last_token, gaps;
    struct moments gap_moments;
    double worst_wait; /* until the prefill starts, or a server's first token; NaN before any has */
    struct histogram round_means[MEASURE_COUNT];
    struct paired versus_baseline[MEASURE_COUNT];
};

struct load_side {
    struct traffic traffic;
    struct requests requests;
    struct request_times *times; /* by request id */
    struct latencies *latencies;

    size_t sent, finished, failed, dropped;
    size_t in_flight;              /* without the convoy's long requests, as --concurrency counts */
    size_t send_limit;             /* requests from this id on belong to a later turn */
    size_t tokens, progress;       /* generated; and those with the prompts' tokens */
    int64_t now_ns;                /* its own clock */
    int64_t postponed_ns;          /* added to the due time of every request not yet sent */
    size_t prompts, prompt_tokens; /* that were timed */

    /* Of its finished turns in which every request succeeded. */
    struct {
        size_t tokens;
        int64_t ns;
        double joules;
    } whole;

    struct round_sum {
        double ns;
        size_t count;
    } round[MEASURE_COUNT];
};

struct generator_setup {
    const struct load_target *target;
    void *target_state;
    const struct clock *clock;
    double (*read_joules)(void *meter); /* so far, or NaN */
    void *meter;
    int64_t least_turn_ns; /* for a target that can pause */
};

struct generator {
    struct generator_setup setup;
    struct arena arena;
    size_t side_count;
    struct load_side sides[MAX_SIDES];

    size_t rounds, turn;   /* finished; and finished turns of this round */
    uint64_t token_goal;   /* the timed tokens that end a turn, for a target that can pause */
    int64_t turn_start_ns; /* on the clock of the side whose turn it is */
    size_t turn_start_tokens;
    bool is_turn_spoilt; /* by a request that did not succeed */
    bool has_turn_begun;
    int64_t clock_offset_ns; /* the real clock less that side's */
    bool clock_is_running;   /* between polls too */
    double joules;           /* at the turn's start */
};

/* The memory that one side with this traffic takes. */
size_t generator_side_bytes(const struct traffic *traffic);

/* Takes each side's traffic. Call generator_close() even if it fails. */
bool generator_open(struct generator *generator, const struct traffic *sides, size_t side_count,
                    struct generator_setup setup, struct error *error);
void generator_close(struct generator *generator);

/* Sends what is due and polls the target once. False if the target's poll fails. */
bool generator_advance(struct generator *generator, struct error *error);
bool generator_is_done(const struct generator *generator);

/* From 0 to 1, by tokens. */
double generator_progress(const struct generator *generator);

/* Requests that have arrived at their rate, and wait for the concurrency to let them be sent. */
size_t load_side_backlog(const struct load_side *side);

#endif
