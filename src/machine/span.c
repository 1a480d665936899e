#include "machine/span.h"

#include <math.h>

enum { STEADY_STDDEV_C = 2 };

void span_add(struct span *span, const struct temperature *temperature)
{
    if (!span->is_open || isnan(temperature->celsius))
        return;
    moments_add(&span->celsius, temperature->celsius);
    span->highest_c = fmax(span->highest_c, temperature->celsius);
    span->ran_hot |= temperature_band(temperature) >= BAND_HOT;
}

struct conditions span_conditions(const struct span *span)
{
    struct conditions conditions = {(double)NAN, THERMAL_UNKNOWN};
    if (span->celsius.count > 0)
        conditions = (struct conditions){span->highest_c, THERMAL_VALID};
    if (span->ran_hot || span->throttled || moments_stddev(&span->celsius) > STEADY_STDDEV_C)
        conditions.thermal = THERMAL_INVALID;
    return conditions;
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
