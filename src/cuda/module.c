#include "cuda/module.h"

#include "cuda/ceilings.h"
#include "cuda/device.h"
#include "cuda/session.h"

/* The module's only exported name: CUDA_MODULE_SYMBOL. */
__attribute__((visibility("default"))) const struct cuda_module loraprof_cuda = {
    .version = CUDA_MODULE_VERSION,
    .describe = device_describe,
    .measure_ceilings = ceilings_measure,
    .open = session_open,
    .prepare = session_prepare,
    .run = session_run,
    .time = session_time,
    .close = session_close,
};
