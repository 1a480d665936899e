#include <stdio.h>

#include "base/units.h"
#include "bench.h"
#include "machine/ceilings.h"
#include "machine/memory.h"

enum { ROUNDS = 5 };

void bench_ceilings(void)
{
    static struct topology topology;
    struct error error;
    if (!topology_read(&topology, &error)) {
        printf("Not measured: %s.\n", error.message);
        return;
    }
    const struct ceiling_table ceilings =
        ceiling_table_measure(&topology, memory_room("").bytes, ROUNDS);
    printf("| Limit, on one thread | Best of %u trials |\n|---|---|\n", ceilings.trials);
    for (size_t i = 0; i < PEAK_COUNT; i++)
        printf("| Arithmetic for %s, on %s | %.0f GFLOP/s |\n", dtype_names[i],
               ceilings.peaks[i].kernel, ceilings.peaks[i].gflops);
    for (size_t i = 0; i < ceilings.read_count; i++)
        printf("| Reading %s, from %s | %.0f GB/s |\n",
               units_bytes((double)ceilings.reads[i].bytes).text, ceilings.reads[i].level,
               ceilings.reads[i].gbps);
    if (ceilings.omission.message[0])
        printf("\nNot measured: %s.\n", ceilings.omission.message);
}
