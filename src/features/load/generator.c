#include "features/load/generator.h"

#include <string.h>

#include "base/sizes.h"

/* Short, so that the caller can cancel. */
#define LONGEST_WAIT_NS (20 * NS_PER_MS)

/* A longer reply spreads its prompt's time over more tokens, so unlike turns are not paired. */
#define UNLIKE_TOKENS 0.03

/* On its side's clock. */
struct request_times {
    int64_t due_ns, prefill_ns, last_token_ns;
    uint32_t prompt_tokens, tokens, progress;
};

/* The side that leads changes from round to round. */
static size_t current_index(const struct generator *generator)
{
    return (generator->rounds + generator->turn) % generator->side_count;
}

static struct load_side *current_side(struct generator *generator)
{
    return &generator->sides[current_index(generator)];
}

static bool is_long(const struct load_side *side, size_t id)
{
    return id < side->traffic.convoy.count;
}

/* Sending */

/* Without a rate, a request falls due as soon as there is room for it. */
static int64_t due_time(const struct load_side *side, size_t id)
{
    return side->traffic.rate > 0 ? side->requests.all[id].arrival_ns + side->postponed_ns
                                  : side->now_ns;
}

size_t load_side_backlog(const struct load_side *side)
{
    size_t id = side->sent;
    while (side->traffic.rate > 0 && id < side->send_limit && due_time(side, id) <= side->now_ns)
        id++;
    return id - side->sent;
}

/* Returns how long a poll may wait before the next request must be sent. */
static int64_t send_due_requests(struct generator *generator)
{
    struct load_side *const side = current_side(generator);
    for (; side->sent < side->send_limit && side->in_flight < side->traffic.concurrency;
         side->sent++) {
        const int64_t due_ns = due_time(side, side->sent), wait_ns = due_ns - side->now_ns;
        if (wait_ns > 0)
            return wait_ns < LONGEST_WAIT_NS ? wait_ns : LONGEST_WAIT_NS;
        side->times[side->sent].due_ns = due_ns;
        side->in_flight += !is_long(side, side->sent);
        generator->setup.target->submit(generator->setup.target_state, current_index(generator),
                                        &side->requests.all[side->sent]);
    }
    return LONGEST_WAIT_NS;
}

/* Timing */

static void add_to_round(struct load_side *side, enum load_measure measure, int64_t ns,
                         size_t count)
{
    side->round[measure].ns += (double)ns;
    side->round[measure].count += count;
}

/* Tokens that come together share the time since the last. The first ones have no such time. */
static void record_tokens(struct load_side *side, const struct request_times *times,
                          int64_t time_ns, size_t count)
{
    struct latencies *const latencies = side->latencies;
    if (times->tokens == 0) {
        histogram_add(&latencies->first_token, (double)(time_ns - times->due_ns));
        add_to_round(side, MEASURE_FIRST_TOKEN, time_ns - times->due_ns, 1);
        if (times->prompt_tokens > 0)
            add_to_round(side, MEASURE_PROMPT, time_ns - times->prefill_ns, times->prompt_tokens);
        side->prompts += times->prompt_tokens > 0;
        side->prompt_tokens += times->prompt_tokens;
        return;
    }
    const double gap = (double)(time_ns - times->last_token_ns) / (double)count;
    for (size_t i = 0; i < count; i++) {
        histogram_add(&latencies->gaps, gap);
        moments_add(&latencies->gap_moments, gap);
    }
    add_to_round(side, MEASURE_DECODING, time_ns - times->last_token_ns, count);
}

/* Call it before the event updates `times`. Only a target that can pause knows when a wait ends. */
static void record_latency(struct generator *generator, const struct request_times *times,
                           struct target_event event, int64_t time_ns)
{
    struct load_side *const side = current_side(generator);
    struct latencies *const latencies = side->latencies;
    if (generator->setup.target->can_pause ? event.kind == EVENT_PREFILL && times->progress == 0
                                           : event.kind == EVENT_TOKEN && times->tokens == 0)
        latencies->worst_wait = fmax(latencies->worst_wait, (double)(time_ns - times->due_ns));
    if (event.kind == EVENT_TOKEN)
        record_tokens(side, times, time_ns, event.tokens);
    if (event.kind != EVENT_DONE || times->tokens == 0)
        return;
    histogram_add(&latencies->last_token, (double)(times->last_token_ns - times->due_ns));
    if (side->traffic.rate > 0)
        add_to_round(side, MEASURE_THROUGHPUT, times->last_token_ns - times->due_ns, times->tokens);
}

