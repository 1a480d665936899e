/* A GPU module that computes on the CPU. STAND_IN_FAULT names a way for it to go wrong. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cuda/bf16.h"
#include "cuda/module.h"
#include "gpu_stand_in.h"

enum { MOST_VARIANTS = 32 };

struct cuda_variant {
    struct cuda_session *session;
    enum cuda_method method;
    struct cuda_knobs knobs;
};

struct cuda_session {
    struct cuda_problem problem;
    struct cuda_variant variants[MOST_VARIANTS];
    size_t variant_count;
    size_t bursts;
};

static bool has_fault(const char *name)
{
    const char *const fault = getenv(STAND_IN_FAULT);
    return fault && strcmp(fault, name) == 0;
}

static bool describe(struct cuda_device *device, struct error *error)
{
    *device = (struct cuda_device){"Stand-in GPU", 90, .l2_bytes = 4096, .cublas_version = "1.2.3"};
    return !has_fault("no-card") || FAIL(error, "no NVIDIA GPU is visible");
}

static bool measure_ceilings(struct cuda_ceilings *ceilings, struct error *error)
{
    *ceilings = (struct cuda_ceilings){1e9, 2e9, {1e12, 2e12}};
    return !has_fault("no-ceilings") || FAIL(error, "out of GPU memory");
}

static struct cuda_session *open_session(const struct cuda_problem *problem, struct error *error)
{
    if (has_fault("memory") && problem->rank > STAND_IN_MOST_RANK) {
        error_format(error, "out of GPU memory");
        return NULL;
    }
    struct cuda_session *const session = error_calloc(sizeof *session, error);
    if (session)
        session->problem = *problem;
    return session;
}

static struct cuda_variant *prepare(struct cuda_session *session, enum cuda_method method,
                                    const struct cuda_knobs *knobs, struct cuda_kernel *kernel,
                                    struct error *error)
{
    if (has_fault("no-cublas") && method == CUDA_BATCHED) {
        error_format(error, "cuBLAS failed");
        return NULL;
    }
    *kernel = (struct cuda_kernel){.occupancy = method == CUDA_CUBLAS ? (double)NAN : 0.25,
                                   .pack_ns = NAN,
                                   .timer_ns = STAND_IN_TIMER_NS};
    text_copy(kernel->name, sizeof kernel->name, knobs->no_clusters ? "two" : "one");
    struct cuda_variant *const variant = &session->variants[session->variant_count++];
    *variant = (struct cuda_variant){session, method, *knobs};
    return variant;
}

static float rounded(const struct cuda_problem *problem, float value)
{
    return problem->type == CUDA_BF16 ? bf16_widen(bf16_round(value)) : value;
}

static float dot(const float *left, const float *right, size_t step, size_t length)
{
    float sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += left[i] * right[i * step];
    return sum;
}

static void run_row(const struct cuda_problem *p, enum cuda_method method, size_t adapter,
                    const float *x, float *y)
{
    const bool adapted = !cuda_method_is_bare(method) && method != CUDA_MERGED;
    const float *const w = method == CUDA_MERGED ? p->merged : p->w;
    for (size_t j = 0; j < p->out; j++) {
        float sum = p->workload == CUDA_LAYER ? dot(x, w + j * p->in, 1, p->in) : y[j];
        for (size_t k = 0; adapted && k < p->rank; k++) {
            const float narrow = dot(x, p->a + (adapter * p->rank + k) * p->in, 1, p->in);
            sum += rounded(p, p->scale * narrow) * p->b[(adapter * p->out + j) * p->rank + k];
        }
        y[j] = rounded(p, sum);
    }
}

static bool run(struct cuda_variant *variant, float *output, struct error *error)
{
    (void)error;
    const struct cuda_problem *const p = &variant->session->problem;
    const bool ours = variant->method == CUDA_TUNED;
    const float before = output[0];
    if (p->workload == CUDA_MERGE) {
        for (size_t i = 0; i < p->out * p->in; i++) {
            const float term = dot(p->b + i / p->in * p->rank, p->a + i % p->in, p->in, p->rank);
            output[i] = rounded(p, output[i] + p->scale * term);
        }
    } else {
        for (size_t adapter = 0, row = 0; adapter < p->adapters; adapter++)
            for (size_t i = 0; i < p->group_rows[adapter]; i++, row++)
                run_row(p, variant->method, ours && has_fault("first-adapter") ? 0 : adapter,
                        p->x + row * p->in, output + row * p->out);
    }
    if (ours && has_fault("unwritten"))
        output[0] = before;
    if (ours && has_fault("one-wrong"))
        output[0] += 0.5f;
    return true;
}

static bool time_burst(struct cuda_variant *variant, const struct cuda_burst *burst,
                       double *call_ns, struct error *error)
{
    if (has_fault("lost") && ++variant->session->bursts > STAND_IN_BURSTS_BEFORE_LOSS)
        return FAIL(error, "cannot finish the work on the GPU");
    const double ours =
        variant->knobs.block_threads == 128 ? STAND_IN_OTHER_NS / 2.0 : STAND_IN_OTHER_NS;
    /* A large case takes longer, or it would be impossibly fast for the ceilings above. */
    const struct cuda_problem *const p = &variant->session->problem;
    const double stretch = fmax(1, (double)(p->in * p->out) / 4096);
    for (size_t i = 0; i < burst->samples; i++)
        call_ns[i] = stretch * (variant->method == CUDA_CUBLAS ? STAND_IN_CUBLAS_NS : ours);
    return true;
}

static void close_session(struct cuda_session *session)
{
    free(session);
}

__attribute__((visibility("default"))) const struct cuda_module loraprof_cuda = {
    CUDA_MODULE_VERSION, describe,     measure_ceilings, open_session, prepare, run,
    time_burst,          close_session};
