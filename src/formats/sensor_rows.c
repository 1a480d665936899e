#include "formats/sensor_rows.h"

#include "base/sizes.h"
#include "machine/probe.h"

static const struct {
    const char *column;
    size_t offset;
} gauges[] = {
    {"temp_c", GAUGE_AT(temperature)},
    {"throttle_events", GAUGE_AT(throttlings)},
    {"mhz", GAUGE_AT(frequency)},
    {"watts", GAUGE_AT(power)},
    {"joules", GAUGE_AT(energy)},
    {"battery_wh", GAUGE_AT(battery.stored)},
    {"battery_watts", GAUGE_AT(battery.power)},
    {"busy", GAUGE_AT(busy)},
    {"steal", GAUGE_AT(steal)},
    {"pressure", GAUGE_AT(pressure)},
    {"cgroup_throttled", GAUGE_AT(cgroup_throttled)},
    {"resident_bytes", GAUGE_AT(resident)},
    {"gpu_temp_c", GAUGE_AT(gpu.temperature)},
    {"gpu_watts", GAUGE_AT(gpu.power)},
    {"gpu_mhz", GAUGE_AT(gpu.frequency)},
    {"gpu_memory_mhz", GAUGE_AT(gpu.memory_frequency)},
    {"gpu_busy", GAUGE_AT(gpu.utilisation)},
    {"gpu_memory_bytes", GAUGE_AT(gpu.memory)},
    {"gpu_slowed_by_heat", GAUGE_AT(gpu.slowed_by_heat)},
    {"gpu_slowed_by_power", GAUGE_AT(gpu.slowed_by_power)},
    {"gpu_occupancy", GAUGE_AT(gpu.occupancy)},
    {"gpu_tensor_use", GAUGE_AT(gpu.tensor_use)},
    {"gpu_bandwidth_use", GAUGE_AT(gpu.bandwidth_use)},
};

static const struct gauge *gauge_at(const struct machine_readings *readings, size_t index)
{
    return gauge_of(readings, &(struct gauge_kind){.offset = gauges[index].offset});
}

static void add_readings(struct record *record, const struct machine_readings *readings, size_t age)
{
    record_real(record, "seconds", (double)-(int64_t)age);
    for (size_t i = 0; i < COUNT_OF(gauges); i++) {
        const struct gauge *const gauge = readings ? gauge_at(readings, i) : NULL;
        const bool has_value = gauge && age < gauge->history_count;
        record_real(record, gauges[i].column,
                    (double)(has_value ? gauge->history[gauge->history_count - 1 - age] : NAN));
    }
}

static void add_latency(struct record *record, const char *title, const char *implementation,
                        struct period_latency ns)
{
    record_text(record, "case", title);
    record_text(record, "impl", implementation);
    record_real(record, "median_ns", (double)ns.p50);
    record_real(record, "p99_ns", (double)ns.p99);
}

static size_t row_count(const struct machine_readings *readings)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(gauges); i++)
        count = size_max(count, gauge_at(readings, i)->history_count);
    return count;
}

static void fill_row(const void *source, size_t row, struct record *record)
{
    const struct sensor_history *const history = source;
    const struct latency_log *const log = &history->machine_log->latency;
    const size_t age = row_count(history->readings) - 1 - row;
    const struct period *const period =
        machine_log_period(history->machine_log, history->readings->polls - age);
    add_readings(record, history->readings, age);
    if (period)
        add_latency(record, log->title.text, log->names[history->variant],
                    period->ns[history->variant]);
    else
        add_latency(record, NULL, NULL, (struct period_latency){NAN, NAN, NAN});
}

struct records sensor_rows(const struct sensor_history *history)
{
    return (struct records){row_count(history->readings), fill_row, history};
}

void sensor_rows_name(struct record *record)
{
    add_readings(record, NULL, 0);
    add_latency(record, NULL, NULL, (struct period_latency){0});
}
