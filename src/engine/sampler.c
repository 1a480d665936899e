#include "engine/sampler.h"

#include "base/random.h"
#include "base/sizes.h"
#include "engine/pacing.h"
#include "engine/roofline.h"
#include "engine/stopping.h"
#include "engine/tally.h"
#include "machine/subnormals.h"
#include "workloads/instance.h"

#define PUBLISH_NS (100 * NS_PER_MS)
#define PAUSE_POLL_NS (25 * NS_PER_MS)

enum { WARMUP_BURSTS = 3 };

struct sampler {
    const struct case_spec *spec;
    const struct sampler_link *link;
    struct snapshot *snapshot;
    struct case_result *result;
    struct instance instance;
    struct random order;
    int64_t published_ns;

    struct arena arena;
    struct tally *tallies;
    struct roofline roofline;
    struct round_samples round[MAX_VARIANTS];
    struct burst bursts[MAX_VARIANTS];
    size_t passes; /* 0 until the bursts are planned */
};

static struct setup setup_of(const struct case_spec *spec, const struct platform *platform)
{
    return (struct setup){platform, &spec->problem, spec->variants, spec->variant_count, NULL};
}

static void lay_out(struct sampler *sampler)
{
    const size_t count = sampler->spec->variant_count;
    sampler->tallies = arena_take(&sampler->arena, count, sizeof *sampler->tallies);
    for (size_t i = 0; i < count; i++)
        sampler->round[i].ns = arena_take(
            &sampler->arena, (size_t)MAX_BURSTS_PER_ROUND * MAX_BURST_SAMPLES, sizeof(double));
}

bool sampler_bytes(const struct case_spec *spec, const struct platform *platform, size_t *bytes,
                   struct error *error)
{
    struct sampler sampler = {.spec = spec};
    const struct setup setup = setup_of(spec, platform);
    lay_out(&sampler);
    if (!instance_bytes(spec->workload, &setup, bytes, error))
        return false;
    *bytes = size_add(*bytes, sampler.arena.used);
    return true;
}

static int64_t now(const struct sampler *sampler)
{
    return clock_now(sampler->link->platform->clock);
}

static void summarise(struct sampler *sampler)
{
    tally_summarise(sampler->tallies, sampler->snapshot);
    roofline_place(&sampler->roofline, sampler->link->platform, sampler->result);
}

static void publish(struct sampler *sampler, enum phase phase)
{
    if (phase == sampler->result->phase && now(sampler) - sampler->published_ns < PUBLISH_NS)
        return;
    sampler->result->phase = phase;
    if (sampler->tallies)
        summarise(sampler);
    sampler->link->publish(sampler->link->context, sampler->snapshot);
    sampler->published_ns = now(sampler);
}

static bool is_cancelled(const struct sampler *sampler)
{
    return atomic_load(&sampler->link->control->cancelled);
}

static bool is_held(const struct sampler *sampler)
{
    return is_cancelled(sampler) || atomic_load(&sampler->link->control->paused);
}

static bool open_case(struct sampler *sampler, struct error *error)
{
    const struct setup setup = setup_of(sampler->spec, sampler->link->platform);
    publish(sampler, PHASE_ALLOCATING);
    lay_out(sampler);
    if (!arena_map(&sampler->arena, error))
        return false;
    lay_out(sampler);
    sampler->result->clock_cost_ns = clock_cost(setup.platform->clock);
    return instance_open(&sampler->instance, sampler->spec->workload, &setup, error);
}

/* Fails only if no row is left to time. */
static bool verify(struct sampler *sampler, struct error *error)
{
    struct case_result *const result = sampler->result;
    bool any_passed = false;
    publish(sampler, PHASE_VERIFYING);
    for (size_t i = 0; i < result->variant_count && !is_cancelled(sampler); i++) {
        struct variant_result *const row = &result->variants[i];
        atomic_store(&sampler->link->control->variant, (int)i);
        row->failed = !instance_verify(&sampler->instance, &sampler->spec->variants[i], &row->facts,
                                       &row->rel_error, &row->error);
        any_passed |= !row->failed && i < result->row_count;
    }
    tally_pair_up(result);
    *error = result->variants[0].error;
    return any_passed || is_cancelled(sampler);
}

static bool time_burst(struct sampler *sampler, size_t index, const struct burst *burst,
                       double *sample_ns, struct error *error)
{
    atomic_store(&sampler->link->control->variant, (int)index);
    return instance_time(&sampler->instance, &sampler->spec->variants[index], burst, sample_ns,
                         error);
}

/* Warms one variant up by time and by count, in ever larger groups, and finds its rough time. */
static bool warm_variant(struct sampler *sampler, size_t index, double *call_ns,
                         struct error *error)
{
    const double burst_ns = pacing_burst_ns(sampler->result);
    struct burst group = {.samples = 1, .calls_per_sample = 1};
    double spent_ns = 0;
    *call_ns = INFINITY;
    size_t calls = 0;
    do {
        double ns;
        if (!time_burst(sampler, index, &group, &ns, error))
            return false;
        const double group_ns = ns * (double)group.calls_per_sample;
        if (ns > 0)
            *call_ns = fmin(*call_ns, ns);
        calls += group.calls_per_sample;
        spent_ns += group_ns;
        if (group_ns < burst_ns / 4)
            group.calls_per_sample *= 2;
    } while (isinf(*call_ns) ||
             (!is_cancelled(sampler) &&
              (calls < sampler->spec->rules.warmup_calls || spent_ns < WARMUP_BURSTS * burst_ns)));
    return true;
}

