#include "machine/ceiling_table.h"

#include <math.h>

#include "base/arena.h"
#include "base/sizes.h"
#include "base/units.h"
#include "kernels/family.h"
#include "machine/ceilings.h"

static void list_read(const struct topology *topology, size_t bytes, size_t room_bytes,
                      struct ceiling_table *ceilings)
{
    const char *const level = ceilings_level(topology, 1, bytes);
    if (bytes > room_bytes)
        error_format(&ceilings->omission, "reading from %s takes %s of memory, and %s is left",
                     level, units_bytes((double)bytes).text, units_bytes((double)room_bytes).text);
    else if (bytes >= ceilings_least_bytes((struct thread_group){.threads = 1}))
        ceilings->reads[ceilings->read_count++] = (struct read_ceiling){level, bytes, 0};
}

/* Each buffer fills half of its cache, or a quarter of L3, which other cores share. */
static void list_reads(const struct topology *topology, size_t room_bytes,
                       struct ceiling_table *ceilings)
{
    if (topology->cache_bytes == 0)
        error_format(&ceilings->omission, "the sizes of the caches are unknown");
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        list_read(topology, topology->level_bytes[level] / (level == 2 ? 4 : 2), room_bytes,
                  ceilings);
    list_read(topology, 3 * topology->cache_bytes, room_bytes, ceilings);
}

static void try_each(struct thread_group group, const void *buffer, unsigned pattern,
                     struct ceiling_table *ceilings)
{
    const struct loraprof_settings settings = loraprof_default_settings(loraprof_isa_best());
    for (size_t i = 0; i < LORAPROF_DTYPE_COUNT; i++) {
        const enum loraprof_dtype dtype = (enum loraprof_dtype)i;
        struct peak_ceiling *const peak = &ceilings->peaks[i];
        peak->kernel = family_for_weights(&settings, dtype)->name;
        peak->gflops = fmax(peak->gflops, ceilings_try_peak(group, dtype));
    }
    for (size_t i = 0; i < ceilings->read_count; i++) {
        struct read_ceiling *const read = &ceilings->reads[i];
        read->gbps = fmax(read->gbps, ceilings_try_read(group, buffer, read->bytes, pattern));
    }
}

struct ceiling_table ceiling_table_measure(const struct topology *topology, size_t room_bytes,
                                           unsigned rounds)
{
    cpu_set_t previous_cpus;
    const bool is_pinned = sched_getaffinity(0, sizeof previous_cpus, &previous_cpus) == 0 &&
                           topology_pin(topology, 0);
    struct ceiling_table ceilings = {.trials = rounds * READ_PATTERNS};
    list_reads(topology, room_bytes, &ceilings);
    size_t most_bytes = 0;
    for (size_t i = 0; i < ceilings.read_count; i++)
        most_bytes = size_max(most_bytes, ceilings.reads[i].bytes);
    struct arena arena = {0};
    arena_take(&arena, most_bytes, 1);
    if (!arena_map(&arena, &ceilings.omission))
        ceilings.read_count = 0;

    /* Trials are interleaved, so that a burst of noise cannot hit all trials of one figure. */
    for (unsigned trial = 0; trial < ceilings.trials; trial++)
        try_each((struct thread_group){NULL, 1, topology->cache_bytes}, arena.base,
                 trial % READ_PATTERNS, &ceilings);
    arena_unmap(&arena);
    if (is_pinned)
        sched_setaffinity(0, sizeof previous_cpus, &previous_cpus);
    return ceilings;
}
