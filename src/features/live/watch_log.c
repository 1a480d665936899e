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
        moment->ns[i] = UNKNOWN_PERIOD_LATENCY;
    return moment;
}

void watch_log_begin(struct watch_log *log, unsigned marks)
{
    const struct moment last = newest(log);
    if (log->count > 0)
        add(log, last.seconds, last.celsius, marks);
    log->attempt = (struct watch_log_attempt){.start_s = last.seconds};
}

/* A window's span leaves out pauses, and counts its open second in full. */
double watch_log_window_start(const struct watch_log *log, const struct case_result *result)
{
    double left_s = (double)result->window_ns / NS_PER_S - 1;
    size_t i = log->count - 1;
    for (; i > 0 && log->moments[i - 1].seconds > log->attempt.start_s; i--) {
        const struct moment *const moment = &log->moments[i];
        const double step_s = moment->seconds - moment[-1].seconds;
        if (!(moment->marks & 1U << MOMENT_COOLING))
            left_s -= moment[-1].is_pause ? fmin(step_s, 1) : step_s;
        if (left_s < 0.5)
            break;
    }
    return log->moments[i].seconds;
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
    const unsigned disturbances = result->conditions.disturbances;
    unsigned marks = period->marks & PERIOD_PREEMPTED ? 1U << MOMENT_STALLED : 0;
    if (disturbances & ~attempt->disturbances || (marks && disturbances))
        marks = 1U << MOMENT_DISTURBED;
    if (period->marks & PERIOD_PAUSED)
        add(log, 0, NAN, 0)->is_pause = true;
    /* The period's peak temperature is from before the cool-down, which is logged separately. */
    const double celsius =
        period->marks & PERIOD_COOLED ? result->cooling.celsius : (double)period->celsius;
    struct moment *const moment =
        add(log, attempt->start_s + (double)period->seconds, celsius, marks);
    for (size_t row = 0; row < result->row_count; row++)
        set_latency(log, moment, result->variants[row].variant.name, period->ns[row]);
    attempt->period_s = (double)period->seconds;
    attempt->disturbances = disturbances;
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
    if (result->elapsed_ns < log->attempt.elapsed_ns)
        watch_log_begin(log, 0);
    log->attempt.elapsed_ns = result->elapsed_ns;
    for (size_t i = 0; i < result->timeline.count; i++)
        if ((double)result->timeline.periods[i].seconds > log->attempt.period_s)
            add_period(log, result, &result->timeline.periods[i]);
    if (result->phase == PHASE_COOLING)
        add_cooling(log, result);
}