/* The bursts are planned once, so that all of a variant's samples are of one kind. */
static bool warm_up(struct sampler *sampler, struct error *error)
{
    struct case_result *const result = sampler->result;
    double call_ns[MAX_VARIANTS] = {0};
    publish(sampler, PHASE_WARMING);
    for (size_t i = 0; i < result->variant_count && !is_cancelled(sampler); i++)
        if (!result->variants[i].failed && !warm_variant(sampler, i, &call_ns[i], error))
            return false;
    if (sampler->passes > 0 || is_cancelled(sampler))
        return true;
    sampler->passes = pacing_passes(result, call_ns);
    pacing_plan(result, call_ns, sampler->link->platform->cache_bytes, sampler->bursts);
    for (size_t i = 0; i < result->variant_count; i++)
        result->variants[i].calls_per_sample = sampler->bursts[i].calls_per_sample;
    return true;
}

/* A random order, then the same backwards, so that a steady drift costs every variant the same. */
static size_t draw_order(struct sampler *sampler, size_t *order)
{
    size_t count = 0;
    for (size_t i = 0; i < sampler->result->variant_count; i++) {
        if (sampler->result->variants[i].failed)
            continue;
        const size_t place = random_below(&sampler->order, count + 1);
        order[count++] = order[place];
        order[place] = i;
    }
    const size_t half = count * sampler->passes;
    for (size_t i = 0; i < half; i++)
        order[i] = order[2 * half - 1 - i] = order[i % count];
    return 2 * half;
}

static struct burst next_burst(const struct sampler *sampler, size_t index)
{
    const size_t cap = stopping_sample_cap(&sampler->spec->rules);
    const uint64_t kept = sampler->result->variants[index].samples;
    struct burst burst = sampler->bursts[index];
    if (kept < cap && !atomic_load(&sampler->link->control->watching))
        burst.samples = size_min(burst.samples, cap - kept - sampler->round[index].count);
    return burst;
}

enum round_end { ROUND_KEPT, ROUND_DROPPED, ROUND_FAILED };

static enum round_end run_round(struct sampler *sampler, uint64_t suspensions, struct error *error)
{
    size_t order[MAX_BURSTS_PER_ROUND * MAX_VARIANTS] = {0};
    const size_t bursts = draw_order(sampler, order);
    for (size_t i = 0; i < sampler->result->variant_count; i++)
        sampler->round[i].count = 0;

    const int64_t start = now(sampler);
    for (size_t i = 0; i < bursts; i++) {
        struct round_samples *const samples = &sampler->round[order[i]];
        const struct burst burst = next_burst(sampler, order[i]);
        if (is_held(sampler))
            return ROUND_DROPPED;
        if (burst.samples > 0 &&
            !time_burst(sampler, order[i], &burst, samples->ns + samples->count, error))
            return ROUND_FAILED;
        samples->count += burst.samples;
    }
    const int64_t end = now(sampler);
    if (suspensions_count(sampler->link->suspensions) != suspensions)
        return ROUND_DROPPED;
    sampler->result->sampled_ns += end - start;
    tally_add_round(sampler->tallies, sampler->round, sampler->snapshot);
    return ROUND_KEPT;
}

/* Warms up, then runs rounds until the case ends or something breaks the run. */
static bool run_stretch(struct sampler *sampler, struct error *error)
{
    struct case_result *const result = sampler->result;
    const uint64_t suspensions = suspensions_count(sampler->link->suspensions);
    if (!warm_up(sampler, error))
        return false;
    while (result->stop == STOP_RUNNING && !is_held(sampler)) {
        const enum round_end end = run_round(sampler, suspensions, error);
        if (end != ROUND_KEPT) {
            result->dropped_rounds++;
            return end == ROUND_DROPPED;
        }
        if (!atomic_load(&sampler->link->control->watching))
            result->stop = stopping_decide(result);
        if (result->stop == STOP_RUNNING)
            publish(sampler, PHASE_SAMPLING);
        roofline_measure(&sampler->roofline, &sampler->instance, result);
    }
    return true;
}

static bool sample(struct sampler *sampler, struct error *error)
{
    while (sampler->result->stop == STOP_RUNNING && !is_cancelled(sampler)) {
        if (!is_held(sampler)) {
            if (!run_stretch(sampler, error))
                return false;
        } else if (sampler->result->phase != PHASE_PAUSED) {
            publish(sampler, PHASE_PAUSED);
        } else {
            clock_sleep(PAUSE_POLL_NS);
        }
    }
    return true;
}

void sampler_run(const struct case_spec *spec, const struct sampler_link *link,
                 struct snapshot *snapshot)
{
    struct sampler sampler = {
        .spec = spec,
        .link = link,
        .snapshot = snapshot,
        .result = &snapshot->result,
        .order = {spec->problem.seed},
    };
    struct error error;
    subnormals_flush();
    if (open_case(&sampler, &error) && verify(&sampler, &error) && sample(&sampler, &error)) {
        tally_summarise(sampler.tallies, snapshot);
        roofline_finish(&sampler.roofline, &sampler.instance, sampler.result);
        result_interrupt(&snapshot->result);
    } else {
        result_fail(&snapshot->result, &error);
    }
    instance_close(&sampler.instance);
    arena_unmap(&sampler.arena);
}
