/* Which of a case source's cases have run, are running and wait, so that it can stop and go on. */
#ifndef TUI_CASE_QUEUE_H
#define TUI_CASE_QUEUE_H

#include "engine/case_queue.h"

/* Zeroed means that nothing has begun. */
struct case_queue {
    size_t given; /* cases from this one on have not been begun */

    /* Those before it that are still to be finished. The first `running` of them are running. */
    size_t open[2 * MAX_THREADS];
    size_t open_count, running;

    int64_t spent_ns; /* on measuring, so without pauses */
    int64_t ended_ns; /* what had been spent when the last case ended */
    size_t ended_count;
    bool has_samples; /* some case of this pass over the case source has */
};

/* The case to run now, if one of `total` is waiting. */
bool case_queue_begin(struct case_queue *queue, size_t total, size_t *index);
void case_queue_end(struct case_queue *queue, size_t index);

/* The running cases will be begun again. */
void case_queue_abandon(struct case_queue *queue);

/* Takes back the abandoned cases, as if they had never been given. They must be the newest. */
void case_queue_withdraw(struct case_queue *queue);

/* Puts a finished case next in line. False if it is not finished, or too many are in line. */
bool case_queue_repeat(struct case_queue *queue, size_t index);

bool case_queue_is_running(const struct case_queue *queue, size_t index);
struct sweep_progress case_queue_progress(const struct case_queue *queue, size_t total);

#endif
