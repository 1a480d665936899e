#ifndef GPU_STAND_IN_H
#define GPU_STAND_IN_H

/* Tests run in the build directory. */
#define STAND_IN_PATH "./tests/gpu-stand-in.so"

/* The environment variable that selects a fault. */
#define STAND_IN_FAULT "STAND_IN_FAULT"

enum {
    STAND_IN_CUBLAS_NS = 8000,
    STAND_IN_OTHER_NS = 4000,
    STAND_IN_TIMER_NS = 2000,
    STAND_IN_MOST_RANK = 4,
    STAND_IN_BURSTS_BEFORE_LOSS = 30,
};

#endif
