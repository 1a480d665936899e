#include "features/machine/machine_log.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "report/remarks.h"

void machine_log_begin(struct machine_log *machine_log, const struct topology *topology,
                       const char *sysroot)
{
    machine_log->topology = *topology;
    machine_log->setup = setup_read(sysroot);
    machine_log->latency.count = 0;
}

static float last_seconds(const struct latency_log *log)
{
    return log->count > 0 ? log->periods[log->count - 1].period.seconds : -INFINITY;
}

/* A case that is measured again counts its seconds from 0. */
static bool continues(const struct latency_log *log, const struct case_result *result)
{
    const struct timeline *const timeline = &result->timeline;
    return log->count > 0 && log->started == result->started &&
           strcmp(log->title.text, case_title(result->workload, &result->problem).text) == 0 &&
           timeline->periods[timeline->count - 1].seconds >= last_seconds(log);
}

static void restart(struct latency_log *log, const struct case_result *result)
{
    log->title = case_title(result->workload, &result->problem);
    log->started = result->started;
    log->row_count = result->row_count;
    log->primary = primary_row(result);
    log->count = 0;
    for (size_t row = 0; row < result->row_count; row++)
        text_copy(log->names[row], VARIANT_NAME_SIZE, result->variants[row].variant.name);
}

/* A period keeps the poll at which it first arrived, so that pauses show as gaps. */
static void log_latency(struct latency_log *log, const struct case_result *result, uint64_t polls)
{
    if (!continues(log, result))
        restart(log, result);
    for (size_t i = 0; i < result->timeline.count; i++) {
        struct period period = result->timeline.periods[i];
        const double age = round((double)result->elapsed_ns / NS_PER_S - (double)period.seconds);
        if (period.seconds <= last_seconds(log) || age > (double)polls)
            continue;
        if (log->count == TIMELINE_PERIODS)
            memmove(log->periods, log->periods + 1, --log->count * sizeof *log->periods);
        log->periods[log->count++] = (struct logged_period){polls - (uint64_t)fmax(age, 0), period};
    }
    /* A variant that failed has no timing to show. */
    for (size_t row = 0; row < result->row_count; row++)
        for (size_t i = 0; i < log->count && result->variants[row].failed; i++)
            log->periods[i].period.ns[row] = UNKNOWN_PERIOD_LATENCY;
}

void machine_log_update(struct machine_log *machine_log, const struct case_result *result,
                        size_t worker, uint64_t polls)
{
    roof_map_update(&machine_log->roofs, result);
    if (worker == 0 && result->timeline.count > 0)
        log_latency(&machine_log->latency, result, polls);
}

/* The period that ended just after this poll, or NULL. */
static const struct period *machine_log_period(const struct machine_log *machine_log, uint64_t poll)
{
    const struct latency_log *const log = &machine_log->latency;
    for (size_t i = log->count; i-- > 0;)
        if (log->periods[i].poll == poll)
            return &log->periods[i].period;
    return NULL;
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
