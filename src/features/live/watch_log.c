#include "features/live/watch_log.h"

#include <string.h>

#include "base/text.h"

static struct moment newest(const struct watch_log *log)
{
    return log->count > 0 ? log->moments[log->count - 1] : (struct moment){.celsius = NAN};
}

/* The new moment has no latency, so it is a gap in the plot until set_latency() is called. */
static struct moment *add(struct watch_log *log, double seconds, double celsius, unsigned marks)
{
    seconds = fmax(seconds, newest(log).seconds);
    if (log->count == WATCH_LOG_MOMENTS)
        memmove(log->moments, log->moments + 1, --log->count * sizeof *log->moments);
    struct moment *const moment = &log->moments[log->count++];
    *moment = (struct moment){seconds, celsius, .marks = marks};
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        moment->ns[i] = (struct period_latency){NAN, NAN, NAN};
    return moment;
}

void watch_log_begin(struct watch_log *log, unsigned marks)
{
    const struct moment last = newest(log);
    if (log->count > 0)
        add(log, last.seconds, last.celsius, marks);
    log->attempt = (struct watch_log_attempt){.start_s = last.seconds};
}

size_t watch_log_column(const struct watch_log *log, const char *name)
{
    size_t column = 0;
    while (column < MAX_VARIANTS && strcmp(log->names[column], name) != 0)
        column++;
    return column;
}

static void set_latency(struct watch_log *log, struct moment *moment, const char *name,
                        struct period_latency ns)
{
    size_t column = watch_log_column(log, name);
    if (column == MAX_VARIANTS)
        column = watch_log_column(log, "");
    if (column == MAX_VARIANTS)
        return;
    text_copy(log->names[column], VARIANT_NAME_SIZE, name);
    moment->ns[column] = ns;
}

/* A disturbance of the whole case is marked on the period in which it was first seen. */
static void add_period(struct watch_log *log, const struct case_result *result,
                       const struct period *period)
{
    struct watch_log_attempt *const attempt = &log->attempt;
    const bool is_disturbed = period->marks & PERIOD_PREEMPTED ||
                              result->conditions.disturbances & ~attempt->disturbances;
    if (period->marks & PERIOD_PAUSED)
        add(log, 0, NAN, 0);
    /* The period's peak temperature is from before the cool-down, which is logged separately. */
    const double celsius =
        period->marks & PERIOD_COOLED ? result->cooling.celsius : (double)period->celsius;
    struct moment *const moment = add(log, attempt->start_s + (double)period->seconds, celsius,
                                      is_disturbed ? 1U << MOMENT_DISTURBED : 0);
    for (size_t row = 0; row < result->row_count; row++)
        set_latency(log, moment, result->variants[row].variant.name, period->ns[row]);
    attempt->period_s = (double)period->seconds;
    attempt->disturbances = result->conditions.disturbances;
}

/* Logs one moment a second. A timeline starts at the first round, so earlier cooling shifts it. */
static void add_cooling(struct watch_log *log, const struct case_result *result)
{
    struct watch_log_attempt *const attempt = &log->attempt;
    const double cooled_s = ceil((double)result->cooling.total_ns / NS_PER_S);
    if (cooled_s <= attempt->cooled_s)
        return;
    add(log, newest(log).seconds + cooled_s - attempt->cooled_s, result->cooling.celsius,
        1U << MOMENT_COOLING);
    attempt->cooled_s = cooled_s;
    if (result->rounds == 0)
        attempt->start_s = newest(log).seconds;
}

void watch_log_update(struct watch_log *log, const struct case_result *result)
{
    if (result->rounds < log->attempt.rounds)
        watch_log_begin(log, 0);
    log->attempt.rounds = result->rounds;
    for (size_t i = 0; i < result->timeline.count; i++)
        if ((double)result->timeline.periods[i].seconds > log->attempt.period_s)
            add_period(log, result, &result->timeline.periods[i]);
    if (result->phase == PHASE_COOLING)
        add_cooling(log, result);
}
