/* How often the CPU slowed itself to stay cool, by the thermal_throttle counters. */
#include <math.h>

#include "base/text.h"
#include "machine/probe.h"
#include "machine/sysfs.h"

struct throttle {
    struct path folder;
    size_t package_count;
    struct {
        double id;
        unsigned cpu; /* every CPU of a package shows the same counter, so one is read */
    } packages[THROTTLE_MAX_PACKAGES];
    double at_open;
};

static void add_package_of(const char *path, unsigned cpu, struct throttle *throttle)
{
    if (!path_is_folder(path_join(path, "thermal_throttle").text))
        return;
    /* CPUs that name no package count as one. */
    const double id = fmax(sysfs_number(path, "topology/physical_package_id"), 0);
    for (size_t i = 0; i < throttle->package_count; i++)
        if (throttle->packages[i].id == id)
            return;
    if (throttle->package_count < THROTTLE_MAX_PACKAGES) {
        throttle->packages[throttle->package_count].id = id;
        throttle->packages[throttle->package_count++].cpu = cpu;
    }
}

static double read_counter(const struct throttle *throttle, unsigned cpu, const char *scope)
{
    char name[64];
    text_format(name, sizeof name, "cpu%u/thermal_throttle/%s_throttle_count", cpu, scope);
    return sysfs_number(throttle->folder.text, name);
}

/* The sum over all packages, plus this CPU's core if it has a counter. */
static double count_events(const struct throttle *throttle, int cpu)
{
    if (throttle->package_count == 0)
        return (double)NAN;
    double events = fmax(read_counter(throttle, (unsigned)cpu, "core"), 0);
    for (size_t i = 0; i < throttle->package_count; i++)
        events += read_counter(throttle, throttle->packages[i].cpu, "package");
    return events;
}

static void open_throttle(void *state, const struct monitor_config *config)
{
    struct throttle *const throttle = state;
    throttle->folder = path_join(config->sysroot, SYSFS_CPUS);
    for (struct sysfs_walk cpu = {throttle->folder, "cpu", .suffix = ""}; sysfs_next(&cpu);)
        add_package_of(cpu.path.text, cpu.number, throttle);
    throttle->at_open = count_events(throttle, config->cpu);
}

static void read_throttle(void *state, struct probe_io *io)
{
    const struct throttle *const throttle = state;
    const double events = count_events(throttle, io->config.cpu) - throttle->at_open;
    gauge_set(
        &io->readings.throttlings, events >= 0 ? events : (double)NAN, "thermal_throttle counters",
        throttle->package_count ? "a counter gives no valid reading" : "no throttle counters");
    io->readings.throttlings_before = throttle->at_open;
}

static void sample_throttle(void *state, const struct probe_io *io, struct sample *sample)
{
    const struct throttle *const throttle = state;
    struct throttle_counts *const counts = &sample->throttlings;
    counts->known = throttle->package_count > 0 && !io->config.follows_gpu;
    if (!counts->known)
        return;
    const unsigned first = (unsigned)(sample->cpu - sample->cpu % THROTTLE_NEARBY_CPUS);
    for (unsigned i = 0; i < THROTTLE_NEARBY_CPUS; i++)
        counts->cores[i] = read_counter(throttle, first + i, "core");
    for (size_t i = 0; i < throttle->package_count; i++)
        counts->packages[i] = read_counter(throttle, throttle->packages[i].cpu, "package");
}

const struct probe throttle_probe = {
    .state_bytes = sizeof(struct throttle),
    .open = open_throttle,
    .read = read_throttle,
    .sample = sample_throttle,
};