static void take_event(void *listener, struct target_event event)
{
    struct generator *const generator = listener;
    struct load_side *const side = current_side(generator);
    const struct request *const request = &side->requests.all[event.request];
    struct request_times *const times = &side->times[event.request];
    const int64_t time_ns = event.time_ns - generator->clock_offset_ns;
    if (!is_long(side, event.request))
        record_latency(generator, times, event, time_ns);

    const size_t left = request->prompt_tokens + request->output_tokens - times->progress;
    size_t progress = size_min(event.tokens, left);
    if (event.kind == EVENT_PREFILL) {
        times->prefill_ns = times->prompt_tokens == 0 ? time_ns : times->prefill_ns;
        times->prompt_tokens += (uint32_t)size_min(event.tokens, 16 * (size_t)MAX_TOKENS);
    } else if (event.kind == EVENT_TOKEN) {
        times->last_token_ns = time_ns;
        times->tokens += (uint32_t)event.tokens;
        side->tokens += event.tokens;
    } else {
        progress = left;
        side->finished += event.kind == EVENT_DONE;
        side->failed += event.kind == EVENT_FAILED;
        side->dropped += event.kind == EVENT_DROPPED;
        side->in_flight -= !is_long(side, event.request);
        generator->is_turn_spoilt |= event.kind != EVENT_DONE;
    }
    times->progress += (uint32_t)progress;
    side->progress += progress;
}

/* Turns and rounds */

static size_t ended_requests(const struct load_side *side)
{
    return side->finished + side->failed + side->dropped;
}

static uint64_t timed_tokens(const struct load_side *side)
{
    return side->latencies->first_token.count + side->latencies->gaps.count;
}

/*
 * A target that cannot pause gets a batch of requests in a turn, or a whole convoy test. Later
 * arrivals are put off, so that none is late only because the turn before had to finish.
 */
static void begin_turn(struct generator *generator)
{
    struct load_side *const side = current_side(generator);
    const size_t count = traffic_count(&side->traffic);
    generator->turn_start_ns = side->now_ns;
    generator->turn_start_tokens = side->tokens;
    generator->clock_is_running = generator->is_turn_spoilt = generator->has_turn_begun = false;
    side->send_limit = count;
    if (generator->setup.target->can_pause || generator->sides[0].traffic.convoy.count > 0)
        return;
    side->send_limit =
        size_min(count, side->sent + (side->traffic.turn_requests > 0 ? side->traffic.turn_requests
                                                                      : side->traffic.concurrency));
    if (side->sent < count && due_time(side, side->sent) < side->now_ns)
        side->postponed_ns += side->now_ns - due_time(side, side->sent);
}

/* With a target that can pause, the leader sets the round's tokens, and the others catch up. */
static bool turn_is_over(struct generator *generator)
{
    const struct load_side *const side = current_side(generator);
    if (ended_requests(side) == side->send_limit)
        return true;
    return generator->setup.target->can_pause && timed_tokens(side) >= generator->token_goal &&
           (generator->turn > 0 ||
            side->now_ns - generator->turn_start_ns >= generator->setup.least_turn_ns);
}

/* In the round that ends; NaN if it has none. */
static double round_mean(const struct load_side *side, enum load_measure measure)
{
    const struct round_sum sum = side->round[measure];
    return sum.count > 0 ? sum.ns / (double)sum.count : (double)NAN;
}

static bool can_pair(const struct load_side *side, const struct load_side *baseline,
                     enum load_measure measure)
{
    const double ratio =
        (double)side->round[measure].count / (double)baseline->round[measure].count;
    return side != baseline && round_mean(baseline, measure) > 0 &&
           (measure != MEASURE_THROUGHPUT || fabs(ratio - 1) <= UNLIKE_TOKENS);
}

static void pair_round(const struct generator *generator, const struct load_side *side)
{
    const struct load_side *const baseline = &generator->sides[generator->side_count - 1];
    const enum load_measure end =
        generator->setup.target->can_pause ? MEASURE_FIRST_TOKEN : MEASURE_COUNT;
    for (enum load_measure measure = 0; measure < end; measure++) {
        const double ns = round_mean(side, measure);
        if (ns > 0)
            histogram_add(&side->latencies->round_means[measure], ns);
        if (ns > 0 && can_pair(side, baseline, measure))
            paired_add(&side->latencies->versus_baseline[measure], round_mean(baseline, measure),
                       ns);
    }
}

