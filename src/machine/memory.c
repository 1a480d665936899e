#include "machine/memory.h"

#include <math.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/sizes.h"
#include "machine/cgroup.h"
#include "machine/sysfs.h"

static const struct memory_files {
    const char *limit, *usage;
    const char *active_cache, *inactive_cache; /* keys of memory.stat; tmpfs is in neither */
} memory_files[] = {
    [CGROUP_V1] = {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file ",
                   "total_inactive_file "},
    [CGROUP_V2] = {"memory.max", "memory.current", "active_file ", "inactive_file "},
};

/* Lowers the room to `bytes` if that is less. NaN changes nothing. */
static void limit_to(struct memory_room *room, double bytes, const char *limiter)
{
    if (bytes < (double)room->bytes)
        *room = (struct memory_room){(size_t)fmax(bytes, 0), limiter};
}

static void limit_to_cgroup(const char *folder, enum cgroup_version version, void *room)
{
    /* Version 1 writes "no limit" as a number just under 2^63. */
    const double unlimited = 0x1p62;
    const struct memory_files *const files = &memory_files[version];
    const double own_limit = sysfs_number(folder, files->limit);
    if (isnan(own_limit))
        return;
    char statistics[8192];
    sysfs_text(folder, "memory.stat", statistics, sizeof statistics);
    /* This covers the ancestors that a container cannot see. */
    const double limit = fmin(own_limit, sysfs_field(statistics, "hierarchical_memory_limit "));
    if (limit >= unlimited)
        return;
    const double cache = fmax(sysfs_field(statistics, files->active_cache), 0) +
                         fmax(sysfs_field(statistics, files->inactive_cache), 0);
    const double held = fmax(fmax(sysfs_number(folder, files->usage), 0) - cache, 0);
    limit_to(room, limit - held, "left under the cgroup's limit");
}

static void limit_to_machine(struct memory_room *room, const char *sysroot)
{
    char text[512];
    sysfs_text(sysroot, "proc/meminfo", text, sizeof text);
    limit_to(room, sysfs_field(text, "MemAvailable:") * (double)KIB, "free");
    cgroup_each(sysroot, "memory", limit_to_cgroup, room);
}

size_t memory_address_room(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    char text[128];
    sysfs_text("", "proc/self/statm", text, sizeof text);
    const char *pages = text;
    const double mapped = fmax(sysfs_take_number(&pages), 0) * (double)sysconf(_SC_PAGESIZE);
    return limit.rlim_cur - size_min(limit.rlim_cur, (size_t)mapped);
}

struct memory_room memory_room(const char *sysroot)
{
    struct memory_room room = {SIZE_MAX, "free"};
    /* Memory comes from the real machine, so a --sysroot tree can only lower the figure. */
    limit_to_machine(&room, "");
    if (sysroot[0])
        limit_to_machine(&room, sysroot);
    return room;
}
