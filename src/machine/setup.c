#include "machine/setup.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "machine/counters.h"
#include "machine/sysfs.h"

/* The list is as "0-3,6". */
static double count_online_cpus(const char *sysroot)
{
    char list[4096];
    sysfs_text(sysroot, SYSFS_CPUS "/online", list, sizeof list);
    double count = 0;
    for (char *ranges = list; ranges;) {
        const char *range = strsep(&ranges, ",");
        const double first = sysfs_take_number(&range);
        const char *last = range + (*range == '-');
        count += 1 + (*range ? sysfs_take_number(&last) : first) - first;
    }
    return count > 0 ? count : (double)NAN;
}

/* The file lists the modes, with brackets round the chosen one. */
static void read_huge_pages(const char *sysroot, struct system_setup *setup)
{
    char modes[64];
    sysfs_text(sysroot, "sys/kernel/mm/transparent_hugepage/enabled", modes, sizeof modes);
    const char *const mode = strchr(modes, '[');
    if (mode)
        text_format(setup->huge_pages, sizeof setup->huge_pages, "%.*s",
                    (int)strcspn(mode + 1, "]"), mode + 1);
    text_sanitize(setup->huge_pages);
}

static void read_clock_source(const char *sysroot, struct system_setup *setup)
{
    const struct path folder = path_join(sysroot, "sys/devices/system/clocksource/clocksource0");
    char offered[256];
    sysfs_text(folder.text, "available_clocksource", offered, sizeof offered);
    for (char *names = offered; names;)
        setup->offers_tsc |= strcmp(strsep(&names, " "), "tsc") == 0;
    sysfs_text(folder.text, "current_clocksource", setup->clock_source, sizeof setup->clock_source);
    text_sanitize(setup->clock_source);
}

static void read_memory(const char *sysroot, struct system_setup *setup)
{
    char text[4096];
    sysfs_text(sysroot, "proc/meminfo", text, sizeof text);
    setup->memory_bytes = sysfs_field(text, "MemTotal:") * (double)KIB;
    setup->swapped_bytes =
        (sysfs_field(text, "SwapTotal:") - sysfs_field(text, "SwapFree:")) * (double)KIB;
}

struct system_setup setup_read(const char *sysroot)
{
    struct system_setup setup = {
        .online_cpus = count_online_cpus(sysroot),
        .smt = sysfs_number(sysroot, SYSFS_CPUS "/smt/active"),
    };
    read_huge_pages(sysroot, &setup);
    read_clock_source(sysroot, &setup);
    read_memory(sysroot, &setup);
    struct counters counters;
    setup.has_counters = counters_open(&counters, NULL, &setup.counters_fault);
    setup.forbids_counters = counters.is_forbidden;
    counters_close(&counters);
    return setup;
}
