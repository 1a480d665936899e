/* Element-wise operations, in one pass or in a pass for each step. They are not public. */
#ifndef KERNELS_POINTWISE_H
#define KERNELS_POINTWISE_H

#include <loraprof/kernels.h>

#define NORM_EPSILON 1e-5f

enum pointwise_operation {
    POINTWISE_RELU_ADD,
    POINTWISE_ADD_MUL,
    POINTWISE_MUL_ADD,
    POINTWISE_SIGMOID_MUL,
    POINTWISE_TANH_SCALE,
    POINTWISE_ADD_RELU_MUL,
    POINTWISE_BATCH_NORM,
    POINTWISE_LAYER_NORM,
    POINTWISE_COUNT
};

/* What an operation does not use is never read. No input may overlap `out`. */
struct pointwise {
    enum pointwise_operation operation;
    size_t rows, columns;
    float *out;
    const float *x, *y, *z;                      /* rows x columns, as is out */
    const float *gamma, *beta, *mean, *variance; /* one for each column */
    float factor;                                /* of tanh */
};

/* For each thread. */
size_t pointwise_scratch_bytes(enum pointwise_operation operation, size_t rows, size_t columns);

/* These do the calling thread's share, and never wait. A layer norm is split by whole rows. */
void pointwise_fused(const struct loraprof_context *context, const struct pointwise *work);
void pointwise_separate(const struct loraprof_context *context, const struct pointwise *work);

#endif
