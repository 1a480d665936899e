#include "features/load/round_robin.h"

/* So that the caller can cancel. */
#define LONGEST_WAIT_NS (20 * NS_PER_MS)

void round_robin_lay_out(struct round_robin *robin, const struct traffic *traffic,
                         struct scheduler_rules rules, size_t vocabulary, struct arena *arena)
{
    struct server *const server = &robin->servers[robin->count++];
    scheduler_lay_out(&server->scheduler, traffic, rules, vocabulary, arena);
    server->versus_baseline = arena_take(arena, 1, sizeof(struct paired));
}

void round_robin_start(struct round_robin *robin, struct round_robin_host host)
{
    for (size_t i = 0; i < robin->count; i++)
        scheduler_start(&robin->servers[i].scheduler);
    robin->host = host;
    robin->goal = 1;
    robin->suspensions = host.suspensions(host.context);
    robin->joules = host.joules(host.context);
}

/* Time that spans a Ctrl-Z is no measurement. */
static bool was_suspended(struct round_robin *robin)
{
    const uint64_t before = robin->suspensions;
    robin->suspensions = robin->host.suspensions(robin->host.context);
    if (robin->suspensions == before)
        return false;
    robin->joules = robin->host.joules(robin->host.context);
    return true;
}

static void pass_time(struct round_robin *robin, struct server *server, int64_t ns)
{
    server->now_ns += ns;
    robin->turn_ns += ns;
}

static void await_request(struct round_robin *robin, struct server *server)
{
    const struct round_robin_host *const host = &robin->host;
    const int64_t start_ns = clock_now(host->clock);
    const int64_t left_ns = scheduler_next_due(&server->scheduler) - server->now_ns;
    clock_wait(host->clock, left_ns < LONGEST_WAIT_NS ? left_ns : LONGEST_WAIT_NS);
    const int64_t waited_ns = clock_now(host->clock) - start_ns;
    if (!was_suspended(robin))
        pass_time(robin, server, waited_ns);
}

static bool serve(struct round_robin *robin, size_t index)
{
    const struct round_robin_host *const host = &robin->host;
    struct server *const server = &robin->servers[index];
    int64_t start_ns = clock_now(host->clock), step_ns = 0;
    struct step *const step = scheduler_plan(&server->scheduler, server->now_ns);
    server->step_rows = step ? step->count : 0;
    if (!step) {
        await_request(robin, server);
        return true;
    }
    for (bool again = true; again; start_ns = clock_now(host->clock)) {
        if (!host->run(host->context, index, step))
            return false;
        step_ns = clock_now(host->clock) - start_ns;
        again = was_suspended(robin);
    }
    pass_time(robin, server, step_ns);
    server->busy_ns += step_ns;
    scheduler_commit(&server->scheduler, server->now_ns);
    return true;
}

/* Each leads a round in its turn. */
static size_t whose_turn(const struct round_robin *robin)
{
    return (robin->rounds + robin->turn) % robin->count;
}

static uint64_t tokens_of(const struct server *server)
{
    const struct latencies *const latencies = server->scheduler.latencies;
    return latencies->first_token.count + latencies->gaps.count;
}

static bool turn_is_over(const struct round_robin *robin)
{
    const struct server *const server = &robin->servers[whose_turn(robin)];
    return scheduler_is_done(&server->scheduler) ||
           (tokens_of(server) >= robin->goal &&
            (robin->turn > 0 || robin->turn_ns >= robin->host.least_turn_ns));
}

/* The mean time between tokens in the round that ends, or NaN. */
static double take_round_gap(struct server *server)
{
    const struct latencies *const latencies = server->scheduler.latencies;
    const uint64_t gaps = latencies->gaps.count - server->round_gaps;
    const double sum = latencies->gap_sum - server->round_gap_sum;
    server->round_gaps = latencies->gaps.count;
    server->round_gap_sum = latencies->gap_sum;
    return gaps > 0 ? sum / (double)gaps : (double)NAN;
}

static void end_round(struct round_robin *robin)
{
    const double baseline_ns = take_round_gap(&robin->servers[robin->count - 1]);
    for (size_t i = 0; i + 1 < robin->count; i++) {
        const double ns = take_round_gap(&robin->servers[i]);
        if (baseline_ns > 0 && ns > 0)
            paired_add(robin->servers[i].versus_baseline, baseline_ns, ns);
    }
    for (size_t i = 0; i < robin->count; i++)
        if (tokens_of(&robin->servers[i]) >= robin->goal)
            robin->goal = tokens_of(&robin->servers[i]) + 1;
    robin->rounds++;
    robin->turn = 0;
}

static void end_turn(struct round_robin *robin)
{
    struct server *const server = &robin->servers[whose_turn(robin)];
    if (robin->turn_ns > 0) {
        const double joules = robin->host.joules(robin->host.context);
        server->joules += joules - robin->joules;
        robin->joules = joules;
    }
    if (robin->turn == 0)
        robin->goal = tokens_of(server);
    robin->turn_ns = 0;
    if (++robin->turn == robin->count)
        end_round(robin);
}

bool round_robin_advance(struct round_robin *robin)
{
    if (!serve(robin, whose_turn(robin)))
        return false;
    while (turn_is_over(robin)) {
        end_turn(robin);
        if (robin->turn == 0 && round_robin_is_done(robin))
            break;
    }
    return true;
}

bool round_robin_is_done(const struct round_robin *robin)
{
    for (size_t i = 0; i < robin->count; i++)
        if (!scheduler_is_done(&robin->servers[i].scheduler))
            return false;
    return true;
}

double round_robin_progress(const struct round_robin *robin)
{
    size_t done = 0, total = 0;
    for (size_t i = 0; i < robin->count; i++) {
        const struct scheduler *const scheduler = &robin->servers[i].scheduler;
        done += scheduler->prompt_tokens + scheduler->output_tokens;
        total += traffic_tokens(&scheduler->traffic);
    }
    return (double)done / (double)total;
}
