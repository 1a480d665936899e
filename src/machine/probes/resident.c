/* The memory that a process holds. */
#include "base/text.h"
#include "machine/probe.h"
#include "machine/sysfs.h"

struct resident {
    double bytes, peak_bytes;
};

static struct resident read_status(const char *sysroot, pid_t child)
{
    char name[32] = "proc/self/status", text[8192];
    if (child)
        text_format(name, sizeof name, "proc/%d/status", (int)child);
    sysfs_text(sysroot, name, text, sizeof text);
    return (struct resident){sysfs_field(text, "VmRSS:") * (double)KIB,
                             sysfs_field(text, "VmHWM:") * (double)KIB};
}

static void read_resident(void *state, struct probe_io *io)
{
    (void)state;
    if (!io->is_poll)
        return;
    const struct resident resident = read_status(io->config.sysroot, 0);
    gauge_set(&io->readings.resident, resident.bytes, "/proc/self/status",
              "not reported by this kernel");
    io->readings.peak_resident_bytes = resident.peak_bytes;
}

static void sample_resident(void *state, const struct probe_io *io, struct sample *sample)
{
    (void)state;
    const struct resident resident = read_status(io->config.sysroot, sample->child);
    sample->resident_bytes = resident.bytes;
    sample->peak_resident_bytes = resident.peak_bytes;
}

const struct probe resident_probe = {
    .is_cheap = true,
    .read = read_resident,
    .sample = sample_resident,
};
