/* Tracks which of a source's cases have ended, are running or wait, and estimates the time left. */
#ifndef ENGINE_CASE_QUEUE_H
#define ENGINE_CASE_QUEUE_H

#include "engine/case_source.h"

/* Set `cases` in a zeroed one. Without a `count` function it has no cases. */
struct case_queue {
    struct case_source cases;
    size_t next; /* the first case that has never begun; set it to 0 to run them all again */
    /* Earlier cases that have yet to end. The first `running` are running, and the rest wait. */
    size_t pending[2 * MAX_THREADS];
    size_t pending_count, running;
    size_t ended_count;  /* repeats included */
    double running_done; /* the sum of the running cases' finished shares, by estimate */
    int64_t spent_ns;    /* on measuring, without pauses */
    int64_t ended_ns;    /* what had been spent when the last case ended */
};

struct case_progress {
    size_t finished, total;
    double fraction;
    double left_ns;                    /* an estimate; NaN until there is something to go by */
    const struct case_result *current; /* a running case, or NULL; the caller sets it */
};

size_t case_queue_total(const struct case_queue *queue);

/* True while a case is running or waiting. */
bool case_queue_has_work(const struct case_queue *queue);
bool case_queue_is_running(const struct case_queue *queue, size_t index);
struct case_progress case_queue_progress(const struct case_queue *queue);

/* Gets the next case from the source, and marks it as running. False if none is waiting. */
bool case_queue_begin(struct case_queue *queue, struct case_spec *spec);

/* Marks a running case as ended, and hands its result to the source. */
void case_queue_end(struct case_queue *queue, const struct case_result *result);

/* Puts the running cases back at the front of the queue. */
void case_queue_abandon(struct case_queue *queue);

/* Forgets the abandoned cases, as if they had never begun. They must be the newest. */
void case_queue_withdraw(struct case_queue *queue);

/* Queues an ended case before the new ones. False if it has not ended, or too many are queued. */
bool case_queue_repeat(struct case_queue *queue, size_t index);

#endif
