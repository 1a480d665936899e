/* What one call of a workload amounts to, whoever provides its row. */
#ifndef WORKLOADS_OPS_WORK_H
#define WORKLOADS_OPS_WORK_H

#include "workloads/workload.h"

/* It takes the weights and their gradients to be plain f32. */
void backward_count_work(const struct problem *problem, bool is_cycle, struct variant_facts *facts);

/* For W in facts->dtype. It leaves `weight_bytes` alone. */
void merge_count_work(const struct problem *problem, bool is_dora, struct variant_facts *facts);

#endif
