#include "cuda/session.h"

#include <math.h>
#include <stdlib.h>

#include "cuda/baseline.h"
#include "cuda/tuned.h"

struct cuda_variant {
    struct cuda_session *session;
    struct cuda_variant *next;
    struct work work;
    struct baseline baseline;
    struct tuned tuned;
};

struct cuda_session {
    struct cuda_device device;
    struct operands operands;
    struct timer timer;
    struct blas_library library;
    struct cuda_variant *variants;
};

struct cuda_session *session_open(const struct cuda_problem *problem, struct error *error)
{
    struct cuda_session *session = error_calloc(sizeof *session, error);
    if (!session)
        return NULL;
    if (device_describe(&session->device, error) &&
        operands_open(&session->operands, problem, session->device.l2_bytes, error) &&
        timer_open(&session->timer, problem->graph, session->operands.copies, error) &&
        blas_open(&session->library, &session->timer, error))
        return session;
    session_close(session);
    return NULL;
}

struct cuda_variant *session_prepare(struct cuda_session *session, enum cuda_method method,
                                     const struct cuda_knobs *knobs, struct cuda_kernel *kernel,
                                     struct error *error)
{
    struct cuda_variant *variant = error_calloc(sizeof *variant, error);
    if (!variant)
        return NULL;
    variant->session = session;
    variant->next = session->variants;
    session->variants = variant;

    *kernel = (struct cuda_kernel){
        .occupancy = NAN, .pack_ns = NAN, .timer_ns = session->timer.empty_sample_ns};
    bool ready;
    if (cuda_method_is_cublas(method)) {
        variant->work = baseline_work(&variant->baseline);
        ready = baseline_open(&variant->baseline, &session->library, &session->operands, method,
                              kernel, error);
    } else {
        variant->work = tuned_work(&variant->tuned);
        variant->tuned.stream = session->timer.stream;
        ready = tuned_open(&variant->tuned, &session->operands, &session->device, method, *knobs,
                           kernel, error);
    }
    return ready ? variant : NULL;
}

bool session_run(struct cuda_variant *variant, float *output, struct error *error)
{
    struct cuda_session *session = variant->session;
    return operands_set_output(&session->operands, output, error) &&
           timer_call_once(&session->timer, variant->work, error) &&
           operands_get_output(&session->operands, output, error);
}

bool session_time(struct cuda_variant *variant, const struct cuda_burst *burst, double *call_ns,
                  struct error *error)
{
    return timer_burst(&variant->session->timer, variant->work, burst, call_ns, error);
}

void session_close(struct cuda_session *session)
{
    blas_close(&session->library);
    timer_close(&session->timer);
    while (session->variants) {
        struct cuda_variant *variant = session->variants;
        session->variants = variant->next;
        baseline_close(&variant->baseline);
        tuned_close(&variant->tuned);
        free(variant);
    }
    operands_close(&session->operands);
    free(session);
}
