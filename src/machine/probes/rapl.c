/* The energy that the CPU's packages use, by their RAPL counters. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/probe.h"
#include "machine/sysfs.h"

#define JOULES_PER_COUNT 1e-6

/* A step that implies more than MAX_PACKAGE_WATTS is taken for a reset of the counter. */
enum { MAX_PACKAGES = 64, MAX_PACKAGE_WATTS = 2000 };

struct package {
    struct path zone;
    double range, last; /* in microjoules */
};

struct rapl {
    int64_t last_ns;
    size_t count;
    struct package packages[MAX_PACKAGES];
};

/* Cores and uncore lie inside a package, psys contains it, and intel-rapl-mmio repeats it. */
static void find_packages(struct rapl *rapl, const char *sysroot)
{
    struct sysfs_walk zone = {path_join(sysroot, "sys/class/powercap"),
                              "intel-rapl:", .suffix = ""};
    while (sysfs_next(&zone)) {
        char name[32];
        sysfs_text(zone.path.text, "name", name, sizeof name);
        if (text_starts_with(name, "package-") && rapl->count < MAX_PACKAGES)
            rapl->packages[rapl->count++] = (struct package){
                zone.path, sysfs_positive(zone.path.text, "max_energy_range_uj"), (double)NAN};
    }
}

static double joules_since_last(struct package *package, double count, double seconds)
{
    const double before = package->last;
    package->last = count;
    if (isnan(count) || isnan(before))
        return isnan(count) ? count : 0;
    const double joules =
        (count - before + (count < before ? package->range : 0)) * JOULES_PER_COUNT;
    return joules >= 0 && joules <= MAX_PACKAGE_WATTS * fmax(seconds, 1) ? joules : (double)NAN;
}

static bool is_forbidden(const char *zone)
{
    const struct path counter = path_join(zone, "energy_uj");
    return faccessat(AT_FDCWD, counter.text, R_OK, AT_EACCESS) != 0 && errno == EACCES;
}

static void read_rapl(void *state, struct probe_io *io)
{
    struct rapl *const rapl = state;
    if (rapl->count == 0 && io->is_poll)
        find_packages(rapl, io->config.sysroot);
    struct meter meter = {io->now_ns, (double)NAN, NULL};
    if (rapl->count > 0)
        meter = (struct meter){io->now_ns, 0, "RAPL, all packages"};
    bool is_root_only = false;
    for (size_t i = 0; i < rapl->count; i++) {
        const char *const zone = rapl->packages[i].zone.text;
        const double joules = joules_since_last(&rapl->packages[i], sysfs_number(zone, "energy_uj"),
                                                (double)(io->now_ns - rapl->last_ns) / NS_PER_S);
        is_root_only |= isnan(joules) && is_forbidden(zone);
        meter.joules += joules;
    }
    if (rapl->count > 0 && isnan(meter.joules))
        meter.source = is_root_only ? "RAPL is root-only: " RAPL_FIX
                                    : "a RAPL counter gives no valid reading: see dmesg";
    io->readings.rapl_is_root_only = is_root_only;
    rapl->last_ns = io->now_ns;
    io->meters[ENERGY_RAPL] = meter;
}

const struct probe rapl_probe = {
    .state_bytes = sizeof(struct rapl),
    .is_cheap = true,
    .read = read_rapl,
};
