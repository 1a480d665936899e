#include "decoder/random_weights.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"

/* B is scaled down to match, so this changes neither times nor logits. */
#define ADAPTER_SCALE 2

/*
 * Row i of a matrix is one buffer of noise from element i x ROW_SHIFT on. Such rows are as
 * uncorrelated as fresh ones, and take a small part of the time and memory.
 */
enum { ROW_SHIFT = 7 };

/* The base weights are tensor 0 of their layer, and adapter i is tensor i + 1. */
static struct random random_for(const struct random_weights *settings, size_t block,
                                enum projection projection, size_t tensor)
{
    struct random random = {settings->seed};
    random.state = random_next(&random) ^
                   ((block * PROJECTION_COUNT + projection) * (MAX_ADAPTERS + 1) + tensor);
    return (struct random){random_next(&random)};
}

/*
 * For free(), or NULL. A sum of four uniform numbers is bell-shaped like trained weights, which
 * matters to the quantisation error.
 */
static float *make_noise(struct random *random, size_t rows, size_t columns, double stddev,
                         struct error *error)
{
    const size_t count = rows * ROW_SHIFT + columns;
    const float step = (float)(stddev * sqrt(3) / 65536);
    float *const noise = error_calloc(count * sizeof *noise, error);
    for (size_t i = 0; noise && i < count; i++) {
        const uint64_t bits = random_next(random);
        const int sum = (int16_t)bits + (int16_t)(bits >> 16) + (int16_t)(bits >> 32) +
                        (int16_t)(bits >> 48) + 2;
        noise[i] = step * (float)sum;
    }
    return noise;
}

static struct loraprof_matrix matrix_of(const float *noise)
{
    return (struct loraprof_matrix){noise, ROW_SHIFT, 1};
}

/* Outputs get their inputs' variance, and all blocks together add about 1 to the residual's. */
static double stddev_of(const struct random_weights *settings, enum projection projection,
                        size_t in)
{
    const bool adds_to_residual = projection == PROJECT_OUTPUT || projection == PROJECT_DOWN;
    return 1 / sqrt((double)(in * (adds_to_residual ? 2 * settings->blocks : 1)));
}

static bool read_weights(const void *settings, size_t block, enum projection projection,
                         const struct loraprof_weights *weights, float *norm, struct error *error)
{
    struct random random = random_for(settings, block, projection, 0);
    float *const w = make_noise(&random, weights->out, weights->in,
                                stddev_of(settings, projection, weights->in), error);
    if (!w)
        return false;
    loraprof_weights_pack(weights, matrix_of(w));
    free(w);
    for (size_t i = 0; norm && i < weights->in; i++)
        norm[i] = (float)(0.75 + 0.5 * random_unit(&random));
    return true;
}

static bool read_adapter(const void *context, size_t block, enum projection projection,
                         size_t index, struct loraprof_adapter *adapter, enum loraprof_dtype dtype,
                         struct error *error)
{
    const struct random_weights *const settings = context;
    const size_t rank = adapter->rank;
    struct random random = random_for(settings, block, projection, index + 1);
    float *const a =
        make_noise(&random, rank, adapter->in, stddev_of(settings, projection, adapter->in), error);
    float *const b =
        make_noise(&random, adapter->out, rank,
                   settings->adapter_size / (ADAPTER_SCALE * sqrt((double)rank)), error);
    const bool is_made = a && b;
    adapter->scale = ADAPTER_SCALE;
    if (is_made)
        loraprof_adapter_pack_as(adapter, dtype, matrix_of(a), matrix_of(b));
    free(a);
    free(b);
    return is_made;
}

struct weight_source random_weights_source(const struct random_weights *settings)
{
    return (struct weight_source){settings, read_weights, read_adapter};
}
