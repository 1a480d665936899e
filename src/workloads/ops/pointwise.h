/* The element-wise workloads, whose `separate` and `fused` show what fusing is worth. */
#ifndef WORKLOADS_OPS_POINTWISE_H
#define WORKLOADS_OPS_POINTWISE_H

#include "workloads/workload.h"

/* A pass reads or writes one whole array of batch x out. Vectors of a row's length do not count. */
struct pointwise_fusion {
    double threshold; /* the benefit that fusing must clear, before any allowance for size */
    unsigned separate_passes, fused_passes;
};

/* NULL unless the workload is one of these. */
const struct pointwise_fusion *pointwise_fusion_of(const struct workload *workload);

static inline size_t pointwise_elements(const struct problem *problem)
{
    return problem->batch * problem->out;
}

#endif
