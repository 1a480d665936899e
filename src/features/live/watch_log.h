/* The timeline of a watched case, joined across reloads and retries, in fixed memory. */
#ifndef FEATURES_LIVE_WATCH_LOG_H
#define FEATURES_LIVE_WATCH_LOG_H

#include "engine/result.h"

enum { WATCH_LOG_MOMENTS = 600 };

/* A stall is a loss of the CPU that is too short to make the case disturbed. */
enum moment_mark {
    MOMENT_STALLED,
    MOMENT_DISTURBED,
    MOMENT_COOLING,
    MOMENT_RELOADED,
    MOMENT_MARK_COUNT
};

/* One period of the timeline, or a gap between two periods. NaN stands for unknown. */
struct moment {
    double seconds; /* pauses included, but not set-up */
    double celsius;
    unsigned marks; /* a bit for each */
    bool is_pause;  /* which lasts until the next moment */
    struct period_latency ns[MAX_VARIANTS];
};

/* Zeroed means empty. */
struct watch_log {
    char names[MAX_VARIANTS][VARIANT_NAME_SIZE]; /* of the moments' columns */
    size_t count;
    struct moment moments[WATCH_LOG_MOMENTS]; /* the newest, oldest first */

    /* How much of the running attempt has been logged. */
    struct watch_log_attempt {
        double start_s, period_s, cooled_s;
        int64_t elapsed_ns;
        unsigned disturbances;
    } attempt;
};

/* Call this as a case begins, with a bit for each mark that explains why. */
void watch_log_begin(struct watch_log *log, unsigned marks);

/* Call it with each of that case's results. */
void watch_log_update(struct watch_log *log, const struct case_result *result);

/* The time from which the result's figures count. The log must not be empty. */
double watch_log_window_start(const struct watch_log *log, const struct case_result *result);

/* The column of a row's name, or MAX_VARIANTS if it has none. */
size_t watch_log_column(const struct watch_log *log, const char *name);

#endif
