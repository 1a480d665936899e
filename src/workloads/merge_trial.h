/* Merges a sample of one module's update into its weights, in both of the usual ways. */
#ifndef WORKLOADS_MERGE_TRIAL_H
#define WORKLOADS_MERGE_TRIAL_H

#include <math.h>

#include "base/arena.h"
#include "model/read/matrix_reader.h"
#include "model/read/module_update.h"

/* Where the base's weights are not at hand, they are normal with this deviation. */
#define ASSUMED_WEIGHT_RMS 0.02

enum { TRIAL_INPUTS = 1024, TRIAL_OUTPUTS = 256 };

/* With Δ = s B A, and Q the rounding to the case's type. NaN is unknown. */
struct merge_outcome {
    /* Of a merge into W as it is stored. */
    double survival; /* ⟨Q(W + Δ) - W, Δ⟩ / ‖Δ‖² */
    double noise;    /* the rest of Q(W + Δ) - W, over ‖Δ‖ */
    double kl;       /* of the outputs, in nats */

    double survival_merge_first; /* of a merge into W in 16 bits, which is quantised afterwards */
    double size;                 /* ‖Δ‖ / ‖W‖ */
};

#define UNKNOWN_MERGE_OUTCOME ((struct merge_outcome){NAN, NAN, NAN, NAN, NAN})

struct merge_trial {
    struct arena arena;
    float *random_w, *xs; /* every module gets the same */
    float *before, *after;
    void *packed, *scratch;

    /* The sample. */
    size_t in, out;
    float *w, *change;
    double size; /* NaN or 0 if there is no change to lose */
    bool is_f16; /* its 16-bit type is f16, not bf16 */
};

/* Call merge_trial_close() afterwards; it takes a zeroed trial too. */
bool merge_trial_open(struct merge_trial *trial, uint64_t seed, struct error *error);
void merge_trial_close(struct merge_trial *trial);

/* The rows to sample of each module, so that the whole adapter takes a second or so. */
size_t merge_trial_outputs(const struct adapter *adapter);

/*
 * Takes TRIAL_INPUTS neighbouring columns from each of at most `outputs` evenly spaced rows. `base`
 * is NULL for random weights. A `size` above 0 replaces the update's own.
 */
bool merge_trial_sample(struct merge_trial *trial, const struct module_update *update,
                        const struct matrix_reader *base, size_t outputs, double size,
                        struct error *error);

/* Both are unknown where the sample's update is zero. */
struct merge_outcome merge_trial_run(const struct merge_trial *trial, enum dtype dtype);
double merge_trial_survival_in_16_bits(const struct merge_trial *trial);

#endif
