/* A LoRA kernel for loraprof. It is right, and slow: make it fast. */
#if __has_include("loraprof_plugin.h")
#include "loraprof_plugin.h"
#else
#include <loraprof/plugin.h>
#endif

/* `loraprof tune --plugin` searches these. The first value of each is its default. */
static int sums;
const struct loraprof_knob loraprof_plugin_knobs[] = {LORAPROF_KNOB(sums, 1, 2), {0}};

static float dot(const float *a, const float *b, size_t count)
{
    float sum = 0, other = 0;
    size_t i = 0;
    for (; sums == 2 && i + 1 < count; i += 2) {
        sum += a[i] * b[i];
        other += a[i + 1] * b[i + 1];
    }
    for (sum += other; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Room for one row of x A^T. Packed weights would go here too, from a prepare(). */
static size_t state_bytes(const struct loraprof_case *problem)
{
    return problem->rank * sizeof(float);
}

/* y += s (x A^T) B^T */
static void forward(const struct loraprof_case *problem, const float *x, float *y)
{
    const size_t in = problem->in, out = problem->out, rank = problem->rank;
    float *const narrow = problem->state;
    for (size_t row = 0; row < problem->batch; row++) {
        for (size_t k = 0; k < rank; k++)
            narrow[k] = problem->scale * dot(x + row * in, problem->a + k * in, in);
        for (size_t j = 0; j < out; j++)
            y[row * out + j] += dot(narrow, problem->b + j * rank, rank);
    }
}

/* y = x W^T + s (x A^T) B^T */
static void layer(const struct loraprof_case *problem, const float *x, float *y)
{
    const size_t in = problem->in, out = problem->out;
    for (size_t row = 0; row < problem->batch; row++)
        for (size_t j = 0; j < out; j++)
            y[row * out + j] = dot(x + row * in, problem->w + j * in, in);
    forward(problem, x, y);
}

/* dA += s (dy B)^T x;  dB += s dy^T (x A^T);  dx += s (dy B) A */
void loraprof_plugin_backward(const struct loraprof_case *problem, const float *x, const float *dy,
                              const struct loraprof_gradients *gradients)
{
    const size_t in = problem->in, out = problem->out, rank = problem->rank;
    for (size_t row = 0; row < problem->batch; row++, x += in, dy += out) {
        for (size_t k = 0; k < rank; k++) {
            const float down = problem->scale * dot(x, problem->a + k * in, in);
            float back = 0;
            for (size_t j = 0; j < out; j++) {
                back += problem->scale * dy[j] * problem->b[j * rank + k];
                gradients->db[j * rank + k] += dy[j] * down;
            }
            for (size_t i = 0; i < in; i++)
                gradients->da[k * in + i] += back * x[i];
            for (size_t i = 0; gradients->dx && i < in; i++)
                gradients->dx[row * in + i] += back * problem->a[k * in + i];
        }
    }
}

const struct loraprof_plugin loraprof_plugin = {
    .version = LORAPROF_PLUGIN_VERSION,
    .name = "plain loops",
    .forward = forward,
    .layer = layer,
    .state_bytes = state_bytes,
};
