#include "machine/antagonists.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "base/thread.h"
#include "kernels/family.h"

/* A step takes some 20 us, so that switching off is quick. */
enum { STEP_BYTES = 256 * 1024, STEP_ITERATIONS = 10000 };

struct antagonist {
    struct antagonists *all;
    size_t place;
    pthread_t thread;
};

struct antagonists {
    enum antagonism kind;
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
    struct antagonist members[];
};

size_t antagonists_count(enum antagonism kind, size_t cpus)
{
    return kind == ANTAGONISM_CORES ? size_max(1, cpus / 2) : kind == ANTAGONISM_MEMORY;
}

size_t antagonists_bytes(enum antagonism kind, size_t cache_bytes)
{
    return kind == ANTAGONISM_MEMORY ? size_round_up(3 * cache_bytes, STEP_BYTES) : 0;
}

/* Returns the bytes that it moved. */
static size_t take_step(struct antagonists *all)
{
    if (all->kind == ANTAGONISM_CORES) {
        family_of(loraprof_isa_best())->f32.spin(STEP_ITERATIONS);
        return 0;
    }
    volatile unsigned char *const part = all->buffer + all->offset;
    for (size_t i = 0; i < STEP_BYTES; i += CACHE_LINE)
        part[i]++;
    all->offset = (all->offset + STEP_BYTES) % all->bytes;
    return 2 * (size_t)STEP_BYTES;
}

/* Called, and returns, with the lock held. */
static void work_while_on(struct antagonists *all)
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

static void *run_antagonist(void *argument)
{
    const struct antagonist *const self = argument;
    struct antagonists *const all = self->all;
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

struct antagonists *antagonists_open(enum antagonism kind, const struct topology *topology,
                                     void *buffer, size_t bytes, struct error *error)
{
    const size_t count = antagonists_count(kind, topology->cpu_count);
    struct antagonists *const all =
        error_calloc(sizeof *all + count * sizeof all->members[0], error);
    if (!all)
        return NULL;
    all->kind = kind;
    all->topology = topology;
    all->buffer = buffer;
    all->bytes = bytes;
    pthread_mutex_init(&all->lock, NULL);
    pthread_cond_init(&all->changed, NULL);
    for (; all->count < count; all->count++) {
        struct antagonist *const member = &all->members[all->count];
        *member = (struct antagonist){.all = all, .place = topology->cpu_count - 1 - all->count};
        if (!thread_start(&member->thread, "antagonist", run_antagonist, member, error)) {
            antagonists_close(all);
            return NULL;
        }
    }
    return all;
}

void antagonists_switch(struct antagonists *antagonists, bool on)
{
    if (!antagonists || atomic_load(&antagonists->is_on) == on)
        return;
    pthread_mutex_lock(&antagonists->lock);
    atomic_store(&antagonists->is_on, on);
    pthread_cond_broadcast(&antagonists->changed);
    while (antagonists->working != (on ? antagonists->count : 0))
        pthread_cond_wait(&antagonists->changed, &antagonists->lock);
    pthread_mutex_unlock(&antagonists->lock);
}

double antagonists_gbps(struct antagonists *antagonists)
{
    pthread_mutex_lock(&antagonists->lock);
    const double gbps = antagonists->moved_bytes > 0
                            ? antagonists->moved_bytes / antagonists->worked_ns
                            : (double)NAN;
    pthread_mutex_unlock(&antagonists->lock);
    return gbps;
}

void antagonists_close(struct antagonists *antagonists)
{
    if (!antagonists)
        return;
    antagonists_switch(antagonists, false);
    pthread_mutex_lock(&antagonists->lock);
    antagonists->is_closing = true;
    pthread_cond_broadcast(&antagonists->changed);
    pthread_mutex_unlock(&antagonists->lock);
    for (size_t i = 0; i < antagonists->count; i++)
        pthread_join(antagonists->members[i].thread, NULL);
    pthread_cond_destroy(&antagonists->changed);
    pthread_mutex_destroy(&antagonists->lock);
    free(antagonists);
}
