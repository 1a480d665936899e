/* Times work on a stream of its own, with events, and without the host's cost of launching it. */
#ifndef CUDA_TIMER_H
#define CUDA_TIMER_H

#include "cuda/device.h"

enum { TIMER_SAMPLES_IN_FLIGHT = 64 };

/* Something to time: `enqueue` puts one call on the timer's stream, using that copy of weights. */
struct work {
    bool (*enqueue)(const void *context, size_t copy, struct error *error);
    const void *context;
};

struct timer {
    cudaStream_t stream;
    cudaEvent_t events[TIMER_SAMPLES_IN_FLIGHT][2];
    void *gate; /* pinned host memory: the number of the last sample that may start */
    unsigned ticket;
    double empty_sample_ns;
    bool graph;
    size_t copies, next_copy;
};

/* `timer` is zeroed. Close it even if this fails. */
bool timer_open(struct timer *timer, bool graph, size_t copies, struct error *error);
void timer_close(struct timer *timer);

/* One call on the last copy, launched as the samples are. Waits for it. */
bool timer_call_once(struct timer *timer, struct work work, struct error *error);

bool timer_burst(struct timer *timer, struct work work, const struct cuda_burst *burst,
                 double *call_ns, struct error *error);

/* The shortest time for one call in a few samples: for choices and ceilings, not for results. */
bool timer_best(struct timer *timer, struct work work, double *call_ns, struct error *error);

#endif
