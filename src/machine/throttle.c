#include "machine/throttle.h"

#include <math.h>

#include "base/text.h"

static void note_cpu(const char *path, unsigned cpu, void *context)
{
    struct throttle *const throttle = context;
    if (!path_is_folder(path_join(path, "thermal_throttle").text))
        return;
    throttle->present = true;
    const double id = sysfs_number(path, "topology/physical_package_id");
    for (size_t i = 0; i < throttle->package_count; i++)
        if (throttle->packages[i].id == id)
            return;
    if (throttle->package_count < THROTTLE_MAX_PACKAGES) {
        throttle->packages[throttle->package_count].id = id;
        throttle->packages[throttle->package_count++].cpu = cpu;
    }
}

void throttle_find(struct throttle *throttle, const char *sysroot)
{
    *throttle = (struct throttle){.folder = path_join(sysroot, "sys/devices/system/cpu")};
    sysfs_each(throttle->folder.text, "cpu", "", note_cpu, throttle);
}

static double read_counter(const struct throttle *throttle, unsigned cpu, const char *scope)
{
    char name[64];
    text_format(name, sizeof name, "cpu%u/thermal_throttle/%s_throttle_count", cpu, scope);
    return sysfs_number(throttle->folder.text, name);
}

struct throttle_counts throttle_count(const struct throttle *throttle, unsigned cpu)
{
    struct throttle_counts counts = {.cpu = cpu};
    const unsigned first = cpu - cpu % THROTTLE_NEARBY_CPUS;
    for (unsigned i = 0; i < THROTTLE_NEARBY_CPUS; i++)
        counts.cores[i] =
            throttle->present ? read_counter(throttle, first + i, "core") : (double)NAN;
    for (size_t i = 0; i < throttle->package_count; i++)
        counts.packages[i] = read_counter(throttle, throttle->packages[i].cpu, "package");
    return counts;
}

static bool any_rose(const double *before, const double *after, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (after[i] > before[i])
            return true;
    return false;
}

bool throttle_rose_since(const struct throttle *throttle, const struct throttle_counts *before)
{
    const struct throttle_counts after = throttle_count(throttle, before->cpu);
    return any_rose(before->cores, after.cores, THROTTLE_NEARBY_CPUS) ||
           any_rose(before->packages, after.packages, throttle->package_count);
}
