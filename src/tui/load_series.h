/* The loads that the screen has asked for, and what they have measured. They run in order. */
#ifndef TUI_LOAD_SERIES_H
#define TUI_LOAD_SERIES_H

#include "features/load/load_plan.h"
#include "features/load/load_result.h"
#include "stats/trace.h"

enum { MAX_SERIES_LOADS = 64 };

/* Of the first side, on its own clock. */
enum load_trace {
    TRACE_QUEUED,
    TRACE_STEP_ROWS,
    TRACE_KV_ALLOCATED,
    TRACE_KV_USED,
    TRACE_OVERHEAD, /* in the leading measure, with its interval */
    LOAD_TRACE_COUNT
};

struct load_run {
    struct load_result result;
    struct trace traces[LOAD_TRACE_COUNT];
};

/* Zeroed means that there are none. */
struct load_series {
    struct load_run *runs;
    size_t count, begun;
    bool is_running; /* the last that was begun */
    bool is_cancelled;
    bool is_exported; /* since the last result came */
};

/* With too many loads, the series has a single failed one, whose error says so. */
bool load_series_open(struct load_series *series, const struct load_plan *plan,
                      struct error *error);
void load_series_free(struct load_series *series);

/* Whether a load is running, or is yet to start. */
bool load_series_has_work(const struct load_series *series);

/* The load to start now, or NULL. */
const struct load_spec *load_series_begin(struct load_series *series);

/*
 * Takes the running load's latest result. Does nothing once that load is cancelled. A watched load
 * that is watched on is followed by another, and the oldest makes room.
 */
void load_series_take(struct load_series *series, const struct load_result *latest);

/* Keeps the newest figures, and begins no more. */
void load_series_cancel(struct load_series *series);

/*
 * Stops the running load; the later ones can still begin. True if it keeps figures. A load that has
 * none yet will begin again.
 */
bool load_series_interrupt(struct load_series *series);

/* The loads whose figures are not exported, and the serving time of those that have ended. */
struct unsaved_loads {
    size_t count;
    double ended_ns;
};

struct unsaved_loads load_series_unsaved(const struct load_series *series);

#endif
