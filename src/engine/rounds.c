/* Warming up, and the rounds in which the variants take turns. */
#include "base/sizes.h"
#include "engine/pacing.h"
#include "engine/read_balance.h"
#include "engine/sampling.h"
#include "engine/stopping.h"

enum { WARMUP_BURSTS = 3, ROUNDS_PER_PROBE = 8 };

/* Moving the operands takes no more than one part in MOVE_TIME_SHARE of a case's time. */
enum { MOVE_TIME_SHARE = 10, USUAL_MOVE_GBPS = 10 };
#define LEAST_MOVE_GAP_NS (25 * NS_PER_MS)

/* Publishing costs a round a little, so only a slow one is interrupted for it. */
#define PUBLISH_IN_ROUND_NS NS_PER_S

struct turn {
    size_t variant;
    bool is_untimed;
};

/* Warms one variant up by time and by count, in ever larger groups, and finds its rough time. */
static bool warm_variant(struct sampler *sampler, size_t index, double *call_ns,
                         struct error *error)
{
    const double burst_ns = pacing_burst_ns(sampler->result);
    struct burst group = {.samples = 1, .calls_per_sample = 1};
    double spent_ns = 0;
    *call_ns = INFINITY;
    size_t calls = 0;
    start_enter(sampler, START_WARMING, index, sampler->result->variant_count);
    do {
        double ns = NAN;
        sampler_publish(sampler, PHASE_WARMING);
        if (!sampler_time(sampler, index, &group, &ns, error))
            return false;
        if (sampler->result->variants[index].failed)
            return true;
        const double group_ns = ns * (double)group.calls_per_sample;
        if (ns > 0)
            sampler->start.call_ns[index] = *call_ns = fmin(*call_ns, ns);
        calls += group.calls_per_sample;
        spent_ns += group_ns;
        sampler->start.part_done =
            fmin(1, (double)calls / (double)sampler->spec->rules.warmup_calls);
        if (group_ns < burst_ns / 4)
            group.calls_per_sample *= 2;
    } while (isinf(*call_ns) ||
             (!sampler_is_cancelled(sampler) &&
              (calls < sampler->spec->rules.warmup_calls || spent_ns < WARMUP_BURSTS * burst_ns)));
    return true;
}

/* The bursts are planned once, so that all of a variant's samples are of one kind. */
static bool warm_up(struct sampler *sampler, struct error *error)
{
    struct case_result *const result = sampler->result;
    double call_ns[MAX_VARIANTS] = {0};
    for (size_t i = 0; i < result->variant_count && !sampler_is_cancelled(sampler); i++)
        if (!result->variants[i].failed && !warm_variant(sampler, i, &call_ns[i], error))
            return false;
    if (sampler->pacing.passes > 0 || sampler_is_cancelled(sampler))
        return true;
    pacing_plan(result, call_ns, sampler->link->platform->cache_bytes, &sampler->pacing);
    for (size_t i = 0; i < result->variant_count; i++)
        result->variants[i].calls_per_sample = sampler->pacing.bursts[i].calls_per_sample;
    return true;
}

/*
 * A merge or an adapter timed alone is paired with nothing, and may take longer than all the rows.
 * Once it has an interval, a case with short rounds times it in only one in so many.
 */
static bool sits_out(const struct sampler *sampler, size_t index)
{
    const struct case_result *const result = sampler->result;
    const enum row_role role = result->variants[index].variant.implementation->role;
    return rules_have_short_rounds(&result->rules) && index >= result->row_count &&
           (role == RUNS_MERGE || role == RUNS_ADAPTER) && result->rounds >= PAIRED_MIN_ROUNDS &&
           result->rounds % ROUNDS_PER_PROBE != 0 && !sampler_is_watched(sampler);
}

/* A random order, then the same backwards, so that a steady drift costs every variant the same. */
static size_t draw_order(struct sampler *sampler, struct turn *order)
{
    size_t count = 0;
    for (size_t i = 0; i < sampler->result->variant_count; i++) {
        if (sampler->result->variants[i].failed || sits_out(sampler, i))
            continue;
        for (size_t turn = 0; turn <= sampler->pacing.extra_bursts[i]; turn++) {
            const size_t place = random_below(&sampler->order, count + 1);
            order[count++] = order[place];
            order[place] = (struct turn){i, .is_untimed = turn > 0};
        }
    }
    const size_t half = count * sampler->pacing.passes;
    for (size_t i = 0; i < half; i++)
        order[i] = order[2 * half - 1 - i] = order[i % count];
    return 2 * half;
}

