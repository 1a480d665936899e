#include "engine/pacing.h"

#include "base/sizes.h"
#include "engine/read_balance.h"
#include "engine/stopping.h"
#include "machine/ceilings.h"

#define BURST_NS (2.0 * NS_PER_MS)
#define CONTESTED_BURST_NS (20.0 * NS_PER_MS)
#define SHORT_BURST_NS (0.25 * NS_PER_MS)
#define SHORT_ROUND_NS (25.0 * NS_PER_MS)

enum {
    BURSTS_PER_ROUND = 2, /* of one pass */
    CLOCK_COSTS_PER_SAMPLE = 50,
    ROUNDS_UNDER_A_CAP = 3 * PAIRED_MIN_ROUNDS,
};

double pacing_burst_ns(const struct case_result *result)
{
    const size_t bursts = (size_t)ROUNDS_UNDER_A_CAP * BURSTS_PER_ROUND * result->variant_count;
    const double usual_ns = rules_have_short_rounds(&result->rules) ? SHORT_BURST_NS : BURST_NS;
    return fmin(result->rules.stressor_kind ? CONTESTED_BURST_NS : usual_ns,
                (double)result->rules.max_ns / (double)bursts);
}

static size_t calls_in(double ns, double call_ns)
{
    return (size_t)fmax(1, ceil(ns / call_ns));
}

/* Variants of nearly one speed get the same groups, so that the clock costs them the same. */
static size_t calls_per_sample(const struct case_result *result, const double *call_ns,
                               size_t index)
{
    double fastest_ns = call_ns[index];
    for (size_t i = 0; i < result->variant_count; i++)
        if (!result->variants[i].failed && call_ns[i] > call_ns[index] / 1.25)
            fastest_ns = fmin(fastest_ns, call_ns[i]);
    const double timer_ns = result->variants[index].facts.timer_ns;
    return calls_in(CLOCK_COSTS_PER_SAMPLE * (timer_ns > 0 ? timer_ns : result->clock_cost_ns),
                    fastest_ns);
}

/* The last burst has emptied the cache, unless it could not hold these weights anyway. */
static size_t warming_calls(const struct case_result *result, size_t index, double call_ns,
                            size_t cache_bytes)
{
    const double bytes = facts_rotated_bytes(&result->variants[index].facts);
    const double burst_ns = pacing_burst_ns(result);
    /* Cold weights stay cold whatever ran before, but the inputs and the code need not be. */
    if (result->problem.cache == CACHE_COLD || bytes > (double)cache_bytes)
        return call_ns < burst_ns;
    /* A call that is too slow for all those passes is not waiting for memory. */
    const size_t passes =
        bytes > (double)MIB ? size_min(CACHE_FILL_PASSES, calls_in(2 * BURST_NS, call_ns)) : 1;
    return size_max(passes, calls_in(burst_ns / 4, call_ns));
}

/* With threads, untimed calls also wake this side's, and outlast the spinning of the other's. */
static size_t untimed_calls(const struct case_result *result, size_t index, double call_ns,
                            size_t cache_bytes)
{
    /* Stressors take a while to fill the cache and the bus, and to leave them. */
    if (result->rules.stressor_kind)
        return calls_in(pacing_burst_ns(result) / 2, call_ns);
    return size_max(warming_calls(result, index, call_ns, cache_bytes),
                    result->problem.threads > 1 ? calls_in(3.0 * TEAM_IDLE_NS, call_ns) : 0);
}

/*
 * Under a cap on samples all variants take the same number, so that they reach it together, and
 * only after enough rounds for a verdict.
 */
static void level_samples(const struct case_result *result, size_t cap, struct burst *bursts)
{
    size_t samples = size_max(1, cap / ((size_t)ROUNDS_UNDER_A_CAP * BURSTS_PER_ROUND));
    for (size_t i = 0; i < result->variant_count; i++)
        if (!result->variants[i].failed)
            samples = size_min(samples, bursts[i].samples);
    for (size_t i = 0; i < result->variant_count; i++)
        bursts[i].samples = samples;
}

/*
 * Within a round the order is A B B A. Other load that comes and goes about once a round then hits
 * both As or both Bs, which matters when a burst is a single call. Where time allows, a second pass
 * (A B A B B A B A) spreads that evenly.
 */
static size_t count_passes(const struct case_result *result, const double *call_ns,
                           const size_t *extra_bursts)
{
    if (rules_have_short_rounds(&result->rules))
        return 1;
    double round_ns = 0, slowest_ns = 0;
    for (size_t i = 0; i < result->variant_count; i++) {
        round_ns += BURSTS_PER_ROUND * (double)(1 + extra_bursts[i]) * fmax(BURST_NS, call_ns[i]);
        slowest_ns = fmax(slowest_ns, call_ns[i]);
    }
    const bool has_time =
        round_ns <= SHORT_ROUND_NS &&
        round_ns * MAX_PASSES * ROUNDS_UNDER_A_CAP <= (double)result->rules.max_ns;
    return slowest_ns >= BURST_NS && has_time && stopping_sample_cap(&result->rules) == 0
               ? MAX_PASSES
               : 1;
}

void pacing_plan(const struct case_result *result, const double *call_ns, size_t cache_bytes,
                 struct pacing *pacing)
{
    const double burst_ns = pacing_burst_ns(result);
    const struct read_balance balance = {result, call_ns, cache_bytes};
    for (size_t i = 0; i < result->variant_count; i++) {
        if (result->variants[i].failed)
            continue;
        const size_t calls = calls_per_sample(result, call_ns, i);
        const double pace_ns = read_balance_pace_ns(&balance, i);
        pacing->bursts[i] = (struct burst){
            .untimed_calls = untimed_calls(result, i, pace_ns, cache_bytes),
            .samples = size_min(calls_in(burst_ns, pace_ns * (double)calls), MAX_BURST_SAMPLES),
            .calls_per_sample = calls,
        };
        pacing->extra_bursts[i] = read_balance_extra_bursts(&balance, i);
    }
    const size_t cap = stopping_sample_cap(&result->rules);
    if (cap > 0)
        level_samples(result, cap, pacing->bursts);
    pacing->passes = count_passes(result, call_ns, pacing->extra_bursts);
}
