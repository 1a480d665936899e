#include "workloads/verify/pointwise_reference.h"

#include <math.h>

struct statistics {
    double mean, variance;
};

static struct statistics statistics_of(const float *x, size_t count)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)x[i];
    const double mean = sum / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += ((double)x[i] - mean) * ((double)x[i] - mean);
    return (struct statistics){mean, squares / (double)count};
}

static void normalise_row(const struct pointwise *work, const float *x, double *expected)
{
    struct statistics statistics = statistics_of(x, work->columns);
    for (size_t i = 0; i < work->columns; i++) {
        if (work->operation == POINTWISE_BATCH_NORM)
            statistics = (struct statistics){(double)work->mean[i], (double)work->variance[i]};
        const double deviation = sqrt(statistics.variance + (double)NORM_EPSILON);
        expected[i] = ((double)x[i] - statistics.mean) / deviation * (double)work->gamma[i] +
                      (double)work->beta[i];
    }
}

static double element_at(const struct pointwise *work, size_t i)
{
    const double x = (double)work->x[i];
    switch (work->operation) {
    case POINTWISE_RELU_ADD:
        return fmax(0, x + (double)work->y[i]);
    case POINTWISE_ADD_MUL:
        return (x + (double)work->y[i]) * (double)work->z[i];
    case POINTWISE_MUL_ADD:
        return x * (double)work->y[i] + (double)work->z[i];
    case POINTWISE_SIGMOID_MUL:
        return (double)work->y[i] / (1 + exp(-x));
    case POINTWISE_TANH_SCALE:
        return (double)work->factor * tanh(x);
    default:
        return fmax(0, x + (double)work->y[i]) * (double)work->z[i];
    }
}

void pointwise_reference(const struct pointwise *work, double *expected)
{
    const size_t count = work->rows * work->columns;
    if (work->operation == POINTWISE_BATCH_NORM || work->operation == POINTWISE_LAYER_NORM) {
        for (size_t first = 0; first < count; first += work->columns)
            normalise_row(work, work->x + first, expected + first);
    } else {
        for (size_t i = 0; i < count; i++)
            expected[i] = element_at(work, i);
    }
}
