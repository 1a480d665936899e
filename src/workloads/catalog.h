#ifndef WORKLOADS_CATALOG_H
#define WORKLOADS_CATALOG_H

#include "workloads/workload.h"

enum { MAX_WORKLOADS = 32 };

extern const struct workload forward_workload, layer_workload, dora_workload, multi_workload,
    mixed_workload, merge_workload, dora_merge_workload, backward_workload, apply_workload,
    ewc_workload, fisher_workload, cycle_workload, null_workload;
extern const struct workload relu_add_workload, add_mul_workload, mul_add_workload,
    sigmoid_mul_workload, tanh_scale_workload, add_relu_mul_workload, batch_norm_workload,
    layer_norm_workload;
extern const struct workload gpu_forward_workload, gpu_layer_workload, gpu_mixed_workload,
    gpu_merge_workload;

/* A device's workloads in order, then NULL. */
const struct workload *catalog_at(enum device device, size_t index);
size_t catalog_count(enum device device);

/* Gives the workload's index, or an error with the nearest name. */
bool catalog_find(enum device device, const char *name, size_t *index, struct error *error);

/* The hardware and the baseline library that a device's rows are labelled with. */
struct device_facts {
    char processor[96];
    char blas[48]; /* name and version */
    char blas_core[32];
    char weak_baseline[192]; /* empty; or why the baseline is slower than it could be, and the mend
                              */
};

#endif
