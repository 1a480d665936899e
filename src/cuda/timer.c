#include "cuda/timer.h"

#include <math.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "cuda/kernels.h"

static const char timing[] = "time the GPU";

static bool enqueue_nothing(const void *context, size_t copy, struct error *error)
{
    (void)context, (void)copy, (void)error;
    return true;
}

bool timer_open(struct timer *timer, bool graph, size_t copies, struct error *error)
{
    timer->copies = copies;
    cudaError_t status = cudaStreamCreateWithFlags(&timer->stream, cudaStreamNonBlocking);
    for (size_t i = 0; i < TIMER_SAMPLES_IN_FLIGHT; i++)
        for (size_t end = 0; end < 2 && status == cudaSuccess; end++)
            status = cudaEventCreate(&timer->events[i][end]);
    if (status == cudaSuccess)
        status = cudaHostAlloc(&timer->gate, sizeof(atomic_uint), cudaHostAllocMapped);
    if (!device_check(status, timing, error))
        return false;
    atomic_init((atomic_uint *)timer->gate, timer->ticket);
    if (!timer_best(timer, (struct work){enqueue_nothing, NULL}, &timer->empty_sample_ns, error))
        return false;
    timer->graph = graph;
    return true;
}

void timer_close(struct timer *timer)
{
    if (!timer->stream)
        return;
    (void)cudaStreamSynchronize(timer->stream);
    for (size_t i = 0; i < TIMER_SAMPLES_IN_FLIGHT; i++)
        for (size_t end = 0; end < 2 && timer->events[i][end]; end++)
            (void)cudaEventDestroy(timer->events[i][end]);
    (void)cudaFreeHost(timer->gate);
    (void)cudaStreamDestroy(timer->stream);
}

static bool enqueue_calls(struct timer *timer, struct work work, size_t calls, struct error *error)
{
    for (size_t i = 0; i < calls; i++) {
        if (!work.enqueue(work.context, timer->next_copy, error))
            return false;
        timer->next_copy = (timer->next_copy + 1) % timer->copies;
    }
    return true;
}

/* Replaces `*replay` by a graph of the next calls. One that is still running ends first. */
static bool capture(struct timer *timer, struct work work, size_t calls, cudaGraphExec_t *replay,
                    struct error *error)
{
    const char *doing = "capture a CUDA graph";
    if (*replay)
        (void)cudaGraphExecDestroy(*replay);
    *replay = NULL;
    if (!device_check(cudaStreamBeginCapture(timer->stream, cudaStreamCaptureModeThreadLocal),
                      doing, error))
        return false;
    const bool enqueued = enqueue_calls(timer, work, calls, error);
    cudaGraph_t graph = NULL;
    cudaError_t status = cudaStreamEndCapture(timer->stream, &graph);
    if (enqueued && status == cudaSuccess)
        status = cudaGraphInstantiateWithFlags(replay, graph, 0);
    if (enqueued && status == cudaSuccess)
        status = cudaGraphUpload(*replay, timer->stream);
    if (graph)
        (void)cudaGraphDestroy(graph);
    struct error lesser;
    return device_check(status, doing, enqueued ? error : &lesser) && enqueued;
}

/* A gate kernel holds the GPU until the whole sample is queued, so launch time is not measured. */
static bool enqueue_sample(struct timer *timer, struct work work, size_t calls,
                           cudaGraphExec_t replay, cudaEvent_t *events, struct error *error)
{
    const dim3 one = {1, 1, 1};
    timer->ticket++;
    void *arguments[] = {&timer->gate, &timer->ticket};
    const bool queued =
        device_check(cudaLaunchKernel(kernel_gate(), one, one, arguments, 0, timer->stream), timing,
                     error) &&
        device_check(cudaEventRecord(events[0], timer->stream), timing, error) &&
        (replay ? device_check(cudaGraphLaunch(replay, timer->stream), timing, error)
                : enqueue_calls(timer, work, calls, error)) &&
        device_check(cudaEventRecord(events[1], timer->stream), timing, error);
    atomic_store((atomic_uint *)timer->gate, timer->ticket);
    return queued;
}

static bool finish(struct timer *timer, struct error *error)
{
    return device_check(cudaStreamSynchronize(timer->stream), "finish the work on the GPU", error);
}

static bool take_samples(struct timer *timer, struct work work, size_t calls, size_t samples,
                         cudaGraphExec_t *replay, double *call_ns, struct error *error)
{
    for (size_t i = 0; i < samples; i++) {
        /* A graph holds its addresses, so each sample of cold mode needs a new one. */
        const bool stale = timer->graph && (!*replay || timer->copies > 1);
        if ((stale && !capture(timer, work, calls, replay, error)) ||
            !enqueue_sample(timer, work, calls, *replay, timer->events[i], error))
            return false;
    }
    if (!finish(timer, error))
        return false;
    for (size_t i = 0; i < samples; i++) {
        float ms;
        if (!device_check(cudaEventElapsedTime(&ms, timer->events[i][0], timer->events[i][1]),
                          timing, error))
            return false;
        call_ns[i] = (double)ms * NS_PER_MS / (double)calls;
    }
    return true;
}

bool timer_burst(struct timer *timer, struct work work, const struct cuda_burst *burst,
                 double *call_ns, struct error *error)
{
    cudaGraphExec_t replay = NULL;
    bool going = enqueue_calls(timer, work, burst->untimed_calls, error);
    for (size_t done = 0; going && done < burst->samples; done += TIMER_SAMPLES_IN_FLIGHT)
        going = take_samples(timer, work, burst->calls_per_sample,
                             size_min(burst->samples - done, TIMER_SAMPLES_IN_FLIGHT), &replay,
                             call_ns + done, error);
    if (replay)
        (void)cudaGraphExecDestroy(replay);
    return going && finish(timer, error);
}

bool timer_call_once(struct timer *timer, struct work work, struct error *error)
{
    double ignored_ns;
    timer->next_copy = timer->copies - 1;
    return timer_burst(timer, work, &(struct cuda_burst){0, 1, 1}, &ignored_ns, error);
}

bool timer_best(struct timer *timer, struct work work, double *call_ns, struct error *error)
{
    enum { SAMPLES = 4, GRAPH_CALLS = 16, LONG_CALL_NS = 100000 };
    double sample_ns[SAMPLES];
    if (!timer_burst(timer, work, &(struct cuda_burst){1, 1, 1}, call_ns, error))
        return false;
    const size_t calls = timer->graph && *call_ns < LONG_CALL_NS ? GRAPH_CALLS : 1;
    if (!timer_burst(timer, work, &(struct cuda_burst){0, calls, SAMPLES}, sample_ns, error))
        return false;
    for (size_t i = 0; i < SAMPLES; i++)
        *call_ns = fmin(*call_ns, sample_ns[i]);
    return true;
}
