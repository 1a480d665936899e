#include "tui/load_series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool load_series_open(struct load_series *series, const struct load_plan *plan, struct error *error)
{
    const size_t asked = load_plan_count(plan), count = asked > MAX_SERIES_LOADS ? 1 : asked;
    *series = (struct load_series){0};
    series->runs = error_calloc(
        (plan->choices->watches ? MAX_SERIES_LOADS : count) * sizeof *series->runs, error);
    for (; series->runs && series->count < count; series->count++) {
        struct load_spec spec;
        load_plan_spec(plan, series->count, &spec);
        load_result_init(&series->runs[series->count].result, &spec);
    }
    if (series->runs && count < asked) {
        struct error refusal;
        error_format(&refusal, "the screen runs %d loads at most, not %zu: shorten the lists",
                     MAX_SERIES_LOADS, asked);
        load_result_fail(&series->runs[series->begun++].result, &refusal);
    }
    return series->runs;
}

void load_series_free(struct load_series *series)
{
    free(series->runs);
    *series = (struct load_series){0};
}

bool load_series_has_work(const struct load_series *series)
{
    return !series->is_cancelled && (series->is_running || series->begun < series->count);
}

const struct load_spec *load_series_begin(struct load_series *series)
{
    if (series->is_running || !load_series_has_work(series))
        return NULL;
    series->is_running = true;
    return &series->runs[series->begun++].result.spec;
}

/* A side's clock stands still during the others' turns, and then there is nothing new to add. */
static void add_estimate(struct trace *trace, const struct load_row *row, struct estimate reading)
{
    const float seconds = (float)(row->duration_ns / NS_PER_S);
    if (!isnan(reading.value) &&
        seconds > (trace->count > 0 ? trace->points[trace->count - 1].seconds : 0))
        trace_add(trace, (double)seconds, reading);
}

static void add_reading(struct trace *trace, const struct load_row *row, double value)
{
    add_estimate(trace, row, (struct estimate){value, NAN, NAN});
}

static void watch_on(struct load_series *series, const struct load_result *ended)
{
    if (!load_result_has_tokens(ended))
        series->count--;
    else if (series->count == MAX_SERIES_LOADS)
        memmove(series->runs, series->runs + 1, --series->count * sizeof *series->runs);
    series->begun = series->count++;
    memset(&series->runs[series->begun], 0, sizeof *series->runs);
    load_result_init(&series->runs[series->begun].result, &ended->spec);
}

void load_series_take(struct load_series *series, const struct load_result *latest)
{
    if (!series->is_running)
        return;
    struct load_run *const run = &series->runs[series->begun - 1];
    const struct load_row *const row = latest->rows;
    const struct estimate overhead = row->overheads[load_leading_measure(latest)];
    const bool has_new_round = latest->rounds > run->result.rounds;
    run->result = *latest;
    series->is_exported = false;
    series->is_running = latest->phase != LOAD_ENDED;
    add_reading(&run->traces[TRACE_QUEUED], row, (double)row->queued);
    add_reading(&run->traces[TRACE_STEP_ROWS], row, row->step_rows);
    add_reading(&run->traces[TRACE_KV_ALLOCATED], row, row->kv.allocated_bytes);
    add_reading(&run->traces[TRACE_KV_USED], row, row->kv.used_bytes);
    if (has_new_round)
        add_estimate(&run->traces[TRACE_OVERHEAD], row, overhead);
    if (load_result_is_watched_on(latest))
        watch_on(series, latest);
}

void load_series_cancel(struct load_series *series)
{
    if (!load_series_has_work(series))
        return;
    for (size_t i = series->begun - series->is_running; i < series->count; i++)
        load_result_end(&series->runs[i].result, LOAD_INTERRUPTED);
    series->is_cancelled = true;
    series->is_running = false;
}

bool load_series_interrupt(struct load_series *series)
{
    if (!series->is_running)
        return false;
    struct load_run *const run = &series->runs[series->begun - 1];
    series->is_running = false;
    if (load_result_has_tokens(&run->result)) {
        load_result_end(&run->result, LOAD_INTERRUPTED);
        return true;
    }
    const struct load_spec spec = run->result.spec;
    memset(run->traces, 0, sizeof run->traces);
    load_result_init(&run->result, &spec);
    series->begun--;
    return false;
}

struct unsaved_loads load_series_unsaved(const struct load_series *series)
{
    struct unsaved_loads unsaved = {0};
    for (size_t i = 0; i < series->begun && !series->is_exported; i++) {
        const struct load_result *const result = &series->runs[i].result;
        if (!load_result_has_tokens(result))
            continue;
        unsaved.count++;
        for (size_t j = 0; j < result->spec.side_count && result->phase == LOAD_ENDED; j++)
            unsaved.ended_ns += fmax(result->rows[j].duration_ns, 0);
    }
    return unsaved;
}