static struct burst next_burst(const struct sampler *sampler, size_t index)
{
    const size_t cap = stopping_sample_cap(&sampler->spec->rules);
    const uint64_t kept = sampler->result->variants[index].samples;
    struct burst burst = sampler->pacing.bursts[index];
    if (kept < cap && !sampler_is_watched(sampler))
        burst.samples = size_min(burst.samples, cap - kept - sampler->round[index].count);
    return burst;
}

/* The counters leave out the untimed calls, whose cache misses are the last burst's doing. */
static bool run_burst(struct sampler *sampler, size_t index, struct burst burst,
                      struct error *error)
{
    struct round_samples *const samples = &sampler->round[index];
    double *const sample_ns = samples->ns + samples->count;
    samples->count += burst.samples;
    if (!sampler->has_counters || variant_runs_in_python(&sampler->spec->variants[index]))
        return sampler_time(sampler, index, &burst, sample_ns, error);
    const struct burst untimed = {burst.untimed_calls, 0, 1};
    burst.untimed_calls = 0;
    if (!sampler_time(sampler, index, &untimed, sample_ns, error))
        return false;
    const struct counter_totals before = counters_read(&sampler->counters);
    const bool is_timed = sampler_time(sampler, index, &burst, sample_ns, error);
    const struct counter_totals after = counters_read(&sampler->counters);
    counters_add(&sampler->totals.counted[index], &before, &after);
    return is_timed;
}

static bool take_turn(struct sampler *sampler, struct turn turn, struct error *error)
{
    const struct burst burst = next_burst(sampler, turn.variant);
    if (burst.samples == 0)
        return true;
    if (!turn.is_untimed)
        return run_burst(sampler, turn.variant, burst, error);
    const struct burst untimed = {burst_calls(&burst), 0, 1};
    return sampler_time(sampler, turn.variant, &untimed, sampler->round[turn.variant].ns, error);
}

/* Returns true if the round ends a period. */
static bool add_to_timeline(struct sampler *sampler, int64_t end)
{
    struct case_result *const result = sampler->result;
    const int64_t period_ns = rules_period_ns(&result->rules), earlier_ns = result->elapsed_ns;
    const struct sensor_snapshot sensors = sampler_sensors(sampler);
    for (size_t i = 0; i < result->variant_count; i++)
        if (!result->variants[i].failed)
            timeline_add_samples(sampler->period, i, sampler->round[i].ns, sampler->round[i].count);
    timeline_add_round(sampler->period, &sensors);
    result->elapsed_ns = end - sampler->began_ns;
    if (result->elapsed_ns / period_ns == earlier_ns / period_ns)
        return false;
    if (usage_disturbances(usage_between(sampler->period_usage, sampler->totals.usage),
                           result->sampled_ns - sampler->period_sampled_ns))
        sampler->period->marks |= PERIOD_PREEMPTED;
    sampler->period_usage = sampler->totals.usage;
    sampler->period_sampled_ns = result->sampled_ns;
    timeline_close_period(&result->timeline, sampler->period, result->variant_count,
                          (double)result->elapsed_ns / NS_PER_S);
    return true;
}

static bool keep_round(struct sampler *sampler, int64_t start, int64_t end, struct usage used,
                       struct error *error)
{
    struct case_result *const result = sampler->result;
    struct round_totals *const totals = &sampler->totals;
    struct window *const window = &sampler->window;
    const bool is_watched = sampler_is_watched(sampler);
    if (is_watched && !window_is_open(window) && !window_open(window, result->variant_count, error))
        return false;
    if (totals->rounds++ == 0) {
        sampler->began_ns = start;
        sampler->began_active_ns = start - sampler->waited_ns;
    }
    totals->usage = usage_sum(totals->usage, used);
    totals->active_ns = end - sampler->waited_ns - sampler->began_active_ns;
    totals->sampled_ns += end - start;
    result->sampled_ns = totals->sampled_ns;

    variant_stats_add_round(sampler->all_stats, sampler->round, sampler->snapshot);
    window_add_round(window, sampler->round, result);
    if (add_to_timeline(sampler, end) && is_watched)
        window_roll(window, totals, sampler->all_stats, result);
    window_report(window, totals, is_watched, result);
    start_enter(sampler, START_ROUNDS, totals->rounds, PAIRED_MIN_ROUNDS);
    return true;
}

