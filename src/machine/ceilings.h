/* Short trials of the machine's peak arithmetic rate and bandwidth. Take the best of several. */
#ifndef MACHINE_CEILINGS_H
#define MACHINE_CEILINGS_H

#include "kernels/dtype.h"
#include "machine/team.h"

/* Ways to read memory. Which is fastest depends on the CPU and on the level. */
enum { READ_PATTERNS = 8 };

/* A last-level cache fills gradually, and reaches full speed only after this many passes. */
enum { CACHE_FILL_PASSES = 7 };

struct thread_group {
    struct team *team;
    size_t threads;
    size_t cache_bytes; /* the size of the last-level caches that the threads use */
};

/* Billions of operations a second, counting two for a multiply-add, on the best instruction set. */
double ceilings_try_peak(struct thread_group group, enum loraprof_dtype dtype);

/*
 * GB/s when each thread reads its part of the buffer repeatedly, and stores so many eighths of it
 * back unchanged. Only the reads are counted. Align the buffer to a cache line.
 */
double ceilings_try_read(struct thread_group group, void *buffer, size_t bytes,
                         unsigned written_eighths, unsigned pattern);

/* The smallest buffer that ceilings_try_read() accepts. */
size_t ceilings_least_bytes(struct thread_group group);

/* Where a working set of this size fits: "L1", "L2", "L3" or "RAM". */
const char *ceilings_level(const struct topology *topology, size_t threads, size_t bytes);

/* f32, bf16, q8_0 and q4_0. Every other type multiplies as f32 or q4_0 does. */
enum { PEAK_COUNT = DTYPE_Q4_0 + 1 };

/* One thread's best trials, as `doctor` lists them. */
struct ceiling_table {
    unsigned trials; /* each figure is the best of this many */
    struct peak_ceiling {
        const char *kernel; /* a constant */
        double gflops;
    } peaks[PEAK_COUNT];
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
