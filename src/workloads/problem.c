#include "workloads/problem.h"

const char *const device_names[DEVICE_COUNT] = {"cpu", "cuda"};
const char *const dtype_names[DTYPE_COUNT] = {"f32", "bf16", "q8_0", "q4_0"};
const char *const cache_mode_names[CACHE_MODE_COUNT] = {"warm", "cold"};
const char *const launch_names[LAUNCH_COUNT] = {"single", "graph"};

double dtype_bytes(enum dtype dtype)
{
    static const double bytes[DTYPE_COUNT] = {4, 2, 34.0 / 32, 18.0 / 32};
    return bytes[dtype];
}
