/* The matmul with W, for a W that is part of a larger matrix. */
#ifndef KERNELS_LAYER_H
#define KERNELS_LAYER_H

#include <loraprof/kernels.h>

/* Strides are in floats. */
struct layer_part {
    size_t batch;
    const float *x;
    size_t x_stride;
    float *y;
    size_t y_stride;
    bool accumulates;
};

/* y = x Wᵀ, or +=. The calling thread does all of it. */
void layer_multiply_part(const struct loraprof_context *context,
                         const struct loraprof_weights *weights, const struct layer_part *part);

#endif
