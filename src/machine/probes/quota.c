/* The CPU quotas of this process's cgroups, and the time for which they throttled it. */
#include <math.h>

#include "base/text.h"
#include "machine/cgroup.h"
#include "machine/probe.h"
#include "machine/sysfs.h"

static const struct throttled_time {
    const char *source, *key; /* of cpu.stat */
    double unit_ns;
} throttled_times[] = {
    [CGROUP_V1] = {"cgroup v1", "throttled_time ", 1},
    [CGROUP_V2] = {"cgroup v2", "throttled_usec ", NS_PER_US},
};

enum { MAX_QUOTAS = 8 };

/* NaN for no limit, which is written as -1 or "max". */
struct limit {
    double cpus, period_ns;
};

struct quota {
    struct path folder;
    enum cgroup_version version;
    double summed_ns, throttled_periods; /* at the last reading */
};

/* All quotas are tracked: a large one that other cgroups share may run out before our own. */
struct quotas {
    struct quota list[MAX_QUOTAS];
    size_t count;
    int64_t read_at;
    double tightest_cpus, stalled_ns;
    struct share_counters last;
};

static struct limit read_limit(const char *folder, enum cgroup_version version)
{
    double quota_us, period_us;
    if (version == CGROUP_V1) {
        quota_us = sysfs_number(folder, "cpu.cfs_quota_us");
        period_us = sysfs_number(folder, "cpu.cfs_period_us");
    } else {
        char text[64];
        sysfs_text(folder, "cpu.max", text, sizeof text);
        const char *rest = text;
        quota_us = sysfs_take_number(&rest);
        period_us = sysfs_take_number(&rest);
    }
    const double cpus = quota_us / period_us;
    return (struct limit){isnormal(cpus) ? cpus : (double)NAN, period_us * NS_PER_US};
}

static void consider_cgroup(const char *folder, enum cgroup_version version, void *context)
{
    struct quotas *const quotas = context;
    if (isnan(read_limit(folder, version).cpus) || quotas->count == MAX_QUOTAS)
        return;
    struct quota *const quota = &quotas->list[quotas->count++];
    *quota = (struct quota){.version = version, .summed_ns = (double)NAN};
    text_copy(quota->folder.text, sizeof quota->folder.text, folder);
}

static void open_quota(void *state, const struct monitor_config *config)
{
    cgroup_each(config->sysroot, "cpu", consider_cgroup, state);
}

/*
 * The wall time lost to throttling since the last reading, or NaN. The kernel reports the sum over
 * all CPUs, so this divides by the number of busy CPUs. In a throttled period their run time adds
 * up to the quota and the rest is stall, which gives that number.
 */
static double read_stall(struct quota *quota, struct limit limit, double elapsed_ns)
{
    const struct throttled_time *const time = &throttled_times[quota->version];
    char text[1024];
    sysfs_text(quota->folder.text, "cpu.stat", text, sizeof text);
    const double summed_ns = sysfs_field(text, time->key) * time->unit_ns;
    const double periods = sysfs_field(text, "nr_throttled ");
    const double step_ns = summed_ns - (isnan(quota->summed_ns) ? summed_ns : quota->summed_ns);
    const double periods_ns = periods > quota->throttled_periods
                                  ? (periods - quota->throttled_periods) * limit.period_ns
                                  : fmax(elapsed_ns, limit.period_ns);
    quota->summed_ns = summed_ns;
    quota->throttled_periods = periods;
    return step_ns / fmax(limit.cpus + step_ns / periods_ns, 1);
}

/* Stalls by different quotas may overlap, so the longest counts. */
static struct share_counters read_throttled(struct quotas *quotas, int64_t now_ns)
{
    double stall_ns = quotas->tightest_cpus = (double)NAN;
    for (struct quota *quota = quotas->list; quota < quotas->list + quotas->count; quota++) {
        const struct limit limit = read_limit(quota->folder.text, quota->version);
        quotas->tightest_cpus = fmin(quotas->tightest_cpus, limit.cpus);
        stall_ns = fmax(stall_ns, read_stall(quota, limit, (double)(now_ns - quotas->read_at)));
    }
    quotas->read_at = now_ns;
    if (isnan(stall_ns))
        return (struct share_counters){0};
    quotas->stalled_ns += stall_ns;
    return share_counters(quotas->stalled_ns, (double)now_ns);
}

static void read_quota(void *state, struct probe_io *io)
{
    struct quotas *const quotas = state;
    struct gauge *const gauge = &io->readings.cgroup_throttled;
    const struct share_counters throttled = read_throttled(quotas, io->now_ns);
    io->readings.quota_cpus = quotas->tightest_cpus;
    if (quotas->count == 0)
        gauge_set(gauge, (double)NAN, NULL, "no CPU quota was found");
    else
        share_set_gauge(gauge, &quotas->last, throttled,
                        throttled_times[quotas->list->version].source);
}

static void sample_quota(void *state, const struct probe_io *io, struct sample *sample)
{
    sample->shares[SHARE_CGROUP] = read_throttled(state, io->now_ns);
}

const struct probe quota_probe = {
    .state_bytes = sizeof(struct quotas),
    .open = open_quota,
    .read = read_quota,
    .sample = sample_quota,
};
