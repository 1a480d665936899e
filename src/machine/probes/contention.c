/* Who else wanted the CPU: other programs, and the hypervisor. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "machine/probe.h"
#include "machine/sysfs.h"

/* The figures of a line of /proc/stat. The guest times after them are inside the first two. */
enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, CPU_TIME_FIELDS };

#define TICK_NS (10.0 * NS_PER_MS)

struct contention {
    struct share_counters busy, steal, pressure;
    char statistics[128 * KIB]; /* room for a line on each of a thousand CPUs */
};

struct cpu_times {
    struct share_counters busy, steal;
};

/* For CPU -1, or any other that has no line, this gives the totals of all CPUs. */
static struct cpu_times read_cpu_times(struct contention *contention, const char *sysroot, int cpu)
{
    char *const text = contention->statistics, key[24];
    sysfs_text(sysroot, "proc/stat", text, cpu < 0 ? 256 : sizeof contention->statistics);
    text_format(key, sizeof key, "\ncpu%d ", cpu);
    const char *rest = strstr(text, key);
    if (rest)
        rest += strlen(key);
    else
        rest = text_starts_with(text, "cpu ") ? text + strlen("cpu ") : "";
    double ns[CPU_TIME_FIELDS], total = 0;
    for (int i = 0; i < CPU_TIME_FIELDS; i++) {
        ns[i] = sysfs_take_number(&rest) * TICK_NS;
        total += ns[i];
    }
    return (struct cpu_times){share_counters(total - ns[IDLE] - ns[IO_WAIT] - ns[STEAL], total),
                              share_counters(ns[STEAL], total)};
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
    const struct cpu_times times = read_cpu_times(last, io->config.sysroot, -1);
    share_set_gauge(&readings->busy, &last->busy, times.busy, "/proc/stat");
    share_set_gauge(&readings->steal, &last->steal, times.steal, "/proc/stat");
}

/* Steal is read for the case's own CPU, because idle CPUs would dilute the average. */
static void sample_contention(void *state, const struct probe_io *io, struct sample *sample)
{
    sample->shares[SHARE_PRESSURE] = read_pressure(io);
    sample->shares[SHARE_STEAL] = read_cpu_times(state, io->config.sysroot, sample->cpu).steal;
}

const struct probe contention_probe = {
    .state_bytes = sizeof(struct contention),
    .read = read_contention,
    .sample = sample_contention,
};
