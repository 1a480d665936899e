#include "machine/ceilings.h"

#include <math.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/sizes.h"
#include "base/units.h"
#include "kernels/family.h"

enum { SPIN_ITERATIONS = 20000, RUNS = 4, READ_UNIT = 8 * LINE_BYTES };

/* About 40 us from L1, so that reading the clock and starting the threads are negligible. */
#define MIN_TRIAL_BYTES (8 * MIB)

struct spin {
    const struct dense_family *family;
    size_t *products;
};

struct reading {
    char *buffer;
    size_t share_bytes, passes;
    struct read_pattern pattern;
};

/* An untimed first run wakes the threads and the vector units, and fills the caches. */
static double time_best_run(struct thread_group group, team_job *job, const void *argument,
                            size_t runs)
{
    double best_ns = INFINITY;
    team_run(group.team, job, argument);
    for (size_t run = 0; run < runs; run++) {
        const int64_t start = clock_now(&system_clock);
        team_run(group.team, job, argument);
        best_ns = fmin(best_ns, (double)(clock_now(&system_clock) - start));
    }
    return best_ns;
}

static void run_spin(const void *argument, size_t index)
{
    const struct spin *const spin = argument;
    const size_t products = spin->family->spin(SPIN_ITERATIONS);
    if (index == 0)
        *spin->products = products;
}

double ceilings_try_peak(struct thread_group group, enum loraprof_dtype dtype)
{
    const struct loraprof_settings settings = loraprof_default_settings(loraprof_isa_best());
    size_t products = 0;
    const struct spin spin = {family_for_weights(&settings, dtype), &products};
    const double ns = time_best_run(group, run_spin, &spin, RUNS);
    return 2 * (double)(products * group.threads) / ns;
}

static void run_reading(const void *argument, size_t index)
{
    const struct reading *const reading = argument;
    family_of(loraprof_isa_best())
        ->read(reading->buffer + index * reading->share_bytes, reading->share_bytes,
               reading->passes, reading->pattern);
}

size_t ceilings_least_bytes(struct thread_group group)
{
    return group.threads * 4 * KIB;
}

/* A last-level cache adapts to keep part of an oversized buffer, which takes a few passes. */
static size_t runs_for(struct thread_group group, size_t bytes)
{
    if (bytes <= group.cache_bytes + group.cache_bytes / 2)
        return CACHE_FILL_PASSES + 2;
    return bytes < 3 * group.cache_bytes ? CACHE_FILL_PASSES / 2 : 1;
}

double ceilings_try_read(struct thread_group group, void *buffer, size_t bytes,
                         unsigned written_eighths, unsigned pattern)
{
    /* An odd number of units keeps the streams out of each other's cache sets. */
    const size_t share_bytes = ((bytes / group.threads / READ_UNIT - 1) | 1) * READ_UNIT;
    const struct reading timed = {
        buffer, share_bytes, size_divide_up(MIN_TRIAL_BYTES, share_bytes),
        .pattern = {(size_t)1 << pattern / 2, pattern % 2, written_eighths}};
    const double ns = time_best_run(group, run_reading, &timed, runs_for(group, bytes));
    return (double)(share_bytes * timed.passes * group.threads) / ns;
}

const char *ceilings_level(const struct topology *topology, size_t threads, size_t bytes)
{
    static const char *const names[CACHE_LEVELS] = {"L1", "L2", "L3"};
    for (size_t level = 0; level < CACHE_LEVELS; level++) {
        const size_t size = topology->level_bytes[level];
        if (bytes <= size * (size == topology->cache_bytes ? topology_llc_count(topology, threads)
                                                           : threads))
            return names[level];
    }
    return topology->cache_bytes > 0 ? "RAM" : "memory";
}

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

static void try_each(struct thread_group group, void *buffer, unsigned pattern,
                     struct ceiling_table *ceilings)
{
    const struct loraprof_settings settings = loraprof_default_settings(loraprof_isa_best());
    for (size_t i = 0; i < PEAK_COUNT; i++) {
        const enum loraprof_dtype dtype = dtype_in_library((enum dtype)i);
        struct peak_ceiling *const peak = &ceilings->peaks[i];
        peak->kernel = family_for_weights(&settings, dtype)->name;
        peak->gflops = fmax(peak->gflops, ceilings_try_peak(group, dtype));
    }
    for (size_t i = 0; i < ceilings->read_count; i++) {
        struct read_ceiling *const read = &ceilings->reads[i];
        read->gbps = fmax(read->gbps, ceilings_try_read(group, buffer, read->bytes, 0, pattern));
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
