#include "machine/team.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "base/thread.h"
#include "machine/subnormals.h"

struct member {
    struct team *team;
    size_t index;
    pthread_t thread;
};

struct team {
    /* The gaps keep what the members spin on, and what the caller spins on, in separate lines. */
    atomic_ulong jobs_posted;
    team_job *job; /* NULL tells the members to exit */
    const void *argument;
    char gap[2 * CACHE_LINE];
    atomic_ulong shares_done;
    char second_gap[2 * CACHE_LINE];
    atomic_ulong arrivals; /* at barriers */
    char third_gap[2 * CACHE_LINE];

    atomic_size_t sleepers;
    pthread_mutex_t lock;
    pthread_cond_t posted;
    sem_t finished;                  /* only for an untimed team */
    const struct topology *topology; /* NULL for an untimed team */
    size_t count, started;
    struct member members[];
};

static void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void sleep_until_posted(struct team *team, unsigned long seen)
{
    pthread_mutex_lock(&team->lock);
    atomic_fetch_add(&team->sleepers, 1);
    while (atomic_load(&team->jobs_posted) == seen)
        pthread_cond_wait(&team->posted, &team->lock);
    atomic_fetch_sub(&team->sleepers, 1);
    pthread_mutex_unlock(&team->lock);
}

/* Time spent waiting for a slower member does not count as idle. */
static void wait_for_job(struct team *team, unsigned long seen)
{
    enum { SPINS_PER_CLOCK_READ = 256 };
    int64_t busy_ns = 0;
    for (unsigned long spins = 1; atomic_load(&team->jobs_posted) == seen; spins++) {
        cpu_relax();
        if (spins % SPINS_PER_CLOCK_READ != 0)
            continue;
        const int64_t now = clock_now(&system_clock);
        if (busy_ns == 0 || atomic_load(&team->shares_done) % team->count != 0)
            busy_ns = now;
        else if (now - busy_ns > TEAM_IDLE_NS)
            sleep_until_posted(team, seen);
    }
}

static void *run_member(void *argument)
{
    const struct member *const member = argument;
    struct team *const team = member->team;
    topology_pin(team->topology, member->index);
    subnormals_flush();
    for (unsigned long seen = 0;; seen++) {
        wait_for_job(team, seen);
        if (!team->job)
            return NULL;
        team->job(team->argument, member->index);
        atomic_fetch_add(&team->shares_done, 1);
    }
}

static void *run_untimed_member(void *argument)
{
    const struct member *const member = argument;
    struct team *const team = member->team;
    for (unsigned long seen = 0;; seen++) {
        sleep_until_posted(team, seen);
        if (!team->job)
            return NULL;
        team->job(team->argument, member->index);
        sem_post(&team->finished);
    }
}

static void post(struct team *team, team_job *job, const void *argument)
{
    team->job = job;
    team->argument = argument;
    atomic_fetch_add(&team->jobs_posted, 1);
    if (atomic_load(&team->sleepers) == 0)
        return;
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&team->posted);
    pthread_mutex_unlock(&team->lock);
}

void team_run(struct team *team, team_job *job, const void *argument)
{
    if (team)
        post(team, job, argument);
    job(argument, 0);
    for (size_t done = 1; team && !team->topology && done < team->count;)
        done += sem_wait(&team->finished) == 0;
    if (!team || !team->topology)
        return;
    atomic_fetch_add(&team->shares_done, 1);
    while (atomic_load(&team->shares_done) % team->count != 0)
        cpu_relax();
}

void team_barrier(struct team *team)
{
    if (!team)
        return;
    const unsigned long all =
        (atomic_fetch_add(&team->arrivals, 1) / team->count + 1) * team->count;
    while (atomic_load(&team->arrivals) < all) {
        if (team->topology)
            cpu_relax();
        else
            sched_yield();
    }
}

struct team *team_open(const struct topology *topology, size_t count, struct error *error)
{
    struct team *const team = error_calloc(sizeof *team + count * sizeof team->members[0], error);
    if (!team)
        return NULL;
    team->topology = topology;
    team->count = count;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->posted, NULL);
    sem_init(&team->finished, 0, 0);
    for (; team->started + 1 < count; team->started++) {
        struct member *const member = &team->members[team->started];
        *member = (struct member){.team = team, .index = team->started + 1};
        if (!thread_start(&member->thread, "team", topology ? run_member : run_untimed_member,
                          member, error)) {
            team_close(team);
            return NULL;
        }
    }
    return team;
}

struct team *team_open_untimed(size_t count, struct error *error)
{
    return team_open(NULL, count, error);
}

void team_close(struct team *team)
{
    if (!team)
        return;
    post(team, NULL, NULL);
    for (size_t i = 0; i < team->started; i++)
        pthread_join(team->members[i].thread, NULL);
    sem_destroy(&team->finished);
    pthread_cond_destroy(&team->posted);
    pthread_mutex_destroy(&team->lock);
    free(team);
}
