#include "engine/wattmeter.h"

#include "base/clock.h"

#define BATTERY_LAG_NS (3 * NS_PER_S)
#define SILENCE_NS (5 * NS_PER_S)

struct wattmeter wattmeter_start(const struct sensor_snapshot *sensors, int64_t now_ns,
                                 int64_t lasts_ns)
{
    const int64_t lag_ns = isnan(sensors->battery_watts) ? 0 : BATTERY_LAG_NS;
    return (struct wattmeter){.from_ns = now_ns + lag_ns, .lasts_ns = lasts_ns + lag_ns};
}

bool wattmeter_add(struct wattmeter *meter, const struct sensor_snapshot *sensors, int64_t now_ns,
                   double calls)
{
    const bool has_begun = meter->first.seen_ns != 0;
    const int64_t last_reading_ns = has_begun ? meter->last.sensors.at_ns : meter->from_ns;
    const bool is_new_reading = sensors->at_ns > last_reading_ns;
    meter->is_broken = isnan(sensors->joules) ||
                       (!is_new_reading && now_ns - last_reading_ns > SILENCE_NS) ||
                       (has_begun && sensors->source != meter->first.sensors.source);
    if (meter->is_broken || !is_new_reading)
        return !meter->is_broken;
    meter->last = (struct wattmeter_mark){*sensors, now_ns, calls};
    moments_add(&meter->battery_watts, sensors->battery_watts);
    if (!has_begun)
        meter->first = meter->last;
    return sensors->at_ns - meter->first.sensors.at_ns < meter->lasts_ns;
}

/* The meter and the count of calls are read at different times, so each gives its own rate. */
struct energy wattmeter_read(const struct wattmeter *meter)
{
    const struct wattmeter_mark *const first = &meter->first, *const last = &meter->last;
    const double joules = last->sensors.joules - first->sensors.joules;
    if (meter->is_broken)
        return UNKNOWN_ENERGY;
    /* A counter that stands still measures nothing. */
    const double joules_per_ns =
        joules > 0 ? joules / (double)(last->sensors.at_ns - first->sensors.at_ns) : (double)NAN;
    const double calls_per_ns =
        (last->calls - first->calls) / (double)(last->seen_ns - first->seen_ns);
    const double drain = meter->battery_watts.mean;
    return (struct energy){
        .watts = joules_per_ns * NS_PER_S,
        .joules_per_call = calls_per_ns > 0 ? joules_per_ns / calls_per_ns : (double)NAN,
        .battery_hours = drain > 0 ? last->sensors.battery_wh / drain : (double)NAN,
    };
}
