#include "cuda/ceilings.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/sizes.h"
#include "cuda/kernels.h"
#include "cuda/session.h"
#include "cuda/timer.h"

enum { MATRIX_SIZE = 4096, READ_THREADS = 512, READS_IN_FLIGHT = 4 };

struct reading {
    cudaStream_t stream;
    void *data;
    size_t vectors;
    unsigned passes, blocks;
};

static bool enqueue_reading(const void *context, size_t copy, struct error *error)
{
    (void)copy;
    struct reading reading = *(const struct reading *)context;
    void *arguments[] = {&reading.data, &reading.vectors, &reading.passes, &reading.data};
    return device_check(cudaLaunchKernel(kernel_read(), (dim3){reading.blocks, 1, 1},
                                         (dim3){READ_THREADS, 1, 1}, arguments, 0, reading.stream),
                        "measure the GPU's bandwidth", error);
}

/* Reads about 8 GiB, in passes over about `bytes` of random values. */
static bool measure_reading(struct timer *timer, const struct cuda_device *device,
                            const float *values, size_t bytes, double *bytes_per_s,
                            struct error *error)
{
    struct reading reading = {.stream = timer->stream,
                              .blocks = device->multiprocessors *
                                        (device->multiprocessor_threads / READ_THREADS)};
    const size_t block_bytes = (size_t)READ_THREADS * READS_IN_FLIGHT * VECTOR_BYTES;
    bytes = size_round_up(bytes, reading.blocks * block_bytes);
    reading.vectors = bytes / VECTOR_BYTES;
    reading.passes = (unsigned)size_divide_up(8 * GIB, bytes);
    double ns = NAN;
    const bool done =
        device_allocate(&reading.data, bytes, error) &&
        device_upload(reading.data, values, block_bytes, bytes / block_bytes, error) &&
        timer_best(timer, (struct work){enqueue_reading, &reading}, &ns, error);
    (void)cudaFree(reading.data);
    *bytes_per_s = (double)bytes * reading.passes / ns * NS_PER_S;
    return done;
}

/* A large square product on cuBLAS. Zeros would run faster than real data. */
static bool measure_peak(enum cuda_type type, const float *values, double *flops_per_s,
                         struct error *error)
{
    const size_t size = MATRIX_SIZE;
    const struct cuda_problem problem = {
        CUDA_LAYER, type, size, size, 1, size, 1, &size, .graph = true, .x = values, .w = values};
    struct cuda_session *session = session_open(&problem, error);
    if (!session)
        return false;
    struct cuda_kernel kernel;
    struct cuda_variant *dense =
        session_prepare(session, CUDA_DENSE, &(struct cuda_knobs){0}, &kernel, error);
    double call_ns[8];
    const bool done =
        dense && session_time(dense, &(struct cuda_burst){1, 4, COUNT_OF(call_ns)}, call_ns, error);
    session_close(session);
    *flops_per_s = 0;
    for (size_t i = 0; done && i < COUNT_OF(call_ns); i++)
        *flops_per_s = fmax(*flops_per_s, 2 * pow(MATRIX_SIZE, 3) / call_ns[i] * NS_PER_S);
    return done;
}

bool ceilings_measure(struct cuda_ceilings *ceilings, struct error *error)
{
    struct cuda_device device;
    if (!device_describe(&device, error))
        return false;
    const size_t count = (size_t)MATRIX_SIZE * MATRIX_SIZE;
    float *values = error_calloc(count * sizeof *values, error);
    if (!values)
        return false;
    random_fill(&(struct random){1}, values, count, 1);

    struct timer timer = {0};
    const bool done = timer_open(&timer, false, 1, error) &&
                      measure_reading(&timer, &device, values, size_min(GIB, device.free_bytes / 2),
                                      &ceilings->memory_bytes_per_s, error) &&
                      measure_reading(&timer, &device, values, device.l2_bytes / 4,
                                      &ceilings->l2_bytes_per_s, error) &&
                      measure_peak(CUDA_F32, values, &ceilings->flops_per_s[CUDA_F32], error) &&
                      measure_peak(CUDA_BF16, values, &ceilings->flops_per_s[CUDA_BF16], error);
    timer_close(&timer);
    free(values);
    return done;
}
