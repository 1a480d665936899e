/* What the number types do to values, stated apart from the kernels that are checked against it. */
#ifndef WORKLOADS_VERIFY_ROUNDING_H
#define WORKLOADS_VERIFY_ROUNDING_H

#include <loraprof/kernels.h>

/* One row of x, as a product with quantised weights sees it: in blocks of 8-bit values. */
void rounding_round_inputs(const float *x, size_t count, size_t block, float *rounded);

/* To the nearest bf16, and halves to even. `rounded` may be `values`. */
void rounding_round_to_bf16(const float *values, size_t count, float *rounded);

/* One row of x, as our matmul with this type sees it. */
void rounding_round_inputs_for(enum loraprof_dtype dtype, const float *x, size_t count,
                               float *rounded);

struct excess {
    double error;
    size_t index;
};

/* One row's worst weight, and by how much it is further from exact than rounding explains. */
struct excess rounding_excess(enum loraprof_dtype dtype, const float *actual, const double *exact,
                              size_t count);

#endif
