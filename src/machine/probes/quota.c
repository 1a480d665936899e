/* The tightest CPU quota among this process's cgroups, and the time for which it held us back. */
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

struct quota {
    double cpus; /* NaN for none */
    struct path folder;
    enum cgroup_version version;
    struct share_counters last;
};

/* "No limit" is -1 or "max", and so NaN. */
static double read_cpus(const char *folder, enum cgroup_version version)
{
    if (version == CGROUP_V1)
        return sysfs_number(folder, "cpu.cfs_quota_us") / sysfs_number(folder, "cpu.cfs_period_us");
    char text[64];
    sysfs_text(folder, "cpu.max", text, sizeof text);
    const char *rest = text;
    const double quota_us = sysfs_take_number(&rest);
    return quota_us / sysfs_take_number(&rest);
}

static void consider_cgroup(const char *folder, enum cgroup_version version, void *context)
{
    struct quota *const quota = context;
    const double cpus = read_cpus(folder, version);
    if (!isnormal(cpus) || cpus >= quota->cpus)
        return;
    quota->cpus = cpus;
    quota->version = version;
    text_copy(quota->folder.text, sizeof quota->folder.text, folder);
}

static bool open_quota(void *state, const struct monitor_config *config, struct error *error)
{
    (void)error;
    struct quota *const quota = state;
    quota->cpus = (double)NAN;
    cgroup_each(config->sysroot, "cpu", consider_cgroup, quota);
    return true;
}

static struct share_counters read_throttled(const struct quota *quota, int64_t now_ns)
{
    const struct throttled_time *const time = &throttled_times[quota->version];
    char text[1024] = "";
    if (!isnan(quota->cpus))
        sysfs_text(quota->folder.text, "cpu.stat", text, sizeof text);
    return share_counters(sysfs_field(text, time->key) * time->unit_ns, (double)now_ns);
}

static void read_quota(void *state, struct probe_io *io)
{
    struct quota *const quota = state;
    struct gauge *const gauge = &io->readings.cgroup_throttled;
    io->readings.quota_cpus = quota->cpus;
    if (isnan(quota->cpus))
        gauge_set(gauge, (double)NAN, NULL, "no CPU quota is in sight");
    else
        share_show(gauge, &quota->last, read_throttled(quota, io->now_ns),
                   throttled_times[quota->version].source);
}

static void sample_quota(void *state, const struct probe_io *io, struct sample *sample)
{
    sample->shares[SHARE_CGROUP] = read_throttled(state, io->now_ns);
}

static const struct gauge_kind gauges[] = {
    {"cgroup throttling", GAUGE_AT(cgroup_throttled), units_percent, NULL, "cgroup_throttled"},
};

const struct probe quota_probe = {
    .state_bytes = sizeof(struct quota),
    .open = open_quota,
    .read = read_quota,
    .sample = sample_quota,
    PROBE_GAUGES(gauges),
};
