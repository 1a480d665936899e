/* What merging into rounded weights does to an adapter, found on a corner of the layer. */
#ifndef WORKLOADS_MERGE_LOSS_H
#define WORKLOADS_MERGE_LOSS_H

#include "workloads/reference.h"
#include "workloads/workload.h"

/* The base weights are not read from anywhere, so they are normal with this deviation. */
#define ASSUMED_WEIGHT_RMS 0.02

/* Of a random adapter's s B A over W, unless the user says. */
#define ASSUMED_ADAPTER_SIZE 0.05

struct merge_trial {
    const struct problem *problem;
    size_t in, out;
    float *before, *after, *change, *x;
    void *weights, *adapter, *scratch;
};

void merge_trial_lay_out(struct merge_trial *trial, const struct problem *problem,
                         struct arena *arena);

/* A real adapter keeps its own size, unless the problem states one. */
struct merge_loss merge_trial_run(const struct merge_trial *trial,
                                  const struct reference_adapter *adapter, bool is_real);

#endif
