#include "machine/usage.h"

#include <math.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "base/clock.h"

#define MIN_PREEMPTED_SHARE 0.05
#define MIN_PREEMPTED_NS (30.0 * NS_PER_MS)

/* A major fault waits for the disk, so it counts as many minor ones. */
enum { MIN_FAULTS = 1000, MIN_FAULTS_PER_S = 10000, MAJOR_FAULT_WEIGHT = 100 };

static _Thread_local struct usage delegated;

static int64_t to_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

struct usage usage_now(void)
{
    struct rusage used = {0};
    getrusage(RUSAGE_THREAD, &used);
    return usage_sum(delegated,
                     (struct usage){to_ns(used.ru_utime) + to_ns(used.ru_stime), used.ru_nivcsw,
                                    used.ru_nvcsw, used.ru_minflt, used.ru_majflt});
}

void usage_add_delegated(struct usage used)
{
    delegated = usage_sum(delegated, used);
}

static struct usage add_times(struct usage a, int64_t times, struct usage b)
{
    return (struct usage){
        a.cpu_ns + times * b.cpu_ns,
        a.involuntary_switches + times * b.involuntary_switches,
        a.voluntary_switches + times * b.voluntary_switches,
        a.minor_faults + times * b.minor_faults,
        a.major_faults + times * b.major_faults,
    };
}

struct usage usage_between(struct usage before, struct usage after)
{
    return add_times(after, -1, before);
}

struct usage usage_sum(struct usage a, struct usage b)
{
    return add_times(a, 1, b);
}

/* If most switches were voluntary, time off the CPU may be waiting rather than preemption. */
static bool can_tell_preemption(struct usage used)
{
    return used.involuntary_switches >= used.voluntary_switches;
}

static double preempted_ns(struct usage used, int64_t wall_ns)
{
    const bool was_preempted = used.involuntary_switches > 0 && can_tell_preemption(used);
    return was_preempted ? fmax((double)(wall_ns - used.cpu_ns), 0) : 0;
}

unsigned usage_disturbances(struct usage used, int64_t wall_ns)
{
    const double faults = (double)(used.minor_faults + MAJOR_FAULT_WEIGHT * used.major_faults);
    unsigned disturbances = 0;
    if (preempted_ns(used, wall_ns) >=
        fmax(MIN_PREEMPTED_NS, MIN_PREEMPTED_SHARE * (double)wall_ns))
        disturbances |= DISTURBED_BY_PREEMPTION;
    if (faults >= fmax(MIN_FAULTS, MIN_FAULTS_PER_S * (double)wall_ns / NS_PER_S))
        disturbances |= DISTURBED_BY_PAGE_FAULTS;
    return disturbances;
}

void usage_note(struct conditions *conditions, struct usage used, int64_t wall_ns)
{
    const double explained = fmax(conditions->steal, 0) + fmax(conditions->cgroup_throttled, 0);
    used.cpu_ns += (int64_t)(explained * (double)wall_ns);
    conditions->preempted = wall_ns >= SHORTEST_SHARE_NS && can_tell_preemption(used)
                                ? preempted_ns(used, wall_ns) / (double)wall_ns
                                : (double)NAN;
    conditions->page_faults = (double)(used.minor_faults + used.major_faults);
    conditions->disturbances |= usage_disturbances(used, wall_ns);
    if (!(conditions->disturbances & DISTURBED_BY_PREEMPTION))
        conditions->intruder = (struct neighbour){0};
}
