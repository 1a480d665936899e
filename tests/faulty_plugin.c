/* A plugin with one fault, chosen with -DFAULT=NAME. */
#include <loraprof/plugin.h>
#include <stdlib.h>
#include <string.h>

enum fault {
    NONE,
    FIRST_CALL_ONLY,
    STALE_SCRATCH,
    SKIPS_NOW_AND_THEN,
    WRONG_LATER,
    RARELY_AND_SLIGHTLY_WRONG,
    FOLDS_SCALE_INTO_B,
    WRITES_X_LATER,
    KEEPS_FIRST_INPUT,
    REMEMBERS,
};

#ifndef FAULT
#define FAULT NONE
#endif

static const enum fault fault = FAULT;

static float *writable(const float *values)
{
    float *result;
    memcpy(&result, &values, sizeof result);
    return result;
}

/* x Aᵀ for one row, then the last call's x. */
static size_t state_bytes(const struct loraprof_case *problem)
{
    return (problem->rank + problem->batch * problem->in) * sizeof(float);
}

static bool prepare(const struct loraprof_case *problem)
{
    for (size_t i = 0; fault == FOLDS_SCALE_INTO_B && i < problem->out * problem->rank; i++)
        writable(problem->b)[i] *= problem->scale;
    return true;
}

static float dot(const float *a, const float *b, size_t count)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void run_row(const struct loraprof_case *problem, const float *x, float *y)
{
    float *const narrow = problem->state;
    const float scale = fault == FOLDS_SCALE_INTO_B ? 1 : problem->scale;
    for (size_t k = 0; k < problem->rank; k++)
        narrow[k] = (fault == STALE_SCRATCH ? narrow[k] : 0) +
                    scale * dot(x, problem->a + k * problem->in, problem->in);
    for (size_t j = 0; j < problem->out; j++)
        y[j] = (problem->w ? dot(x, problem->w + j * problem->in, problem->in) : y[j]) +
               dot(narrow, problem->b + j * problem->rank, problem->rank);
}

static void kernel(const struct loraprof_case *problem, const float *x, float *y)
{
    static size_t calls;
    float *const last_x = (float *)problem->state + problem->rank;
    const size_t x_bytes = problem->batch * problem->in * sizeof *x;
    calls++;
    if ((fault == FIRST_CALL_ONLY && calls > 1) || (fault == SKIPS_NOW_AND_THEN && calls % 97 == 0))
        return;
    if (fault == REMEMBERS && memcmp(last_x, x, x_bytes) == 0)
        abort();
    if (fault == WRITES_X_LATER && calls == 500)
        writable(x)[0] = 0;
    if (fault != KEEPS_FIRST_INPUT || calls == 1)
        memcpy(last_x, x, x_bytes);
    for (size_t row = 0; row < problem->batch; row++)
        run_row(problem, last_x + row * problem->in, y + row * problem->out);
    if (fault == RARELY_AND_SLIGHTLY_WRONG && calls % 15000 == 0)
        y[0] += 0.02f;
    if (fault == WRONG_LATER && calls == 300)
        y[2 * problem->out + 7] += 0.1f;
}

const struct loraprof_plugin loraprof_plugin = {
    .version = LORAPROF_PLUGIN_VERSION,
    .forward = kernel,
    .layer = kernel,
    .state_bytes = state_bytes,
    .prepare = prepare,
};
