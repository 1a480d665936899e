#ifndef WORKLOADS_PROBLEM_H
#define WORKLOADS_PROBLEM_H

#include <stddef.h>
#include <stdint.h>

enum {
    MAX_DIMENSION = 1048576,
    MAX_RANK = 4096,
    MAX_BATCH = 65536,
    MAX_THREADS = 256,
    MAX_ADAPTERS = 4096,
};

enum device { DEVICE_CPU, DEVICE_CUDA, DEVICE_COUNT };
enum dtype { DTYPE_F32, DTYPE_BF16, DTYPE_Q8_0, DTYPE_Q4_0, DTYPE_COUNT };
enum cache_mode { CACHE_WARM, CACHE_COLD, CACHE_MODE_COUNT };
enum launch { LAUNCH_SINGLE, LAUNCH_GRAPH, LAUNCH_COUNT };

extern const char *const device_names[DEVICE_COUNT];
extern const char *const dtype_names[DTYPE_COUNT];
extern const char *const cache_mode_names[CACHE_MODE_COUNT];
extern const char *const launch_names[LAUNCH_COUNT];

/* The operands that a workload is to make. */
struct problem {
    size_t in, out, rank, batch;
    size_t adapters; /* how many the rows choose from, where they do */
    size_t threads;
    enum dtype dtype;
    enum cache_mode cache;
    enum launch launch; /* on a GPU */
    uint64_t seed;
};

#endif
