#include "machine/readings.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "machine/probe.h"

const struct gauge_kind *gauge_kind_at(size_t index)
{
    for (size_t i = 0; i < probe_count; i++) {
        if (index < probes[i]->gauge_count)
            return &probes[i]->gauges[index];
        index -= probes[i]->gauge_count;
    }
    return NULL;
}

const struct gauge *gauge_of(const struct machine_readings *readings, const struct gauge_kind *kind)
{
    return (const void *)((const char *)readings + kind->offset);
}

const struct gauge_kind *gauge_next_column(const struct gauge_kind *last)
{
    const struct gauge_kind *next = NULL;
    for (size_t i = 0; gauge_kind_at(i); i++) {
        const struct gauge_kind *const kind = gauge_kind_at(i);
        if (kind->column && (!last || kind->offset > last->offset) &&
            (!next || kind->offset < next->offset))
            next = kind;
    }
    return next;
}

bool gauge_is_worth_listing(const struct machine_readings *readings, const struct gauge_kind *kind)
{
    return readings->gpu.name[0] || kind->offset <= GAUGE_AT(gpu.temperature) ||
           kind->offset >= GAUGE_AT(gpu) + sizeof readings->gpu;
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

static void record_gauge(struct gauge *gauge)
{
    if (gauge->history_count == MONITOR_HISTORY) {
        gauge->history_count--;
        memmove(gauge->history, gauge->history + 1, gauge->history_count * sizeof(float));
    }
    gauge->history[gauge->history_count++] = (float)gauge->value;
}

void readings_record(struct machine_readings *readings)
{
    for (size_t i = 0; gauge_kind_at(i); i++)
        record_gauge((void *)((char *)readings + gauge_kind_at(i)->offset));
    readings->polls++;
}