/* The baseline is the last side, so its sums are cleared last. */
static void end_round(struct generator *generator)
{
    for (struct load_side *side = generator->sides; side < generator->sides + generator->side_count;
         side++) {
        pair_round(generator, side);
        memset(side->round, 0, sizeof side->round);
        if (timed_tokens(side) >= generator->token_goal)
            generator->token_goal = timed_tokens(side) + 1;
    }
    generator->rounds++;
    generator->turn = 0;
}

/* Returns the energy since the last reading. */
static double read_meter(struct generator *generator)
{
    const double before = generator->joules;
    generator->joules = generator->setup.read_joules(generator->setup.meter);
    return generator->joules - before;
}

static void end_turn(struct generator *generator)
{
    struct load_side *const side = current_side(generator);
    const int64_t ns = side->now_ns - generator->turn_start_ns;
    const size_t tokens = side->tokens - generator->turn_start_tokens;
    const double joules = ns > 0 ? read_meter(generator) : 0;
    if (!generator->is_turn_spoilt) {
        side->whole.tokens += tokens;
        side->whole.ns += ns;
        side->whole.joules += joules;
        if (side->traffic.rate == 0)
            add_to_round(side, MEASURE_THROUGHPUT, ns, tokens);
    }
    if (generator->turn == 0)
        generator->token_goal = timed_tokens(side);
    if (++generator->turn == generator->side_count)
        end_round(generator);
    begin_turn(generator);
}

bool generator_advance(struct generator *generator, struct error *error)
{
    const struct generator_setup *const setup = &generator->setup;
    struct load_side *const side = current_side(generator);
    struct target_poll poll = {current_index(generator), .emit = take_event, .listener = generator};
    if (!generator->has_turn_begun && setup->target->begin_turn) {
        if (!setup->target->begin_turn(setup->target_state, poll.side,
                                       &side->requests.all[side->sent], error))
            return false;
        read_meter(generator);
    }
    generator->has_turn_begun = true;
    if (generator->clock_is_running)
        side->now_ns = clock_now(setup->clock) - generator->clock_offset_ns;
    poll.timeout_ns = send_due_requests(generator);
    poll.start_ns = clock_now(setup->clock);
    if (!generator->clock_is_running)
        generator->clock_offset_ns = poll.start_ns - side->now_ns;
    if (!setup->target->poll(setup->target_state, &poll, error))
        return false;

    if (poll.was_suspended)
        read_meter(generator);
    else
        side->now_ns = poll.end_ns - generator->clock_offset_ns;
    generator->clock_is_running = !setup->target->can_pause && !poll.was_suspended;
    while (turn_is_over(generator)) {
        end_turn(generator);
        if (generator->turn == 0 && generator_is_done(generator))
            break;
    }
    return true;
}

bool generator_is_done(const struct generator *generator)
{
    for (size_t i = 0; i < generator->side_count; i++)
        if (ended_requests(&generator->sides[i]) < traffic_count(&generator->sides[i].traffic))
            return false;
    return true;
}

double generator_progress(const struct generator *generator)
{
    size_t done = 0, total = 0;
    for (size_t i = 0; i < generator->side_count; i++) {
        done += generator->sides[i].progress;
        total += traffic_tokens(&generator->sides[i].traffic);
    }
    return (double)done / (double)total;
}

/* Memory */

static struct load_side lay_out_side(const struct traffic *traffic, struct arena *arena)
{
    struct load_side side = {.traffic = *traffic};
    traffic_lay_out(traffic, &side.requests, arena);
    side.times = arena_take(arena, traffic_count(traffic), sizeof *side.times);
    side.latencies = arena_take(arena, 1, sizeof *side.latencies);
    return side;
}

size_t generator_side_bytes(const struct traffic *traffic)
{
    struct arena arena = {0};
    lay_out_side(traffic, &arena);
    return arena.used;
}

bool generator_open(struct generator *generator, const struct traffic *sides, size_t side_count,
                    struct generator_setup setup, struct error *error)
{
    *generator = (struct generator){setup, .side_count = side_count, .token_goal = 1};
    for (size_t i = 0; i < side_count; i++)
        lay_out_side(&sides[i], &generator->arena);
    if (!arena_map(&generator->arena, error))
        return false;
    for (size_t i = 0; i < side_count; i++) {
        struct load_side *const side = &generator->sides[i];
        *side = lay_out_side(&sides[i], &generator->arena);
        side->latencies->worst_wait = NAN;
        traffic_make(&side->traffic, &side->requests);
    }
    read_meter(generator);
    begin_turn(generator);
    return true;
}

void generator_close(struct generator *generator)
{
    arena_unmap(&generator->arena);
}
