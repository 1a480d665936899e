/*
 * LoRA on oneDNN's sgemm, as a loraprof plugin:
 *
 *   cc -O2 -shared -fPIC -Iinclude examples/onednn.c -o onednn.so -ldnnl
 *   loraprof run --plugin onednn.so
 */
#include <dnnl.h>
#include <loraprof/plugin.h>

/* result = scale x left M^T + keep x result, where M is outputs x depth. */
static void multiply(size_t rows, size_t outputs, size_t depth, float scale, const float *left,
                     const float *m, float keep, float *result)
{
    const dnnl_dim_t n = (dnnl_dim_t)outputs, k = (dnnl_dim_t)depth;
    dnnl_sgemm('N', 'T', (dnnl_dim_t)rows, n, k, scale, left, k, m, k, keep, result, n);
}

/* The state is x A^T, and then B^T, which suits a product this shallow better than B does. */
static size_t state_bytes(const struct loraprof_case *problem)
{
    return (problem->batch + problem->out) * problem->rank * sizeof(float);
}

static float *b_transposed(const struct loraprof_case *problem)
{
    return (float *)problem->state + problem->batch * problem->rank;
}

static bool prepare(const struct loraprof_case *problem)
{
    for (size_t j = 0; j < problem->out; j++)
        for (size_t k = 0; k < problem->rank; k++)
            b_transposed(problem)[k * problem->out + j] = problem->b[j * problem->rank + k];
    return true;
}

static void forward(const struct loraprof_case *problem, const float *x, float *y)
{
    const dnnl_dim_t out = (dnnl_dim_t)problem->out, rank = (dnnl_dim_t)problem->rank;
    multiply(problem->batch, problem->rank, problem->in, problem->scale, x, problem->a, 0,
             problem->state);
    dnnl_sgemm('N', 'N', (dnnl_dim_t)problem->batch, out, rank, 1, problem->state, rank,
               b_transposed(problem), out, 1, y, out);
}

static void layer(const struct loraprof_case *problem, const float *x, float *y)
{
    multiply(problem->batch, problem->out, problem->in, 1, x, problem->w, 0, y);
    forward(problem, x, y);
}

const struct loraprof_plugin loraprof_plugin = {
    .version = LORAPROF_PLUGIN_VERSION,
    .name = "oneDNN sgemm",
    .forward = forward,
    .layer = layer,
    .state_bytes = state_bytes,
    .prepare = prepare,
};
