#include "machine/readings.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

static struct quantity format_yes_no(double value)
{
    return value > 0 ? (struct quantity){"yes"} : (struct quantity){"no"};
}

/* The order is that of the exported columns. */
static const struct gauge_kind gauges[] = {
    {"CPU temperature", GAUGE_AT(temperature), units_number, "C", "temp_c"},
    {"throttle events", GAUGE_AT(throttlings), units_count, NULL, "throttle_events"},
    {"CPU clock", GAUGE_AT(frequency), units_number, "MHz", "mhz"},
    {"power", GAUGE_AT(power), units_number, "W", "watts"},
    {"energy", GAUGE_AT(energy), units_number, "J", "joules"},
    {"battery charge", GAUGE_AT(battery.stored), units_number, "Wh", "battery_wh"},
    {"battery power", GAUGE_AT(battery.power), units_number, "W", "battery_watts"},
    {"battery time left", GAUGE_AT(battery.hours), units_number, "h", NULL},
    {"CPUs busy", GAUGE_AT(busy), units_percent, NULL, "busy"},
    {"other programs", GAUGE_AT(other_load), units_number, "CPUs", NULL},
    {"steal time", GAUGE_AT(steal), units_percent, NULL, "steal"},
    {"CPU pressure", GAUGE_AT(pressure), units_percent, NULL, "pressure"},
    {"cgroup throttling", GAUGE_AT(cgroup_throttled), units_percent, NULL, "cgroup_throttled"},
    {"resident memory", GAUGE_AT(resident), units_bytes, NULL, "resident_bytes"},
    {"GPU temperature", GAUGE_AT(gpu.temperature), units_number, "C", "gpu_temp_c"},
    {"GPU power", GAUGE_AT(gpu.power), units_number, "W", "gpu_watts"},
    {"GPU clock", GAUGE_AT(gpu.frequency), units_number, "MHz", "gpu_mhz"},
    {"GPU memory clock", GAUGE_AT(gpu.memory_frequency), units_number, "MHz", "gpu_memory_mhz"},
    {"GPU busy", GAUGE_AT(gpu.utilisation), units_percent, NULL, "gpu_busy"},
    {"GPU memory in use", GAUGE_AT(gpu.memory), units_bytes, NULL, "gpu_memory_bytes"},
    {"GPU slowed by heat", GAUGE_AT(gpu.slowed_by_heat), format_yes_no, NULL, "gpu_slowed_by_heat"},
    {"GPU slowed by power", GAUGE_AT(gpu.slowed_by_power), format_yes_no, NULL,
     "gpu_slowed_by_power"},
    {"GPU hardware slowdown", GAUGE_AT(gpu.slowed_by_hardware), format_yes_no, NULL,
     "gpu_slowed_by_hardware"},
    {"GPU occupancy", GAUGE_AT(gpu.occupancy), units_percent, NULL, "gpu_occupancy"},
    {"GPU tensor use", GAUGE_AT(gpu.tensor_use), units_percent, NULL, "gpu_tensor_use"},
    {"GPU bandwidth use", GAUGE_AT(gpu.bandwidth_use), units_percent, NULL, "gpu_bandwidth_use"},
};

const struct gauge_kind *gauge_kind_at(size_t index)
{
    return index < COUNT_OF(gauges) ? &gauges[index] : NULL;
}

const struct gauge *gauge_of(const struct machine_readings *readings, const struct gauge_kind *kind)
{
    return (const void *)((const char *)readings + kind->offset);
}

const struct gauge_kind *gauge_next_column(const struct gauge_kind *last)
{
    for (size_t i = last ? (size_t)(last - gauges) + 1 : 0; i < COUNT_OF(gauges); i++)
        if (gauges[i].column)
            return &gauges[i];
    return NULL;
}

bool gauge_is_worth_listing(const struct machine_readings *readings, const struct gauge_kind *kind)
{
    return readings->gpu.name[0] || kind->offset <= GAUGE_AT(gpu.temperature);
}

struct quantity gauge_format(const struct gauge_kind *kind, double value)
{
    if (isnan(value))
        return units_number(value);
    struct quantity quantity = kind->format(value);
    if (kind->unit)
        text_append(quantity.text, sizeof quantity.text, " %s", kind->unit);
    return quantity;
}

void gauge_set(struct gauge *gauge, double value, const char *source, const char *reason)
{
    gauge->value = value;
    text_copy(gauge->source, sizeof gauge->source, isnan(value) ? reason : source);
}

void readings_record(struct machine_readings *readings)
{
    for (size_t i = 0; i < COUNT_OF(gauges); i++) {
        struct gauge *const gauge = (void *)((char *)readings + gauges[i].offset);
        if (gauge->history_count == MONITOR_HISTORY) {
            gauge->history_count--;
            memmove(gauge->history, gauge->history + 1, gauge->history_count * sizeof(float));
        }
        gauge->history[gauge->history_count++] = (float)gauge->value;
    }
    readings->polls++;
}

struct share_counters share_counters(double part, double whole)
{
    return (struct share_counters){!isnan(part + whole), part, whole};
}

const char *share_advance(struct share_counters *last, struct share_counters now,
                          struct share_counters *step)
{
    const struct share_counters before = *last;
    *last = now;
    *step = share_counters(now.part - before.part, now.whole - before.whole);
    if (!now.known)
        return "not reported by this kernel";
    if (!before.known)
        return "waiting for a second reading";
    return step->part < 0 || step->whole < 0 ? "the counter went backwards" : NULL;
}

void share_set_gauge(struct gauge *gauge, struct share_counters *last, struct share_counters now,
                     const char *source)
{
    struct share_counters step;
    const char *reason = share_advance(last, now, &step);
    if (!reason && step.whole == 0)
        reason = "the counter stands still";
    gauge_set(gauge, reason ? (double)NAN : fmin(step.part / step.whole, 1), source, reason);
}

enum {
    CRITICAL_FROM_C = 95,
    CRITICAL_MARGIN_C = 5,
    /* Limits outside this range are ignored: firmware reports such values as 20.8 and 65261. */
    LOWEST_LIMIT_C = 70,
    HIGHEST_LIMIT_C = 130,
};

struct temperature temperature_of(double celsius, double limit_c)
{
    const bool is_believable = limit_c >= LOWEST_LIMIT_C && limit_c <= HIGHEST_LIMIT_C;
    return (struct temperature){
        .celsius = celsius,
        .critical_c = is_believable ? limit_c - CRITICAL_MARGIN_C : CRITICAL_FROM_C,
    };
}

enum temperature_band temperature_band(const struct temperature *temperature)
{
    if (isnan(temperature->celsius))
        return BAND_UNKNOWN;
    if (temperature->celsius >= temperature->critical_c)
        return BAND_CRITICAL;
    if (temperature->celsius > HOT_ABOVE_C)
        return BAND_HOT;
    return temperature->celsius >= WARM_FROM_C ? BAND_WARM : BAND_NORMAL;
}

const char *temperature_band_name(enum temperature_band band)
{
    static const char *const names[] = {
        [BAND_UNKNOWN] = "unknown", [BAND_NORMAL] = "normal",     [BAND_WARM] = "warm",
        [BAND_HOT] = "hot",         [BAND_CRITICAL] = "critical",
    };
    return names[band];
}
