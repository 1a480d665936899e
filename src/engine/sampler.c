#include "engine/sampler.h"

#include "base/sizes.h"
#include "engine/pacing.h"
#include "engine/sampling.h"
#include "machine/subnormals.h"

#define PUBLISH_NS (100 * NS_PER_MS)
#define PAUSE_POLL_NS (25 * NS_PER_MS)

static struct setup setup_of(const struct case_spec *spec, const struct platform *platform)
{
    return (struct setup){platform,    &spec->problem,         spec->variants, spec->variant_count,
                          &spec->real, .ggml = spec->ggml.text};
}

static void lay_out(struct sampler *sampler, const struct platform *platform)
{
    const size_t count = sampler->spec->variant_count;
    sampler->all_stats = arena_take(&sampler->arena, count, sizeof *sampler->all_stats);
    for (size_t i = 0; i < count; i++)
        sampler->round[i].ns = arena_take(
            &sampler->arena, (size_t)MAX_BURSTS_PER_ROUND * MAX_BURST_SAMPLES, sizeof(double));
    sampler->period = arena_take(&sampler->arena, 1, timeline_open_bytes(count));
    sampler->stressors_buffer =
        arena_take(&sampler->arena, 1,
                   stressors_bytes(sampler->spec->rules.stressor_kind, platform->cache_bytes));
}

bool sampler_bytes(const struct case_spec *spec, const struct platform *platform, size_t *bytes,
                   struct error *error)
{
    struct sampler sampler = {.spec = spec};
    const struct setup setup = setup_of(spec, platform);
    lay_out(&sampler, platform);
    if (!instance_bytes(spec->workload, &setup, bytes, error))
        return false;
    /* Only the screen watches a case, and it isolates them all. */
    const size_t window = spec->isolated ? window_bytes(spec->variant_count) : 0;
    *bytes = size_add(*bytes, sampler.arena.used + window);
    return true;
}

static void summarise(struct sampler *sampler)
{
    struct case_result *const result = sampler->result;
    variant_stats_summarise(sampler->all_stats, sampler->snapshot);
    roofline_place(&sampler->roofline, sampler->link->platform, result);
    for (size_t i = 0; sampler->has_counters && i < result->variant_count; i++) {
        if (result->variants[i].failed || variant_runs_in_python(&result->variants[i].variant))
            continue;
        const struct counter_totals counted = window_counted(&sampler->window, &sampler->totals, i);
        result->variants[i].instructions_per_cycle = counters_instructions_per_cycle(&counted);
        result->variants[i].cache_hit_rate = counters_cache_hit_rate(&counted);
    }
    if (sampler->stressors)
        result->stressors_gbps = stressors_gbps(sampler->stressors);
}

void sampler_publish(struct sampler *sampler, enum phase phase)
{
    if (phase == sampler->result->phase &&
        sampler_now(sampler) - sampler->published_ns < PUBLISH_NS)
        return;
    sampler->result->phase = phase;
    if (sampler->all_stats)
        summarise(sampler);
    start_estimate(sampler);
    sampler->link->publish(sampler->link->context, sampler->snapshot);
    sampler->published_ns = sampler_now(sampler);
}

bool sampler_must_cool(struct sampler *sampler)
{
    struct control *const control = sampler->link->control;
    struct cooling *const cooling = &sampler->result->cooling;
    cooling->has_timed_out = atomic_load(&control->cooling_has_timed_out);
    guard_update(cooling, &sampler->spec->rules.guard, sampler_sensors(sampler).celsius,
                 sampler_now(sampler));
    atomic_store(&control->cooling_has_timed_out, cooling->has_timed_out);
    return cooling->is_on;
}

bool sampler_wait(struct sampler *sampler)
{
    while (!sampler_is_cancelled(sampler)) {
        const bool is_paused = sampler_is_paused(sampler);
        if (!is_paused && !sampler_must_cool(sampler))
            return true;
        sampler->period->marks |= is_paused ? PERIOD_PAUSED : PERIOD_COOLED;
        if (!is_paused || sampler->result->phase != PHASE_PAUSED)
            sampler_publish(sampler, is_paused ? PHASE_PAUSED : PHASE_COOLING);
        const int64_t before = sampler_now(sampler);
        clock_wait(sampler->link->platform->clock, PAUSE_POLL_NS);
        sampler->waited_ns += sampler_now(sampler) - before;
    }
    return false;
}

