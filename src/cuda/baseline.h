/* The baseline: a workload as a list of cuBLAS matmuls. */
#ifndef CUDA_BASELINE_H
#define CUDA_BASELINE_H

#include "cuda/blas.h"

struct baseline {
    struct blas_product *products;
    size_t count;
};

/* `baseline` is zeroed. Close it even if this fails. */
bool baseline_open(struct baseline *baseline, const struct blas_library *library,
                   struct operands *operands, enum cuda_method method, struct cuda_kernel *kernel,
                   struct error *error);
void baseline_close(struct baseline *baseline);

struct work baseline_work(const struct baseline *baseline);

#endif
