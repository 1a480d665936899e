/* Merges a sample of one module's update into random weights, in both of the usual ways. */
#ifndef WORKLOADS_MERGE_TRIAL_H
#define WORKLOADS_MERGE_TRIAL_H

#include "workloads/problem.h"
#include "workloads/verify/reference.h"

/* The base weights are not read from anywhere, so they are normal with this deviation. */
#define ASSUMED_WEIGHT_RMS 0.02

enum { TRIAL_INPUTS = 1024, TRIAL_OUTPUTS = 256 };

/* With Δ = s B A, and Q the rounding to the case's type. NaN is unknown. */
struct merge_outcome {
    /* Of a merge into W as it is stored. */
    double survival; /* ⟨Q(W + Δ) - W, Δ⟩ / ‖Δ‖² */
    double noise;    /* the rest of Q(W + Δ) - W, over ‖Δ‖ */
    double kl;       /* of the outputs, in nats */

    double survival_merge_first; /* of a merge into W in bf16, which is quantised afterwards */
    double size;                 /* ‖Δ‖ / ‖W‖ */
};

#define UNKNOWN_MERGE_OUTCOME ((struct merge_outcome){NAN, NAN, NAN, NAN, NAN})

struct merge_trial {
    enum dtype dtype;
    struct arena arena;
    float *source, *xs; /* W in bf16's values, and inputs; every module gets the same */
    float *before, *after, *change;
    void *weights, *adapter, *scratch;
};

/* Call merge_trial_close() afterwards; it takes a zeroed trial too. */
bool merge_trial_open(struct merge_trial *trial, enum dtype dtype, size_t most_rank, uint64_t seed,
                      struct error *error);
void merge_trial_close(struct merge_trial *trial);

struct module_update {
    size_t in, out, rank;
    struct reference_adapter factors;
};

/*
 * Samples at most `outputs` rows, and TRIAL_INPUTS columns, evenly spaced. A `size` above 0
 * replaces the update's own. The outcome is unknown where the update is zero.
 */
struct merge_outcome merge_trial_run(const struct merge_trial *trial, struct module_update update,
                                     size_t outputs, double size);

#endif
