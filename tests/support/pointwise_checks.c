#include "support/pointwise_checks.h"

#include <float.h>
#include <math.h>

#include "base/sizes.h"
#include "kernels/family.h"
#include "workloads/verify/pointwise_reference.h"

static const struct {
    const char *name;
    void (*run)(const struct loraprof_context *, const struct pointwise *);
} ways[] = {{"separate element-wise steps", pointwise_separate},
            {"fused element-wise steps", pointwise_fused}};

/* The trial's `in` is the operation, so that a failure names it. */
static struct pointwise begin(struct trial *trial, enum pointwise_operation operation, size_t rows,
                              size_t columns)
{
    trial_begin(trial, operation, columns, 0, rows);
    trial->context.scratch =
        trial_bytes(trial, size_max(1, pointwise_scratch_bytes(operation, rows, columns)));
    struct pointwise work = {operation, rows, columns, .factor = 1};
    work.y = trial_floats(trial, rows * columns);
    work.z = trial_floats(trial, rows * columns);
    work.gamma = trial_floats(trial, columns);
    work.beta = trial_floats(trial, columns);
    work.mean = trial_floats(trial, columns);
    return work;
}

static const float *run(struct trial *trial, struct pointwise work, size_t way)
{
    work.out = trial_poisoned(trial, work.rows * work.columns);
    EACH_THREAD(trial) ways[way].run(&trial->context, &work);
    return work.out;
}

static const double *expected_of(struct trial *trial, const struct pointwise *work)
{
    double *const expected = trial_doubles(trial, NULL, work->rows * work->columns);
    pointwise_reference(work, expected);
    return expected;
}

/* x climbs from `offset` to twice that, so that parts of a row differ in their means. */
static void check_operation(struct trial *trial, enum pointwise_operation operation, size_t rows,
                            size_t columns, float offset)
{
    const size_t count = rows * columns;
    struct pointwise work = begin(trial, operation, rows, columns);
    float *const x = trial_floats(trial, count), *const variance = trial_floats(trial, columns);
    for (size_t i = 0; i < count; i++)
        x[i] += offset * (1 + (float)i / (float)count);
    for (size_t i = 0; i < columns; i++)
        variance[i] = fabsf(variance[i]);
    work.x = x;
    work.variance = variance;
    work.factor = -2.5f;
    const double *const expected = expected_of(trial, &work);
    for (size_t way = 0; way < COUNT_OF(ways); way++)
        trial_expect(trial, ways[way].name, run(trial, work, way), expected, count);
    trial_end(trial);
}

static bool is_close(float actual, double expected)
{
    return isnan(expected)
               ? isnan(actual)
               : fabs((double)actual - expected) <= 1e-6 * fabs(expected) + (double)FLT_MIN;
}

/* Each element must be right by itself, at every magnitude. For batch-norm the variance varies. */
static void check_extremes(struct trial *trial, enum pointwise_operation operation)
{
    static const float edges[] = {0, -0.0f, NAN, FLT_MAX, -FLT_MAX, INFINITY, -INFINITY};
    enum { COUNT = 4000, EXPONENTS = 277, LEAST_EXPONENT = -149 };
    struct pointwise work = begin(trial, operation, 1, COUNT);
    float *const values = trial_floats(trial, COUNT), *const zeros = trial_floats(trial, COUNT);
    const bool is_norm = operation == POINTWISE_BATCH_NORM;
    for (size_t i = 0; i < COUNT; i++) {
        const int exponent = i % 2 ? (int)(i / 2 % EXPONENTS) + LEAST_EXPONENT : (int)(i / 2 % 8);
        values[i] = ldexpf(is_norm ? fabsf(values[i]) : values[i], exponent);
        zeros[i] = 0;
    }
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        values[i] = is_norm && (edges[i] < 0 || isinf(edges[i])) ? 1 : edges[i];
    work.x = is_norm ? work.y : values;
    work.variance = values;
    work.mean = work.beta = zeros;
    const double *const expected = expected_of(trial, &work);
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        const float *const actual = run(trial, work, way);
        for (size_t i = 0; i < COUNT; i++)
            trial_require(trial, "an extreme element", is_close(actual[i], expected[i]));
    }
    trial_end(trial);
}

void check_pointwise(struct trial *trial)
{
    for (enum pointwise_operation operation = 0; operation < POINTWISE_COUNT; operation++) {
        for (size_t columns = 1; columns < 150; columns += columns <= PANEL ? 1 : 13)
            check_operation(trial, operation, 1 + random_below(&trial->random, 3), columns, 0);
        check_operation(trial, operation, 67, 19, 0);
        check_operation(trial, operation, 2, 5003, 10);
    }
    check_extremes(trial, POINTWISE_SIGMOID_MUL);
    check_extremes(trial, POINTWISE_TANH_SCALE);
    check_extremes(trial, POINTWISE_BATCH_NORM);
}
