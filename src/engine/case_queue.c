#include "engine/case_queue.h"

#include <math.h>
#include <string.h>

/* With less than this share of one case done, the pace is mostly set-up time. */
#define LEAST_DONE_FOR_ESTIMATE 0.2

/* `pending_count` if the case is not pending. */
static size_t place_of(const struct case_queue *queue, size_t index)
{
    size_t place = 0;
    while (place < queue->pending_count && queue->pending[place] != index)
        place++;
    return place;
}

size_t case_queue_total(const struct case_queue *queue)
{
    return queue->cases.count ? queue->cases.count(queue->cases.context) : 0;
}

bool case_queue_has_work(const struct case_queue *queue)
{
    return queue->pending_count > 0 || queue->next < case_queue_total(queue);
}

bool case_queue_is_running(const struct case_queue *queue, size_t index)
{
    return place_of(queue, index) < queue->running;
}

struct case_progress case_queue_progress(const struct case_queue *queue)
{
    const size_t finished = queue->next - queue->pending_count, total = case_queue_total(queue);
    struct case_progress progress = {finished, total, .fraction = 1, .left_ns = NAN};
    if (finished >= total)
        return progress;
    const double done = (double)finished + queue->running_done;
    const double timed = (double)queue->ended_count + queue->running_done;
    progress.fraction = done / (double)total;
    if (timed >= LEAST_DONE_FOR_ESTIMATE)
        progress.left_ns = (double)queue->spent_ns / timed * ((double)total - done);
    return progress;
}

bool case_queue_begin(struct case_queue *queue, struct case_spec *spec)
{
    if (queue->running == queue->pending_count) {
        if (queue->next >= case_queue_total(queue))
            return false;
        queue->pending[queue->pending_count++] = queue->next++;
    }
    case_source_get(&queue->cases, queue->pending[queue->running++], spec);
    return true;
}

void case_queue_end(struct case_queue *queue, const struct case_result *result)
{
    const size_t place = place_of(queue, result->index);
    if (place >= queue->running)
        return;
    queue->running--;
    memmove(&queue->pending[place], &queue->pending[place + 1],
            (--queue->pending_count - place) * sizeof *queue->pending);
    queue->ended_ns = queue->spent_ns;
    queue->ended_count++;
    if (queue->cases.take)
        queue->cases.take(queue->cases.context, result);
}

void case_queue_abandon(struct case_queue *queue)
{
    queue->running = 0;
    queue->running_done = 0;
    queue->spent_ns = queue->ended_ns;
}

void case_queue_withdraw(struct case_queue *queue)
{
    queue->next -= queue->pending_count;
    queue->pending_count = 0;
}

bool case_queue_repeat(struct case_queue *queue, size_t index)
{
    if (index >= queue->next || place_of(queue, index) < queue->pending_count ||
        queue->pending_count >= MAX_THREADS)
        return false;
    queue->pending[queue->pending_count++] = index;
    return true;
}
