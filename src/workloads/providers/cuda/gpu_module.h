/* Loads the optional CUDA module. */
#ifndef WORKLOADS_PROVIDERS_CUDA_GPU_MODULE_H
#define WORKLOADS_PROVIDERS_CUDA_GPU_MODULE_H

#include "cuda/module.h"
#include "workloads/catalog.h"

/* Names a file to load in place of the module beside the program or the installed one. */
#define GPU_MODULE_VARIABLE "LORAPROF_CUDA_MODULE"

/* NULL, with what is missing. The module stays loaded, since CUDA's threads run its libraries. */
const struct cuda_module *gpu_module_load(struct error *error);

/* Starts CUDA, or says why that cannot be done. */
bool gpu_describe(struct device_facts *facts, struct error *error);

/* What is learnt on one card, with one kind of launch, holds for no other. Empty for the CPU. */
struct gpu_key {
    char text[GPU_NAME_SIZE + 16];
};

struct gpu_key gpu_key_of(const struct workload *workload, const struct problem *problem);

/* Takes some seconds. `limits` stays as it is if the card cannot be measured. */
void gpu_measure_limits(struct gpu_limits *limits);

#endif
