#include "tui/course.h"

#include <string.h>

static size_t place_of(const struct course *course, size_t index)
{
    size_t place = 0;
    while (place < course->open_count && course->open[place] != index)
        place++;
    return place;
}

bool course_begin(struct course *course, size_t total, size_t *index)
{
    if (course->running == course->open_count) {
        if (course->given >= total)
            return false;
        course->open[course->open_count++] = course->given++;
    }
    *index = course->open[course->running++];
    return true;
}

void course_end(struct course *course, size_t index)
{
    const size_t place = place_of(course, index);
    if (place >= course->running)
        return;
    course->running--;
    memmove(&course->open[place], &course->open[place + 1],
            (--course->open_count - place) * sizeof *course->open);
    course->ended_ns = course->spent_ns;
    course->ended_count++;
}

void course_abandon(struct course *course)
{
    course->running = 0;
    course->spent_ns = course->ended_ns;
}

bool course_repeat(struct course *course, size_t index)
{
    if (index >= course->given || place_of(course, index) < course->open_count ||
        course->open_count >= MAX_THREADS)
        return false;
    course->open[course->open_count++] = index;
    return true;
}

bool course_is_running(const struct course *course, size_t index)
{
    return place_of(course, index) < course->running;
}

struct sweep_progress course_progress(const struct course *course, size_t total)
{
    const size_t finished = course->given - course->open_count;
    struct sweep_progress progress = {finished, total, .fraction = 1, .left_ns = NAN};
    if (finished >= total)
        return progress;
    progress.fraction = (double)finished / (double)total;
    if (course->ended_count > 0) {
        const double case_ns = (double)course->ended_ns / (double)course->ended_count;
        progress.left_ns = case_ns * (double)(total - finished) -
                           fmin(case_ns, (double)(course->spent_ns - course->ended_ns));
    }
    return progress;
}
