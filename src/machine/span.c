#include "machine/span.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"

#define MIN_CLOCK_FALL 0.1

/* In CPUs: the weight of seeing a program whose load is not known yet. */
#define LEAST_SIGHTING 0.05

/* Lost time is a disturbance only if it is both a large share and too long to be tick rounding. */
static const struct loss_limit {
    enum disturbance disturbance;
    size_t share;
    double least_share, least_ns;
} loss_limits[] = {
    {DISTURBED_BY_STEAL, SHARE_STEAL, 0.05, 40.0 * NS_PER_MS},
    {DISTURBED_BY_CGROUP, SHARE_CGROUP, 0.02, 10.0 * NS_PER_MS},
};

static void range_add(struct value_range *range, double value)
{
    if (isnan(value))
        return;
    range->least = range->moments.count ? fmin(range->least, value) : value;
    range->greatest = fmax(range->greatest, value);
    moments_add(&range->moments, value);
}

static double if_known(const struct value_range *range, double figure)
{
    return range->moments.count ? figure : (double)NAN;
}

struct sample span_blank_sample(enum sample_moment moment)
{
    const double unknown = (double)NAN;
    return (struct sample){
        .moment = moment,

        .temperature = temperature_of(unknown, unknown),
        .mhz = unknown,
        .resident_bytes = unknown,
        .peak_resident_bytes = unknown,
    };
}

struct span span_after(const struct span *span)
{
    struct span next = {.last_throttlings = span->last_throttlings,
                        .earlier_peak_bytes = span->earlier_peak_bytes};
    memcpy(next.last_shares, span->last_shares, sizeof next.last_shares);
    return next;
}

static bool any_rose(const double *before, const double *after, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (after[i] > before[i])
            return true;
    return false;
}

static bool throttle_rose(const struct throttle_counts *before, const struct throttle_counts *after)
{
    return before->known && after->known &&
           (any_rose(before->cores, after->cores, THROTTLE_NEARBY_CPUS) ||
            any_rose(before->packages, after->packages, THROTTLE_MAX_PACKAGES));
}

static void add_heat(struct span *span, const struct sample *sample)
{
    range_add(&span->celsius, sample->temperature.celsius);
    span->ran_hot |= temperature_band(&sample->temperature) >= BAND_HOT;
    span->had_hardware_slowdown |= sample->has_hardware_slowdown;
    span->throttled |=
        sample->is_throttled || throttle_rose(&span->last_throttlings, &sample->throttlings);
    if (sample->throttlings.known)
        span->last_throttlings = sample->throttlings;
}

/* Only a sustained drop counts: a rise from idle or one stray reading does not. */
static void add_clock(struct span *span, double mhz)
{
    if (isnan(mhz))
        return;
    span->recent_mhz[span->mhz.moments.count % CLOCK_WINDOW] = mhz;
    range_add(&span->mhz, mhz);
    double lowest = mhz, highest = mhz;
    for (size_t i = 0; i < CLOCK_WINDOW; i++) {
        lowest = fmin(lowest, span->recent_mhz[i]);
        highest = fmax(highest, span->recent_mhz[i]);
    }
    span->held_mhz = fmax(span->held_mhz, lowest);
    if (highest < (1 - MIN_CLOCK_FALL) * span->held_mhz &&
        span->held_mhz - highest > span->fell_from_mhz - span->fell_to_mhz) {
        span->fell_from_mhz = span->held_mhz;
        span->fell_to_mhz = highest;
    }
}

static void add_shares(struct span *span, const struct sample *sample)
{
    for (size_t i = 0; i < SHARE_COUNT; i++) {
        struct share_counters step;
        if (!sample->shares[i].known ||
            share_advance(&span->last_shares[i], sample->shares[i], &step))
            continue;
        span->shares[i].part += step.part;
        span->shares[i].whole += step.whole;
    }
}

/* A newcomer replaces the one that was seen least. */
static void add_intruder(struct span *span, const struct sample *sample)
{
    span->was_intruder_sought |= sample->lacks_intruder;
    struct neighbour intruder = sample->intruder, *const list = span->intruders;
    if (!intruder.pid)
        return;
    size_t at = 0;
    while (at + 1 < MAX_INTRUDERS && list[at].pid != intruder.pid)
        at++;
    intruder.cpus = fmin(fmax(intruder.cpus, LEAST_SIGHTING), 1) +
                    (list[at].pid == intruder.pid ? list[at].cpus : 0);
    for (; at > 0 && list[at - 1].cpus < intruder.cpus; at--)
        list[at] = list[at - 1];
    list[at] = intruder;
}

