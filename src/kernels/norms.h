/* Batch norm and layer norm, fused and as separate passes. */
#ifndef KERNELS_NORMS_H
#define KERNELS_NORMS_H

#include "kernels/pointwise.h"

void norms_batch_fused(const struct loraprof_context *context, const struct pointwise *work);
void norms_batch_separate(const struct loraprof_context *context, const struct pointwise *work);
void norms_layer_fused(const struct loraprof_context *context, const struct pointwise *work);
void norms_layer_separate(const struct loraprof_context *context, const struct pointwise *work);

#endif
