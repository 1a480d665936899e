/* How far a case is from its first verdict, for one whose calls take seconds. */
#include "engine/sampling.h"

#define SLOW_START_NS (3.0 * NS_PER_S)

/*
 * A call is guessed to take as long as its check. A check may take far longer, so the guess is
 * bounded by the call's work at this speed, or by twice the slowest call so far.
 */
#define LEAST_USUAL_GFLOPS 10.0

void start_enter(struct sampler *sampler, enum start_step step, size_t done, size_t count)
{
    struct start_progress *const start = &sampler->result->start;
    start->step = step;
    start->done = done;
    start->count = count;
    sampler->start.part_done = 0;
}

/* A variant without a time gets the mean of the others. False if none has one. */
static bool fill_gaps(double *ns, size_t count)
{
    struct moments known = {0};
    for (size_t i = 0; i < count; i++)
        if (ns[i] > 0)
            moments_add(&known, ns[i]);
    for (size_t i = 0; i < count; i++)
        ns[i] = ns[i] > 0 ? ns[i] : known.mean;
    return known.count > 0;
}

/* Of a step that takes the variants in turn. */
static double step_left_ns(const struct sampler *sampler, enum start_step step, const double *ns)
{
    const struct case_result *const result = sampler->result;
    const bool is_under_way = result->start.step == step;
    double left_ns = 0;
    for (size_t i = is_under_way ? result->start.done : 0; i < result->variant_count; i++)
        if (!result->variants[i].failed)
            left_ns += ns[i] *
                       (is_under_way && i == result->start.done ? 1 - sampler->start.part_done : 1);
    return left_ns;
}

static double round_ns(const struct sampler *sampler, const double *call_ns)
{
    const struct case_result *const result = sampler->result;
    if (sampler->totals.rounds > 0)
        return (double)sampler->totals.sampled_ns / (double)sampler->totals.rounds;
    struct pacing pacing = {0};
    pacing_plan(result, call_ns, sampler->link->platform->cache_bytes, &pacing);
    double ns = 0;
    for (size_t i = 0; i < result->variant_count; i++) {
        const struct burst *const burst = &pacing.bursts[i];
        ns += call_ns[i] * (double)((1 + pacing.extra_bursts[i]) * burst_calls(burst));
    }
    return 2 * (double)pacing.passes * ns;
}

static double left_ns(const struct sampler *sampler)
{
    const struct case_result *const result = sampler->result;
    const enum start_step step = result->start.step;
    double check_ns[MAX_VARIANTS] = {0}, call_ns[MAX_VARIANTS] = {0};
    double slowest_ns = 0;
    for (size_t i = 0; i < result->variant_count; i++)
        slowest_ns = fmax(slowest_ns, sampler->start.call_ns[i]);
    for (size_t i = 0; i < result->variant_count; i++) {
        const double most_ns =
            fmax(result->variants[i].facts.flops / LEAST_USUAL_GFLOPS, 2 * slowest_ns);
        check_ns[i] = sampler->start.check_ns[i];
        call_ns[i] =
            sampler->start.call_ns[i] > 0 ? sampler->start.call_ns[i] : fmin(check_ns[i], most_ns);
    }
    if (!fill_gaps(check_ns, result->variant_count) || !fill_gaps(call_ns, result->variant_count))
        return NAN;

    double ns = step == START_VERIFYING || step == START_RECHECKING
                    ? step_left_ns(sampler, step, check_ns)
                    : 0;
    if (step <= START_WARMING)
        ns += fmax(1, (double)result->rules.warmup_calls) *
              step_left_ns(sampler, START_WARMING, call_ns);
    if (sampler->totals.rounds >= PAIRED_MIN_ROUNDS)
        return ns;

    const double each_ns = round_ns(sampler, call_ns);
    ns += each_ns * ((double)(PAIRED_MIN_ROUNDS - sampler->totals.rounds) -
                     (step == START_ROUNDS ? sampler->start.part_done : 0));
    /* A case that these rounds take past its time ends with them, and is then checked again. */
    const bool ends =
        PAIRED_MIN_ROUNDS * each_ns >= (double)result->rules.max_ns && !sampler_is_watched(sampler);
    for (size_t i = 0; ends && i < result->variant_count; i++)
        ns += result->variants[i].failed ? 0 : check_ns[i];
    return ns;
}

void start_estimate(struct sampler *sampler)
{
    struct start_progress *const start = &sampler->result->start;
    start->spent_ns = (double)(sampler_active_ns(sampler) - sampler->start.began_ns);
    start->left_ns = left_ns(sampler);
    if (sampler->totals.rounds < PAIRED_MIN_ROUNDS)
        start->is_slow = start->spent_ns + fmax(start->left_ns, 0) >= SLOW_START_NS;
    else
        start->is_slow = start->left_ns > 0 && (start->is_slow || start->left_ns >= SLOW_START_NS);
}
