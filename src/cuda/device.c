#include "cuda/device.h"

#include <cublasLt.h>

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "cuda/kernels.h"

enum { OLDEST_CAPABILITY = 80, HOPPER_CAPABILITY = 90 };

bool device_check(cudaError_t status, const char *doing, struct error *error)
{
    if (status == cudaSuccess)
        return true;
    /*
     * Clears the error, so that the next case starts afresh. A lost device's error cannot be
     * cleared.
     */
    (void)cudaGetLastError();
    return FAIL(error, "cannot %s: %s (%s)", doing, cudaGetErrorString(status),
                cudaGetErrorName(status));
}

static bool find_device(int *index, struct error *error)
{
    const cudaError_t status = cudaGetDevice(index);
    if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary)
        return FAIL(error, "no NVIDIA driver for CUDA %d is installed: install one, or use the CPU",
                    CUDART_VERSION / 1000);
    if (status == cudaErrorNoDevice)
        return FAIL(error, "no NVIDIA GPU is visible: check nvidia-smi and CUDA_VISIBLE_DEVICES");
    return device_check(status, "reach the GPU", error);
}

bool device_describe(struct cuda_device *device, struct error *error)
{
    int index;
    struct cudaDeviceProp card;
    if (!find_device(&index, error) ||
        !device_check(cudaGetDeviceProperties(&card, index), "describe the GPU", error))
        return false;
    *device = (struct cuda_device){
        .capability = (unsigned)(card.major * 10 + card.minor),
        .multiprocessors = (unsigned)card.multiProcessorCount,
        .multiprocessor_threads = (unsigned)card.maxThreadsPerMultiProcessor,
        .l2_bytes = (size_t)card.l2CacheSize,
        .block_shared_bytes = card.sharedMemPerBlockOptin,
    };
    text_copy(device->name, sizeof device->name, card.name);
    if (device->capability < OLDEST_CAPABILITY)
        return FAIL(error, "the %s has compute capability %d.%d: use a card with 8.0 or later",
                    card.name, card.major, card.minor);

    const size_t version = cublasLtGetVersion();
    text_format(device->cublas_version, sizeof device->cublas_version, "%zu.%zu.%zu",
                version / 10000, version / 100 % 100, version % 100);
    size_t total_bytes;
    return device_check(cudaMemGetInfo(&device->free_bytes, &total_bytes), "use the GPU", error);
}

bool device_has_hopper_kernels(bool *has, struct error *error)
{
    struct cudaFuncAttributes built;
    if (!device_check(cudaFuncGetAttributes(&built, kernel_shrink((struct kernel_build){0})),
                      "load the kernels", error))
        return false;
    *has = built.ptxVersion >= HOPPER_CAPABILITY;
    return true;
}

bool device_allocate(void **memory, size_t bytes, struct error *error)
{
    const cudaError_t status = cudaMalloc(memory, bytes);
    size_t free_bytes, total_bytes;
    if (device_check(status, "allocate GPU memory", error))
        return true;
    *memory = NULL;
    if (status == cudaErrorMemoryAllocation &&
        cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess)
        error_format(error,
                     "out of GPU memory: an operand needs %s and %s is free; use a smaller shape",
                     units_bytes((double)bytes).text, units_bytes((double)free_bytes).text);
    return false;
}

bool device_upload(void *memory, const void *piece, size_t bytes, size_t count, struct error *error)
{
    cudaError_t status = cudaMemcpy(memory, piece, bytes, cudaMemcpyHostToDevice);
    for (size_t done = 1; done < count && status == cudaSuccess; done *= 2)
        status = cudaMemcpy((char *)memory + done * bytes, memory,
                            size_min(done, count - done) * bytes, cudaMemcpyDeviceToDevice);
    if (status == cudaSuccess)
        status = cudaStreamSynchronize(NULL);
    return device_check(status, "copy to the GPU", error);
}
