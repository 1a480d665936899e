/* Short trials of the most that this machine can do. Take the best of several. */
#ifndef MACHINE_CEILINGS_H
#define MACHINE_CEILINGS_H

#include <loraprof/kernels.h>

#include "machine/team.h"

/* Ways to read memory. Which is fastest depends on the CPU and on the level. */
enum { READ_PATTERNS = 8 };

/* A last-level cache takes in new data only bit by bit: full speed comes after so many passes. */
enum { CACHE_FILL_PASSES = 7 };

struct thread_group {
    struct team *team;
    size_t threads;
    size_t cache_bytes; /* of the last level, that they reach */
};

/* Billions of operations a second, counting two for a multiply-add, on the best instruction set. */
double ceilings_try_peak(struct thread_group group, enum loraprof_dtype dtype);

/* GB/s of reading the buffer over and over, each thread its part. It starts on a cache line. */
double ceilings_try_read(struct thread_group group, const void *buffer, size_t bytes,
                         unsigned pattern);

/* The least that a trial reads. */
size_t ceilings_least_bytes(struct thread_group group);

/* Where a working set of this size fits: "L1", "L2", "L3" or "RAM". */
const char *ceilings_level(const struct topology *topology, size_t threads, size_t bytes);

#endif
