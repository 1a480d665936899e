/* A workload on our own kernels. */
#ifndef CUDA_TUNED_H
#define CUDA_TUNED_H

#include "cuda/operands.h"
#include "cuda/plan.h"
#include "cuda/timer.h"

struct tuned {
    struct launch_plan plan;
    const struct operands *operands;
    const struct tensor *w, *a, *b;
    void *partials, *tiles;
    cudaStream_t stream;
    bool starts_early;
};

/* `tuned` is zeroed but for its stream. Close it even if this fails. */
bool tuned_open(struct tuned *tuned, struct operands *operands, const struct cuda_device *device,
                enum cuda_method method, struct cuda_knobs knobs, struct cuda_kernel *kernel,
                struct error *error);
void tuned_close(struct tuned *tuned);

struct work tuned_work(const struct tuned *tuned);

#endif
