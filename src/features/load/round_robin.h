/*
 * Several servers take turns on one machine, so that its drift and noise fall on all alike. Each
 * has a clock of its own: the real one, stopped during the others' turns. In a round each gives the
 * same number of tokens, and its latency is compared with that of the last, the baseline.
 */
#ifndef FEATURES_LOAD_ROUND_ROBIN_H
#define FEATURES_LOAD_ROUND_ROBIN_H

#include "base/clock.h"
#include "features/load/scheduler.h"
#include "stats/paired.h"

enum { MAX_SERVERS = 16 };

/* What does the work. Tests substitute their own. */
struct round_robin_host {
    const struct clock *clock;
    void *context;
    bool (*run)(void *context, size_t server, struct step *step); /* false ends the round robin */
    uint64_t (*suspensions)(void *context); /* how often the process has been stopped */
    double (*joules)(void *context);        /* so far, or NaN */
    int64_t least_turn_ns;
};

struct server {
    struct scheduler scheduler;
    int64_t now_ns, busy_ns;
    double joules;
    size_t step_rows; /* of its last step, or 0 while it is idle */
    struct paired *versus_baseline;
    double round_gap_sum; /* these two: as the round began */
    uint64_t round_gaps;
};

struct round_robin {
    struct round_robin_host host;
    size_t count;
    struct server servers[MAX_SERVERS];
    size_t rounds, turn;
    uint64_t goal; /* tokens */
    int64_t turn_ns;
    uint64_t suspensions;
    double joules;
};

/* Adds a server to a round robin that began as zeros. */
void round_robin_lay_out(struct round_robin *robin, const struct traffic *traffic,
                         struct scheduler_rules rules, size_t vocabulary, struct arena *arena);
void round_robin_start(struct round_robin *robin, struct round_robin_host host);

/* One step or one wait, while it is not done. False if the host would not run the step. */
bool round_robin_advance(struct round_robin *robin);
bool round_robin_is_done(const struct round_robin *robin);

/* The share of all tokens that are done. */
double round_robin_progress(const struct round_robin *robin);

#endif
