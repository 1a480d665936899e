#include "machine/conditions.h"

#include <math.h>

#include "base/text.h"

const struct disturbance_kind disturbance_kinds[DISTURBANCE_COUNT] = {
    {"heat", "heat"},
    {"throttled", "throttling"},
    {"clock_fell", "a falling clock"},
    {"steal", "steal time"},
    {"cgroup_throttled", "the CPU quota"},
    {"preempted", "other tasks"},
    {"page_faults", "page faults"},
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

static void append_cause(const struct conditions *conditions, enum disturbance cause, char *text,
                         size_t size)
{
    switch (cause) {
    case DISTURBED_BY_HEAT:
        text_append(text, size, "the temperature reached %.1f C", conditions->temp_c);
        if (conditions->temp_stddev_c > STEADY_STDDEV_C)
            text_append(text, size, ", with a standard deviation of %.1f C",
                        conditions->temp_stddev_c);
        break;
    case DISTURBED_BY_THROTTLING:
        text_append(text, size, "%s",
                    conditions->is_hardware_slowdown_only
                        ? "the GPU's hardware slowdown or power brake cut its clock"
                        : "the processor slowed itself to stay cool");
        if (!isnan(conditions->least_mhz))
            text_append(text, size, " (lowest clock seen: %.0f MHz)", conditions->least_mhz);
        break;
    case DISTURBED_BY_CLOCK:
        text_append(text, size, "the clock fell from %.0f to %.0f MHz", conditions->fell_from_mhz,
                    conditions->fell_to_mhz);
        break;
    case DISTURBED_BY_STEAL:
        text_append(
            text, size,
            "the hypervisor took %.0f%% of the time, for work that cannot be seen from here",
            100 * conditions->steal);
        break;
    case DISTURBED_BY_CGROUP:
        text_append(text, size, "the cgroup's CPU quota throttled it for %.0f%% of the time",
                    100 * conditions->cgroup_throttled);
        break;
    case DISTURBED_BY_PREEMPTION:
        text_append(text, size, "other tasks had its CPU");
        if (!isnan(conditions->preempted))
            text_append(text, size, " for %.0f%% of the time", 100 * conditions->preempted);
        if (conditions->intruder.pid)
            text_append(text, size, ", among them %s (pid %d)", conditions->intruder.name,
                        (int)conditions->intruder.pid);
        else if (conditions->was_intruder_sought)
            text_append(text, size, " (" NEIGHBOURS_UNSEEN ")");
        break;
    case DISTURBED_BY_PAGE_FAULTS:
        if (isnan(conditions->page_faults))
            text_append(text, size, "there were many page faults");
        else
            text_append(text, size, "there were %.0f page faults", conditions->page_faults);
        break;
    }
}

void conditions_describe(const struct conditions *conditions, char *text, size_t size)
{
    text[0] = '\0';
    for (unsigned i = 0; i < DISTURBANCE_COUNT; i++) {
        if (!(conditions->disturbances & 1U << i))
            continue;
        text_append(text, size, "%s", text[0] ? "; " : "");
        append_cause(conditions, (enum disturbance)(1U << i), text, size);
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