void span_resume(struct span *span, const struct sample *sample)
{
    span->last_throttlings = sample->throttlings;
    for (size_t i = 0; i < SHARE_COUNT; i++)
        span->last_shares[i] = sample->shares[i];
    if (!sample->child)
        span->earlier_peak_bytes = sample->peak_resident_bytes;
    add_heat(span, sample);
}

/* At the start and end of a span, the case may hold no memory and its CPU may be idle. */
void span_add(struct span *span, const struct sample *sample)
{
    add_heat(span, sample);
    add_shares(span, sample);
    add_intruder(span, sample);
    if (sample->moment != AT_EDGE || span->mhz.moments.count == 0)
        add_clock(span, sample->mhz);
    if (sample->moment != AT_EDGE)
        range_add(&span->resident, sample->resident_bytes);
    if (sample->peak_resident_bytes > span->earlier_peak_bytes)
        span->peak_bytes = sample->peak_resident_bytes;
}

void span_forget_memory(struct span *span)
{
    span->resident = (struct value_range){0};
    span->earlier_peak_bytes = span->peak_bytes = 0;
}

static double share_of(const struct span *span, size_t share)
{
    const struct share_counters *const total = &span->shares[share];
    return total->whole >= (double)SHORTEST_SHARE_NS ? fmin(total->part / total->whole, 1)
                                                     : (double)NAN;
}

static void judge_heat(const struct span *span, struct conditions *conditions)
{
    conditions->temp_c = if_known(&span->celsius, span->celsius.greatest);
    conditions->temp_stddev_c = moments_stddev(&span->celsius.moments);
    if (span->ran_hot || conditions->temp_stddev_c > STEADY_STDDEV_C)
        conditions->disturbances |= DISTURBED_BY_HEAT;
    conditions->is_hardware_slowdown_only = span->had_hardware_slowdown && !span->throttled;
    if (span->throttled || span->had_hardware_slowdown)
        conditions->disturbances |= DISTURBED_BY_THROTTLING;
    if (conditions->disturbances & (DISTURBED_BY_HEAT | DISTURBED_BY_THROTTLING))
        conditions->thermal = THERMAL_INVALID;
    else if (!isnan(conditions->temp_c))
        conditions->thermal = THERMAL_VALID;
}

static void judge_clock(const struct span *span, struct conditions *conditions)
{
    conditions->mean_mhz = if_known(&span->mhz, span->mhz.moments.mean);
    conditions->least_mhz = if_known(&span->mhz, span->mhz.least);
    if (span->fell_from_mhz > 0) {
        conditions->fell_from_mhz = span->fell_from_mhz;
        conditions->fell_to_mhz = span->fell_to_mhz;
        conditions->disturbances |= DISTURBED_BY_CLOCK;
    }
}

static void judge_losses(const struct span *span, struct conditions *conditions)
{
    conditions->steal = share_of(span, SHARE_STEAL);
    conditions->pressure = share_of(span, SHARE_PRESSURE);
    conditions->cgroup_throttled = share_of(span, SHARE_CGROUP);
    for (size_t i = 0; i < COUNT_OF(loss_limits); i++) {
        const struct loss_limit *const limit = &loss_limits[i];
        if (share_of(span, limit->share) >= limit->least_share &&
            span->shares[limit->share].part >= limit->least_ns)
            conditions->disturbances |= limit->disturbance;
    }
}

struct conditions span_conditions(const struct span *span)
{
    struct conditions conditions = conditions_unknown();
    judge_heat(span, &conditions);
    judge_clock(span, &conditions);
    judge_losses(span, &conditions);
    conditions.intruder = span->intruders[0];
    conditions.was_intruder_sought = span->was_intruder_sought;
    conditions.mean_resident_bytes = if_known(&span->resident, span->resident.moments.mean);
    const double peak_bytes = fmax(span->peak_bytes, span->resident.greatest);
    conditions.peak_resident_bytes = peak_bytes > 0 ? peak_bytes : (double)NAN;
    return conditions;
}
