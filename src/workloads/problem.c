#include "workloads/problem.h"

const char *const device_names[DEVICE_COUNT] = {"cpu", "cuda"};
const char *const cache_mode_names[CACHE_MODE_COUNT] = {"warm", "cold"};
const char *const launch_names[LAUNCH_COUNT] = {"single", "graph"};
