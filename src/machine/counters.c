#include "machine/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const uint64_t events[COUNTER_COUNT] = {
    [COUNTER_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
    [COUNTER_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
    [COUNTER_CACHE_REFERENCES] = PERF_COUNT_HW_CACHE_REFERENCES,
    [COUNTER_CACHE_MISSES] = PERF_COUNT_HW_CACHE_MISSES,
};

static int open_for_this_thread(struct perf_event_attr *event, int group)
{
    return (int)syscall(SYS_perf_event_open, event, 0, -1, group, PERF_FLAG_FD_CLOEXEC);
}

static bool explain_failure(struct counters *counters, int cause, struct error *error)
{
    counters->is_forbidden = cause == EACCES || cause == EPERM;
    if (counters->is_forbidden)
        return FAIL(error, "hardware counters are not allowed: run `" COUNTERS_FIX
                           "`, or give the container CAP_PERFMON");
    if (cause == ENOENT || cause == ENODEV || cause == EOPNOTSUPP || cause == ENOSYS)
        return FAIL(error, "no hardware counters: a VM needs a virtual PMU");
    return FAIL(error, "cannot open the hardware counters (%s): stop other profilers",
                strerror(cause));
}

bool counters_open(struct counters *counters, counters_opener *opener, struct error *error)
{
    *counters = (struct counters){0};
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        counters->files[i] = -1;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        struct perf_event_attr event = {
            .type = PERF_TYPE_HARDWARE,
            .size = sizeof event,
            .config = events[i],
            .read_format =
                PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
            .exclude_kernel = 1,
            .exclude_hv = 1,
        };
        counters->files[i] = (opener ? opener : open_for_this_thread)(&event, counters->files[0]);
        if (counters->files[0] < 0)
            return explain_failure(counters, errno, error);
    }
    return true;
}

void counters_close(struct counters *counters)
{
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (counters->files[i] >= 0)
            close(counters->files[i]);
        counters->files[i] = -1;
    }
}

struct counter_totals counters_read(const struct counters *counters)
{
    struct {
        uint64_t members, enabled_ns, running_ns, counts[COUNTER_COUNT];
    } group = {0};
    if (counters->files[0] < 0 || read(counters->files[0], &group, sizeof group) <= 0)
        return (struct counter_totals){0};
    struct counter_totals totals = {.enabled_ns = group.enabled_ns, .running_ns = group.running_ns};
    size_t member = 0;
    for (unsigned i = 0; i < COUNTER_COUNT && member < group.members; i++) {
        if (counters->files[i] < 0)
            continue;
        totals.counts[i] = group.counts[member++];
        totals.present |= 1U << i;
    }
    return totals;
}

void counters_add(struct counter_totals *sum, const struct counter_totals *before,
                  const struct counter_totals *after)
{
    if (!before->present || !after->present)
        return;
    sum->present = after->present;
    sum->enabled_ns += after->enabled_ns - before->enabled_ns;
    sum->running_ns += after->running_ns - before->running_ns;
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        sum->counts[i] += after->counts[i] - before->counts[i];
}

double counters_value(const struct counter_totals *totals, enum counter counter)
{
    if (!(totals->present & 1U << counter) || totals->running_ns == 0)
        return (double)NAN;
    return (double)totals->counts[counter] * (double)totals->enabled_ns /
           (double)totals->running_ns;
}

static double ratio(const struct counter_totals *totals, enum counter part, enum counter whole)
{
    const double divisor = counters_value(totals, whole);
    return divisor > 0 ? counters_value(totals, part) / divisor : (double)NAN;
}

double counters_instructions_per_cycle(const struct counter_totals *totals)
{
    return ratio(totals, COUNTER_INSTRUCTIONS, COUNTER_CYCLES);
}

/* Some CPUs count prefetches as misses but not as references, which leaves no rate to give. */
double counters_cache_hit_rate(const struct counter_totals *totals)
{
    const double missed = ratio(totals, COUNTER_CACHE_MISSES, COUNTER_CACHE_REFERENCES);
    return missed <= 1 ? 1 - missed : (double)NAN;
}
