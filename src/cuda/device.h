/* The GPU itself: its properties, its memory, and CUDA's errors. */
#ifndef CUDA_DEVICE_H
#define CUDA_DEVICE_H

#include <cuda_runtime_api.h>

#include "cuda/module.h"

/* False, with a message, unless `status` is success. `doing` goes after "cannot". */
bool device_check(cudaError_t status, const char *doing, struct error *error);

bool device_describe(struct cuda_device *device, struct error *error);

/* Whether the kernels, as built and on this card, have clusters and can start early. */
bool device_has_hopper_kernels(bool *has, struct error *error);

bool device_allocate(void **memory, size_t bytes, struct error *error);

/* Fills `count` pieces of `bytes` with `piece`, and waits until they are there. */
bool device_upload(void *memory, const void *piece, size_t bytes, size_t count,
                   struct error *error);

#endif
