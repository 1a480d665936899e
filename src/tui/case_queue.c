#include "tui/case_queue.h"

#include <string.h>

static size_t place_of(const struct case_queue *queue, size_t index)
{
    size_t place = 0;
    while (place < queue->open_count && queue->open[place] != index)
        place++;
    return place;
}

bool case_queue_begin(struct case_queue *queue, size_t total, size_t *index)
{
    if (queue->running == queue->open_count) {
        if (queue->given >= total)
            return false;
        queue->open[queue->open_count++] = queue->given++;
    }
    *index = queue->open[queue->running++];
    return true;
}

void case_queue_end(struct case_queue *queue, size_t index)
{
    const size_t place = place_of(queue, index);
    if (place >= queue->running)
        return;
    queue->running--;
    memmove(&queue->open[place], &queue->open[place + 1],
            (--queue->open_count - place) * sizeof *queue->open);
    queue->ended_ns = queue->spent_ns;
    queue->ended_count++;
}

void case_queue_abandon(struct case_queue *queue)
{
    queue->running = 0;
    queue->spent_ns = queue->ended_ns;
}

void case_queue_withdraw(struct case_queue *queue)
{
    queue->given -= queue->open_count;
    queue->open_count = 0;
}

bool case_queue_repeat(struct case_queue *queue, size_t index)
{
    if (index >= queue->given || place_of(queue, index) < queue->open_count ||
        queue->open_count >= MAX_THREADS)
        return false;
    queue->open[queue->open_count++] = index;
    return true;
}

bool case_queue_is_running(const struct case_queue *queue, size_t index)
{
    return place_of(queue, index) < queue->running;
}

struct sweep_progress case_queue_progress(const struct case_queue *queue, size_t total)
{
    const size_t finished = queue->given - queue->open_count;
    struct sweep_progress progress = {finished, total, .fraction = 1, .left_ns = NAN};
    if (finished >= total)
        return progress;
    progress.fraction = (double)finished / (double)total;
    if (queue->ended_count > 0) {
        const double case_ns = (double)queue->ended_ns / (double)queue->ended_count;
        progress.left_ns = case_ns * (double)(total - finished) -
                           fmin(case_ns, (double)(queue->spent_ns - queue->ended_ns));
    }
    return progress;
}
