/* Every workload, by device. */
#ifndef WORKLOADS_CATALOG_H
#define WORKLOADS_CATALOG_H

#include "workloads/workload.h"

enum { MAX_WORKLOADS = 32 };

/* Each is NAME_workload, defined in ops/ or providers/cuda/. They are listed in this order. */
// clang-format off
#define EACH_CPU_WORKLOAD(X) \
    X(forward) X(layer) X(dora) X(multi) X(mixed) X(merge) X(dora_merge) \
    X(backward) X(apply) X(ewc) X(fisher) X(cycle) \
    X(relu_add) X(add_mul) X(mul_add) X(sigmoid_mul) X(tanh_scale) X(add_relu_mul) \
    X(batch_norm) X(layer_norm) \
    X(null)
#define EACH_GPU_WORKLOAD(X) X(gpu_forward) X(gpu_layer) X(gpu_mixed) X(gpu_merge)
// clang-format on

#define DECLARE_WORKLOAD(name) extern const struct workload name##_workload;
EACH_CPU_WORKLOAD(DECLARE_WORKLOAD)
EACH_GPU_WORKLOAD(DECLARE_WORKLOAD)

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
    char weak_baseline[192]; /* empty; or why it is slower than it could be, and the fix */
};

#endif
