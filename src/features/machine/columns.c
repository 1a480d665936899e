#include "features/machine/columns.h"

#include "base/sizes.h"

static void add_readings(struct record *record, const struct machine_readings *readings, size_t age)
{
    record_real(record, "seconds", (double)-(int64_t)age);
    for (const struct gauge_kind *kind = NULL; (kind = gauge_next_column(kind));) {
        const struct gauge *const gauge = readings ? gauge_of(readings, kind) : NULL;
        const bool has_value = gauge && age < gauge->history_count;
        record_real(record, kind->column,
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
    record_format(record);
}

static size_t row_count(const struct machine_readings *readings)
{
    size_t count = 0;
    for (const struct gauge_kind *kind = NULL; (kind = gauge_next_column(kind));)
        count = size_max(count, gauge_of(readings, kind)->history_count);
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