bool sampler_time(struct sampler *sampler, size_t variant, const struct burst *burst,
                  double *sample_ns, struct error *error)
{
    const struct variant *const timed = &sampler->spec->variants[variant];
    if (sampler->result->variants[variant].failed)
        return true;
    stressors_switch(sampler->stressors, timed->is_stressed);
    control_enter(sampler->link->control, (int)variant);
    const bool is_timed = instance_time(&sampler->instance, timed, burst, sample_ns, error);
    control_enter(sampler->link->control, -1);
    if (is_timed || !timed->implementation->time_checked)
        return is_timed;
    snapshot_fail_variant(sampler->snapshot, variant, error);
    return verification_has_rows(sampler, error);
}

static bool open_stressors(struct sampler *sampler, struct error *error)
{
    const struct platform *const platform = sampler->link->platform;
    const enum stressor_kind kind = sampler->spec->rules.stressor_kind;
    if (kind != STRESSOR_NONE)
        sampler->stressors = stressors_open(kind, platform->topology, sampler->stressors_buffer,
                                            stressors_bytes(kind, platform->cache_bytes), error);
    return kind == STRESSOR_NONE || sampler->stressors;
}

static bool open_case(struct sampler *sampler, struct error *error)
{
    struct setup setup = setup_of(sampler->spec, sampler->link->platform);
    setup.declared_knobs = &sampler->result->knobs;
    sampler->start.began_ns = sampler_now(sampler);
    sampler_publish(sampler, PHASE_ALLOCATING);
    lay_out(sampler, setup.platform);
    if (!arena_map(&sampler->arena, error))
        return false;
    lay_out(sampler, setup.platform);
    sampler->result->clock_cost_ns = clock_cost(setup.platform->clock);
    /* They count one thread, so they would mislead on several, or for a device. */
    sampler->has_counters = sampler->spec->workload->device == DEVICE_CPU &&
                            setup.problem->threads == 1 &&
                            counters_open(&sampler->counters, sampler->link->open_counter, error);
    return open_stressors(sampler, error) &&
           instance_open(&sampler->instance, sampler->spec->workload, &setup, error);
}

static bool verify(struct sampler *sampler, struct error *error)
{
    verification_first(sampler);
    variant_stats_pair_up(sampler->result);
    return verification_has_rows(sampler, error);
}

static bool judge_merge(struct sampler *sampler, struct error *error)
{
    const struct case_spec *const spec = sampler->spec;
    if (!result_in_role(sampler->result, &our_provider, RUNS_MERGE))
        return true;
    start_enter(sampler, START_MERGING, 0, 0);
    sampler_publish(sampler, PHASE_VERIFYING);
    return merge_loss_measure(&spec->problem, &spec->real, spec->loss_scope,
                              &sampler->result->merge_loss, error);
}

static bool sample(struct sampler *sampler, struct error *error)
{
    struct case_result *const result = sampler->result;
    while (result->stop == STOP_RUNNING && sampler_wait(sampler))
        if (!rounds_run(sampler, error))
            return false;
    variant_stats_summarise(sampler->all_stats, sampler->snapshot);
    roofline_finish(&sampler->roofline, &sampler->instance, result);
    summarise(sampler);
    verification_repeat(sampler);
    return verification_has_rows(sampler, error) &&
           (result->rules.energy_ns == 0 || metering_run(sampler, error));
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
    if (open_case(&sampler, &error) && verify(&sampler, &error) && judge_merge(&sampler, &error) &&
        sample(&sampler, &error))
        result_finish(&snapshot->result);
    else
        result_fail(&snapshot->result, &error);
    stressors_close(sampler.stressors);
    if (sampler.has_counters)
        counters_close(&sampler.counters);
    instance_close(&sampler.instance);
    window_close(&sampler.window);
    arena_unmap(&sampler.arena);
}
