/* One thread's peak arithmetic rates and memory bandwidths, as `doctor` lists them. */
#ifndef MACHINE_CEILING_TABLE_H
#define MACHINE_CEILING_TABLE_H

#include <loraprof/kernels.h>

#include "machine/topology.h"

struct ceiling_table {
    unsigned trials; /* each figure is the best of this many */
    struct peak_ceiling {
        const char *kernel; /* a constant */
        double gflops;
    } peaks[LORAPROF_DTYPE_COUNT]; /* by the weights' number type */
    size_t read_count;
    struct read_ceiling {
        const char *level; /* a constant: "L1", "L2", "L3" or "RAM" */
        size_t bytes;
        double gbps;
    } reads[CACHE_LEVELS + 1];
    struct error omission; /* why a level is missing, or empty */
};

/*
 * Pins the calling thread to the topology's first CPU, for up to a second a round. To measure RAM
 * it maps three times the last-level cache, if that is within `room_bytes`.
 */
struct ceiling_table ceiling_table_measure(const struct topology *topology, size_t room_bytes,
                                           unsigned rounds);

#endif
