/* The right answers of the element-wise workloads. */
#ifndef WORKLOADS_VERIFY_POINTWISE_REFERENCE_H
#define WORKLOADS_VERIFY_POINTWISE_REFERENCE_H

#include "kernels/pointwise.h"

/* The right answer in double precision, rows x columns. */
void pointwise_reference(const struct pointwise *work, double *expected);

#endif
