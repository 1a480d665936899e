#include "machine/stressors.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "base/thread.h"
#include "kernels/family.h"

/* A step takes some 20 us, so that switching off is quick. */
enum { STEP_BYTES = 256 * 1024, STEP_ITERATIONS = 10000 };

struct stressor {
    struct stressors *all;
    size_t place;
    pthread_t thread;
};

struct stressors {
    enum stressor_kind kind;
    const struct topology *topology;
    unsigned char *buffer;
    size_t bytes, offset;
    atomic_bool is_on;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_closing;
    size_t working;
    double moved_bytes, worked_ns;

    size_t count;
    struct stressor members[];
};

size_t stressors_count(enum stressor_kind kind, size_t cpus)
{
    return kind == STRESSOR_CORES ? size_max(1, cpus / 2) : kind == STRESSOR_MEMORY;
}

size_t stressors_bytes(enum stressor_kind kind, size_t cache_bytes)
{
    return kind == STRESSOR_MEMORY ? size_round_up(3 * cache_bytes, STEP_BYTES) : 0;
}

/* Returns the bytes that it moved. */
static size_t take_step(struct stressors *all)
{
    if (all->kind == STRESSOR_CORES) {
        family_of(loraprof_isa_best())->floats->of[LORAPROF_F32]->spin(STEP_ITERATIONS);
        return 0;
    }
    volatile unsigned char *const part = all->buffer + all->offset;
    for (size_t i = 0; i < STEP_BYTES; i += CACHE_LINE)
        part[i]++;
    all->offset = (all->offset + STEP_BYTES) % all->bytes;
    return 2 * (size_t)STEP_BYTES;
}

/* Called, and returns, with the lock held. */
static void work_while_on(struct stressors *all)
{
    all->working++;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
    const int64_t start = clock_now(&system_clock);
    size_t moved = 0;
    while (atomic_load(&all->is_on))
        moved += take_step(all);
    pthread_mutex_lock(&all->lock);
    all->worked_ns += (double)(clock_now(&system_clock) - start);
    all->moved_bytes += (double)moved;
    all->working--;
    pthread_cond_broadcast(&all->changed);
}

static void *run_stressor(void *argument)
{
    const struct stressor *const self = argument;
    struct stressors *const all = self->all;
    topology_pin(all->topology, self->place);
    pthread_mutex_lock(&all->lock);
    while (!all->is_closing) {
        if (atomic_load(&all->is_on))
            work_while_on(all);
        else
            pthread_cond_wait(&all->changed, &all->lock);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

struct stressors *stressors_open(enum stressor_kind kind, const struct topology *topology,
                                 void *buffer, size_t bytes, struct error *error)
{
    const size_t count = stressors_count(kind, topology->cpu_count);
    struct stressors *const all = error_calloc(sizeof *all + count * sizeof all->members[0], error);
    if (!all)
        return NULL;
    all->kind = kind;
    all->topology = topology;
    all->buffer = buffer;
    all->bytes = bytes;
    pthread_mutex_init(&all->lock, NULL);
    pthread_cond_init(&all->changed, NULL);
    for (; all->count < count; all->count++) {
        struct stressor *const member = &all->members[all->count];
        *member = (struct stressor){.all = all, .place = topology->cpu_count - 1 - all->count};
        if (!thread_start(&member->thread, "stressor", run_stressor, member, error)) {
            stressors_close(all);
            return NULL;
        }
    }
    return all;
}

void stressors_switch(struct stressors *stressors, bool on)
{
    if (!stressors || atomic_load(&stressors->is_on) == on)
        return;
    pthread_mutex_lock(&stressors->lock);
    atomic_store(&stressors->is_on, on);
    pthread_cond_broadcast(&stressors->changed);
    while (stressors->working != (on ? stressors->count : 0))
        pthread_cond_wait(&stressors->changed, &stressors->lock);
    pthread_mutex_unlock(&stressors->lock);
}

double stressors_gbps(struct stressors *stressors)
{
    pthread_mutex_lock(&stressors->lock);
    const double gbps =
        stressors->moved_bytes > 0 ? stressors->moved_bytes / stressors->worked_ns : (double)NAN;
    pthread_mutex_unlock(&stressors->lock);
    return gbps;
}

void stressors_close(struct stressors *stressors)
{
    if (!stressors)
        return;
    stressors_switch(stressors, false);
    pthread_mutex_lock(&stressors->lock);
    stressors->is_closing = true;
    pthread_cond_broadcast(&stressors->changed);
    pthread_mutex_unlock(&stressors->lock);
    for (size_t i = 0; i < stressors->count; i++)
        pthread_join(stressors->members[i].thread, NULL);
    pthread_cond_destroy(&stressors->changed);
    pthread_mutex_destroy(&stressors->lock);
    free(stressors);
}
