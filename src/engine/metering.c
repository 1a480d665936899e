/* Runs each variant alone after the rounds, for its energy. */
#include "engine/sampling.h"

#define IDLE_STEP_NS (20 * NS_PER_MS)

enum { IDLE = MAX_VARIANTS };

/* Gives the calls that it made. */
static bool take_step(struct sampler *sampler, size_t variant, double *calls, struct error *error)
{
    if (variant == IDLE) {
        clock_wait(sampler->link->platform->clock, IDLE_STEP_NS);
        return true;
    }
    /* The calls make one sample, so that the clock and a plugin's checks use little energy. */
    const struct burst *const paced = &sampler->pacing.bursts[variant];
    const struct burst burst = sampler->spec->workload->time_burst
                                   ? (struct burst){0, paced->samples, paced->calls_per_sample}
                                   : (struct burst){0, 1, paced->samples * paced->calls_per_sample};
    *calls += (double)(burst.samples * burst.calls_per_sample);
    return sampler_time(sampler, variant, &burst, sampler->round[variant].ns, error);
}

static bool has_failed(const struct sampler *sampler, size_t variant)
{
    return variant != IDLE && sampler->result->variants[variant].failed;
}

/* A stretch that a pause or Ctrl-Z broke is taken again. */
static bool meter(struct sampler *sampler, size_t variant, struct energy *energy,
                  struct error *error)
{
    for (bool is_whole = false; !is_whole && sampler_wait(sampler);) {
        const uint64_t suspensions = suspensions_count(sampler->link->suspensions);
        struct sensor_snapshot sensors = sampler_sensors(sampler);
        struct wattmeter wattmeter =
            wattmeter_start(&sensors, sampler_now(sampler), sampler->spec->rules.energy_ns);
        double calls = 0;
        while (!sampler_is_paused(sampler) && !has_failed(sampler, variant) &&
               wattmeter_add(&wattmeter, &sensors, sampler_now(sampler), calls)) {
            sampler_publish(sampler, PHASE_METERING);
            if (!take_step(sampler, variant, &calls, error))
                return false;
            sensors = sampler_sensors(sampler);
        }
        is_whole = !sampler_is_paused(sampler) &&
                   suspensions_count(sampler->link->suspensions) == suspensions;
        if (is_whole && !has_failed(sampler, variant))
            *energy = wattmeter_read(&wattmeter);
    }
    return true;
}

bool metering_run(struct sampler *sampler, struct error *error)
{
    struct case_result *const result = sampler->result;
    result->energy_source = sampler_sensors(sampler).source;
    if (result->energy_source == ENERGY_NONE)
        return true;
    for (size_t i = 0; i < result->row_count; i++)
        if (!result->variants[i].failed && !meter(sampler, i, &result->variants[i].energy, error))
            return false;
    return meter(sampler, IDLE, &result->idle, error);
}
