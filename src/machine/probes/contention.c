/* Who else wanted the CPU: other programs, and the hypervisor. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "machine/probe.h"
#include "machine/sysfs.h"

/* The figures of a line of /proc/stat. The guest times after them are inside the first two. */
enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, CPU_TIME_FIELDS };

struct contention {
    struct share_counters busy, steal, pressure, cpus[MAX_CPUS_READ];
    char statistics[128 * KIB]; /* room for a line on each of a thousand CPUs */
};

struct cpu_times {
    struct share_counters busy, steal;
};

/* Takes the figures that follow a line's name. */
static struct cpu_times take_cpu_times(const char **rest)
{
    double ns[CPU_TIME_FIELDS], total = 0;
    for (int i = 0; i < CPU_TIME_FIELDS; i++) {
        ns[i] = sysfs_take_number(rest) * PROC_TICK_NS;
        total += ns[i];
    }
    return (struct cpu_times){share_counters(total - ns[IDLE] - ns[IO_WAIT] - ns[STEAL], total),
                              share_counters(ns[STEAL], total)};
}

/* For CPU -1, or any other that has no line, this gives the totals of all CPUs. */
static struct cpu_times find_cpu_times(const char *text, int cpu)
{
    char key[24];
    text_format(key, sizeof key, "\ncpu%d ", cpu);
    const char *rest = strstr(text, key);
    if (rest)
        rest += strlen(key);
    else
        rest = text_starts_with(text, "cpu ") ? text + strlen("cpu ") : "";
    return take_cpu_times(&rest);
}

static void read_statistics(struct contention *contention, const char *sysroot)
{
    sysfs_text(sysroot, "proc/stat", contention->statistics, sizeof contention->statistics);
}

/* The lines ascend, and an offline CPU has none. */
static void set_cpu_loads(struct contention *last, struct cpu_loads *loads)
{
    loads->count = 0;
    for (const char *rest = last->statistics; (rest = strstr(rest, "\ncpu"));) {
        rest += strlen("\ncpu");
        const double cpu = sysfs_take_number(&rest);
        if (!(cpu >= (double)loads->count && cpu < MAX_CPUS_READ))
            continue;
        while (loads->count < (size_t)cpu)
            loads->busy[loads->count++] = NAN;
        struct share_counters step;
        const bool is_known =
            !share_advance(&last->cpus[loads->count], take_cpu_times(&rest).busy, &step) &&
            step.whole > 0;
        loads->busy[loads->count++] = is_known ? (float)fmin(step.part / step.whole, 1) : NAN;
    }
}

static struct share_counters read_pressure(const struct probe_io *io)
{
    char text[256];
    sysfs_text(io->config.sysroot, "proc/pressure/cpu", text, sizeof text);
    const double stalled_us =
        text_starts_with(text, "some ") ? sysfs_field(text, "total=") : (double)NAN;
    return share_counters(stalled_us * NS_PER_US, (double)io->now_ns);
}

static void read_contention(void *state, struct probe_io *io)
{
    struct contention *const last = state;
    struct machine_readings *const readings = &io->readings;
    share_set_gauge(&readings->pressure, &last->pressure, read_pressure(io), "/proc/pressure/cpu");
    read_statistics(last, io->config.sysroot);
    set_cpu_loads(last, &readings->cpus);
    const struct cpu_times times = find_cpu_times(last->statistics, -1);
    io->busy_ns = times.busy.part;
    share_set_gauge(&readings->busy, &last->busy, times.busy, "/proc/stat");
    share_set_gauge(&readings->steal, &last->steal, times.steal, "/proc/stat");
}

/* Steal is read for the case's own CPU, because idle CPUs would dilute the average. */
static void sample_contention(void *state, const struct probe_io *io, struct sample *sample)
{
    struct contention *const contention = state;
    if (sample->moment != AT_POLL)
        read_statistics(contention, io->config.sysroot);
    sample->shares[SHARE_PRESSURE] = read_pressure(io);
    sample->shares[SHARE_STEAL] = find_cpu_times(contention->statistics, sample->cpu).steal;
}

const struct probe contention_probe = {
    .state_bytes = sizeof(struct contention),
    .read = read_contention,
    .sample = sample_contention,
};
