#ifndef SUPPORT_POINTWISE_CHECKS_H
#define SUPPORT_POINTWISE_CHECKS_H

#include "support/kernel_trial.h"

/* The kernel checker's part for the element-wise operations, fused and separate. */
void check_pointwise(struct trial *trial);

#endif
