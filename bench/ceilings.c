#include <stdio.h>

#include "base/arena.h"
#include "base/sizes.h"
#include "base/units.h"
#include "bench.h"
#include "kernels/family.h"
#include "machine/ceilings.h"

enum { TRIALS = 5 * READ_PATTERNS };

static void print_peaks(void)
{
    const struct loraprof_settings settings = loraprof_default_settings(loraprof_isa_best());
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        double best = 0;
        for (int trial = 0; trial < TRIALS; trial++)
            best =
                fmax(best, ceilings_try_peak((struct crew){.threads = 1}, dtype_in_library(dtype)));
        printf("| Arithmetic for %s, on %s | %.0f GFLOP/s |\n", dtype_names[dtype],
               family_for_weights(&settings, dtype_in_library(dtype))->name, best);
    }
}

static void print_bandwidth(const struct topology *topology, const void *buffer, size_t bytes)
{
    double best = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++)
        best = fmax(best, ceilings_try_read((struct crew){NULL, 1, topology->cache_bytes}, buffer,
                                            bytes, trial % READ_PATTERNS));
    printf("| Reading %s, from %s | %.0f GB/s |\n", units_bytes((double)bytes).text,
           ceilings_level(topology, 1, bytes), best);
}

void bench_ceilings(void)
{
    static struct topology topology;
    struct arena arena = {0};
    struct error error = {"the sizes of the caches are unknown"};
    const bool has_caches = topology_read(&topology, &error) && topology.cache_bytes > 0;
    arena_take(&arena, 3, topology.cache_bytes);
    if (!has_caches || !arena_map(&arena, &error)) {
        printf("Not measured: %s.\n", error.message);
        return;
    }
    puts("| Limit, on one thread | Best of 40 trials |\n|---|---|");
    print_peaks();
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        if (topology.level_bytes[level] > 0)
            print_bandwidth(&topology, arena.base,
                            topology.level_bytes[level] / (level == 2 ? 4 : 2));
    print_bandwidth(&topology, arena.base, 3 * topology.cache_bytes);
    arena_unmap(&arena);
}
