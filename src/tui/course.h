/* How far an agenda has come, so that it can stop and go on. */
#ifndef TUI_COURSE_H
#define TUI_COURSE_H

#include "engine/sweep.h"

/* Zeroed means that nothing has begun. */
struct course {
    size_t given; /* cases from this one on have not been begun */

    /* Those before it that are still to be finished. The first `running` of them are running. */
    size_t open[2 * MAX_THREADS];
    size_t open_count, running;

    int64_t spent_ns; /* on measuring, so without pauses */
    int64_t ended_ns; /* what had been spent when the last case ended */
    size_t ended_count;
    bool has_samples; /* some case of this pass over the agenda has */
};

/* The case to run now, if one of `total` is waiting. */
bool course_begin(struct course *course, size_t total, size_t *index);
void course_end(struct course *course, size_t index);

/* The running cases will be begun again. */
void course_abandon(struct course *course);

/* Puts a finished case next in line. False if it is not finished, or too many are in line. */
bool course_repeat(struct course *course, size_t index);

bool course_is_running(const struct course *course, size_t index);
struct sweep_progress course_progress(const struct course *course, size_t total);

#endif
