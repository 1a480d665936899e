#include "serving/contest.h"

/* So that the caller can cancel. */
#define LONGEST_WAIT_NS (20 * NS_PER_MS)

void contest_lay_out(struct contest *contest, const struct traffic *traffic,
                     struct scheduler_rules rules, size_t vocabulary, struct arena *arena)
{
    struct server *const server = &contest->servers[contest->count++];
    scheduler_lay_out(&server->scheduler, traffic, rules, vocabulary, arena);
    server->versus_baseline = arena_take(arena, 1, sizeof(struct paired));
}

void contest_start(struct contest *contest, struct contest_host host)
{
    for (size_t i = 0; i < contest->count; i++)
        scheduler_start(&contest->servers[i].scheduler);
    contest->host = host;
    contest->goal = 1;
    contest->suspensions = host.suspensions(host.context);
    contest->joules = host.joules(host.context);
}

/* Time that spans a Ctrl-Z is no measurement. */
static bool was_suspended(struct contest *contest)
{
    const uint64_t before = contest->suspensions;
    contest->suspensions = contest->host.suspensions(contest->host.context);
    if (contest->suspensions == before)
        return false;
    contest->joules = contest->host.joules(contest->host.context);
    return true;
}

static void pass_time(struct contest *contest, struct server *server, int64_t ns)
{
    server->now_ns += ns;
    contest->turn_ns += ns;
}

static void await_request(struct contest *contest, struct server *server)
{
    const struct contest_host *const host = &contest->host;
    const int64_t start_ns = clock_now(host->clock);
    const int64_t left_ns = scheduler_next_due(&server->scheduler) - server->now_ns;
    clock_wait(host->clock, left_ns < LONGEST_WAIT_NS ? left_ns : LONGEST_WAIT_NS);
    const int64_t waited_ns = clock_now(host->clock) - start_ns;
    if (!was_suspended(contest))
        pass_time(contest, server, waited_ns);
}

static bool serve(struct contest *contest, size_t index)
{
    const struct contest_host *const host = &contest->host;
    struct server *const server = &contest->servers[index];
    int64_t start_ns = clock_now(host->clock), step_ns = 0;
    struct step *const step = scheduler_plan(&server->scheduler, server->now_ns);
    server->step_rows = step ? step->count : 0;
    if (!step) {
        await_request(contest, server);
        return true;
    }
    for (bool again = true; again; start_ns = clock_now(host->clock)) {
        if (!host->run(host->context, index, step))
            return false;
        step_ns = clock_now(host->clock) - start_ns;
        again = was_suspended(contest);
    }
    pass_time(contest, server, step_ns);
    server->busy_ns += step_ns;
    scheduler_commit(&server->scheduler, server->now_ns);
    return true;
}

/* Each leads a round in its turn. */
static size_t whose_turn(const struct contest *contest)
{
    return (contest->rounds + contest->turn) % contest->count;
}

static uint64_t tokens_of(const struct server *server)
{
    const struct latencies *const latencies = server->scheduler.latencies;
    return latencies->first_token.count + latencies->gaps.count;
}

static bool turn_is_over(const struct contest *contest)
{
    const struct server *const server = &contest->servers[whose_turn(contest)];
    return scheduler_is_done(&server->scheduler) ||
           (tokens_of(server) >= contest->goal &&
            (contest->turn > 0 || contest->turn_ns >= contest->host.least_turn_ns));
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

static void end_round(struct contest *contest)
{
    const double baseline_ns = take_round_gap(&contest->servers[contest->count - 1]);
    for (size_t i = 0; i + 1 < contest->count; i++) {
        const double ns = take_round_gap(&contest->servers[i]);
        if (baseline_ns > 0 && ns > 0)
            paired_add(contest->servers[i].versus_baseline, baseline_ns, ns);
    }
    for (size_t i = 0; i < contest->count; i++)
        if (tokens_of(&contest->servers[i]) >= contest->goal)
            contest->goal = tokens_of(&contest->servers[i]) + 1;
    contest->rounds++;
    contest->turn = 0;
}

static void end_turn(struct contest *contest)
{
    struct server *const server = &contest->servers[whose_turn(contest)];
    if (contest->turn_ns > 0) {
        const double joules = contest->host.joules(contest->host.context);
        server->joules += joules - contest->joules;
        contest->joules = joules;
    }
    if (contest->turn == 0)
        contest->goal = tokens_of(server);
    contest->turn_ns = 0;
    if (++contest->turn == contest->count)
        end_round(contest);
}

bool contest_advance(struct contest *contest)
{
    if (!serve(contest, whose_turn(contest)))
        return false;
    while (turn_is_over(contest)) {
        end_turn(contest);
        if (contest->turn == 0 && contest_is_done(contest))
            break;
    }
    return true;
}

bool contest_is_done(const struct contest *contest)
{
    for (size_t i = 0; i < contest->count; i++)
        if (!scheduler_is_done(&contest->servers[i].scheduler))
            return false;
    return true;
}

double contest_progress(const struct contest *contest)
{
    size_t done = 0, total = 0;
    for (size_t i = 0; i < contest->count; i++) {
        const struct scheduler *const scheduler = &contest->servers[i].scheduler;
        done += scheduler->prompt_tokens + scheduler->output_tokens;
        total += traffic_tokens(&scheduler->traffic);
    }
    return (double)done / (double)total;
}