static void publish_slow_start(struct sampler *sampler, double part_done)
{
    if (sampler->totals.rounds >= PAIRED_MIN_ROUNDS ||
        sampler_now(sampler) - sampler->published_ns < PUBLISH_IN_ROUND_NS)
        return;
    start_enter(sampler, START_ROUNDS, sampler->totals.rounds, PAIRED_MIN_ROUNDS);
    sampler->start.part_done = part_done;
    sampler_publish(sampler, sampler->result->phase);
}

enum round_end { ROUND_KEPT, ROUND_DROPPED, ROUND_FAILED };

static enum round_end run_round(struct sampler *sampler, uint64_t suspensions, struct error *error)
{
    struct case_result *const result = sampler->result;
    struct turn order[MAX_BURSTS_PER_ROUND * MAX_BURSTS_PER_PASS] = {0};
    const size_t bursts = draw_order(sampler, order);
    for (size_t i = 0; i < result->variant_count; i++)
        sampler->round[i].count = 0;

    const struct usage usage = usage_now();
    const int64_t start = sampler_now(sampler);
    for (size_t i = 0; i < bursts; i++) {
        if (sampler_is_paused(sampler))
            return ROUND_DROPPED;
        publish_slow_start(sampler, (double)i / (double)bursts);
        if (!take_turn(sampler, order[i], error))
            return ROUND_FAILED;
    }
    const int64_t end = sampler_now(sampler);
    if (suspensions_count(sampler->link->suspensions) != suspensions)
        return ROUND_DROPPED;
    return keep_round(sampler, start, end, usage_between(usage, usage_now()), error) ? ROUND_KEPT
                                                                                     : ROUND_FAILED;
}

/*
 * An operand's physical pages change its time by a few percent. Moving it to other pages turns that
 * bias into noise between rounds, which the interval then includes. A sustained test compares its
 * first rounds with its last, so there the operands stay.
 */
static void move_operands(struct sampler *sampler)
{
    struct arena *const arena = &sampler->instance.arena;
    const int64_t start = sampler_now(sampler);
    if (start < sampler->move_at_ns || sampler->spec->rules.lasts_ns > 0 ||
        sampler->spec->workload->device != DEVICE_CPU)
        return;
    double cost_ns = (double)arena->bytes / USUAL_MOVE_GBPS;
    if (sampler->move_at_ns > 0) {
        arena_shuffle_pages(arena, &sampler->order);
        cost_ns = (double)(sampler_now(sampler) - start);
    }
    sampler->move_at_ns =
        sampler_now(sampler) + (int64_t)fmax(LEAST_MOVE_GAP_NS, MOVE_TIME_SHARE * cost_ns);
}

/* What is done between rounds, and so outside every time. */
static bool between_rounds(struct sampler *sampler, struct error *error)
{
    struct case_result *const result = sampler->result;
    if (result->stop == STOP_RUNNING)
        sampler_publish(sampler, PHASE_SAMPLING);
    if (!result->rules.skips_roofline)
        roofline_measure(&sampler->roofline, &sampler->instance, result);
    if (result->stop != STOP_RUNNING)
        return true;
    move_operands(sampler);
    if (sampler_now(sampler) >= sampler->verify_at_ns)
        verification_repeat(sampler);
    return verification_has_rows(sampler, error);
}

bool rounds_run(struct sampler *sampler, struct error *error)
{
    struct case_result *const result = sampler->result;
    const uint64_t suspensions = suspensions_count(sampler->link->suspensions);
    if (!warm_up(sampler, error))
        return false;
    while (result->stop == STOP_RUNNING && !sampler_is_paused(sampler) &&
           !sampler_must_cool(sampler)) {
        const enum round_end end = run_round(sampler, suspensions, error);
        stressors_switch(sampler->stressors, false);
        if (end != ROUND_KEPT) {
            result->dropped_rounds++;
            sampler->period->marks |= PERIOD_PAUSED;
            return end == ROUND_DROPPED;
        }
        if (!sampler_is_watched(sampler))
            result->stop = stopping_decide(result);
        if (!between_rounds(sampler, error))
            return false;
    }
    return true;
}
