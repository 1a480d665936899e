#include "machine/conditions.h"

#include <math.h>

#include "base/text.h"

static void describe_heat(const struct conditions *conditions, char *text, size_t size)
{
    text_format(text, size, "the temperature reached %.1f C", conditions->temp_c);
    if (conditions->temp_stddev_c > STEADY_STDDEV_C)
        text_append(text, size, ", with a standard deviation of %.1f C", conditions->temp_stddev_c);
}

static void describe_throttling(const struct conditions *conditions, char *text, size_t size)
{
    text_copy(text, size,
              conditions->was_only_braked
                  ? "the GPU's hardware slowdown or power brake cut its clock"
                  : "the processor slowed itself to stay cool");
    if (!isnan(conditions->least_mhz))
        text_append(text, size, " (lowest clock seen: %.0f MHz)", conditions->least_mhz);
}

static void describe_clock(const struct conditions *conditions, char *text, size_t size)
{
    text_format(text, size, "the clock fell from %.0f to %.0f MHz", conditions->fell_from_mhz,
                conditions->fell_to_mhz);
}

static void describe_steal(const struct conditions *conditions, char *text, size_t size)
{
    text_format(text, size, "the hypervisor took %.0f%% of the time", 100 * conditions->steal);
}

static void describe_cgroup(const struct conditions *conditions, char *text, size_t size)
{
    text_format(text, size, "the cgroup's CPU quota held it back for %.0f%% of the time",
                100 * conditions->cgroup_throttled);
}

static void describe_preemption(const struct conditions *conditions, char *text, size_t size)
{
    text_copy(text, size, "other tasks had its CPU");
    if (!isnan(conditions->preempted))
        text_append(text, size, " for %.0f%% of the time", 100 * conditions->preempted);
}

static void describe_page_faults(const struct conditions *conditions, char *text, size_t size)
{
    if (isnan(conditions->page_faults))
        text_copy(text, size, "it met many page faults");
    else
        text_format(text, size, "it met %.0f page faults", conditions->page_faults);
}

const struct disturbance_kind disturbance_kinds[DISTURBANCE_COUNT] = {
    {"heat", "heat", describe_heat},
    {"throttled", "throttling", describe_throttling},
    {"clock_fell", "a falling clock", describe_clock},
    {"steal", "steal time", describe_steal},
    {"cgroup_throttled", "the CPU quota", describe_cgroup},
    {"preempted", "other tasks", describe_preemption},
    {"page_faults", "page faults", describe_page_faults},
};

struct conditions conditions_unknown(void)
{
    const double unknown = (double)NAN;
    return (struct conditions){
        .temp_c = unknown,
        .temp_stddev_c = unknown,
        .mean_mhz = unknown,
        .least_mhz = unknown,
        .fell_from_mhz = unknown,
        .fell_to_mhz = unknown,
        .steal = unknown,
        .pressure = unknown,
        .cgroup_throttled = unknown,
        .mean_resident_bytes = unknown,
        .peak_resident_bytes = unknown,
        .preempted = unknown,
        .page_faults = unknown,
    };
}

void conditions_describe(const struct conditions *conditions, char *text, size_t size)
{
    text[0] = '\0';
    for (unsigned i = 0; i < DISTURBANCE_COUNT; i++) {
        if (!(conditions->disturbances & 1U << i))
            continue;
        char cause[128];
        disturbance_kinds[i].describe(conditions, cause, sizeof cause);
        text_append(text, size, "%s%s", text[0] ? "; " : "", cause);
    }
}

const char *thermal_name(enum thermal thermal)
{
    static const char *const names[] = {
        [THERMAL_UNKNOWN] = "unknown",
        [THERMAL_VALID] = "valid",
        [THERMAL_INVALID] = "invalid",
    };
    return names[thermal];
}
