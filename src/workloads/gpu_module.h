/* Loads the optional CUDA module. */
#ifndef WORKLOADS_GPU_MODULE_H
#define WORKLOADS_GPU_MODULE_H

#include "cuda/module.h"
#include "workloads/catalog.h"

/* Names a file to load in place of the module beside the program or the installed one. */
#define GPU_MODULE_VARIABLE "LORAPROF_CUDA_MODULE"

/* NULL, with what is missing. The module stays loaded, since CUDA's threads run its libraries. */
const struct cuda_module *gpu_module_load(struct error *error);

/* Starts CUDA, or says why that cannot be done. */
bool gpu_describe(struct device_facts *facts, struct error *error);

#endif
