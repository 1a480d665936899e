#include "features/machine/columns.h"

#include "base/sizes.h"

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
    record_real(record, "seconds", (double)-(int64_t)age);
    for (const struct gauge_kind *kind = NULL; (kind = gauge_next_column(kind));) {
        const struct gauge *const gauge = gauge_of(history->readings, kind);
        const size_t count = gauge->history_count;
        record_real(record, kind->column,
                    (double)(age < count ? gauge->history[count - 1 - age] : NAN));
    }
    record_text(record, "case", period ? log->title.text : NULL);
    record_text(record, "impl", period ? log->names[history->variant] : NULL);
    record_real(record, "median_ns", (double)(period ? period->ns[history->variant].p50 : NAN));
    record_real(record, "p99_ns", (double)(period ? period->ns[history->variant].p99 : NAN));
    record_format(record);
}

struct records sensor_rows(const struct sensor_history *history)
{
    return (struct records){row_count(history->readings), fill_row, history};
}
