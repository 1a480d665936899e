/* Helper kernels for timing and for measuring bandwidth. */
#include "cuda/kernels.h"

/* It times out, because a host whose launch queue is full could never open the gate. */
static __global__ void gate(const volatile unsigned *opened, unsigned ticket)
{
    const long long patience_cycles = 20000000, start = clock64();
    while (int(*opened - ticket) < 0 && clock64() - start < patience_cycles)
        ;
}

/* `vectors` is a multiple of four times the grid's threads. The loads bypass L1. */
static __global__ void read_all(const uint4 *data, size_t vectors, unsigned passes, unsigned *sink)
{
    const size_t threads = size_t(gridDim.x) * blockDim.x;
    unsigned mixed = 0;
    for (unsigned pass = 0; pass < passes; pass++)
        for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < vectors; i += 4 * threads)
            for (int j = 0; j < 4; j++) {
                const uint4 vector = __ldcg(data + i + j * threads);
                mixed += vector.x ^ vector.y ^ vector.z ^ vector.w;
            }
    if (mixed == 1)
        *sink = mixed;
}

const void *kernel_gate(void)
{
    return (const void *)gate;
}

const void *kernel_read(void)
{
    return (const void *)read_all;
}
