/* Measures the machine's noise, by timing OpenBLAS against itself. */
#ifndef FEATURES_DOCTOR_NOISE_H
#define FEATURES_DOCTOR_NOISE_H

#include "engine/plan.h"

struct noise {
    struct case_title title;
    bool is_measured;
    struct error error; /* if it is not */
    uint64_t rounds;
    struct estimate speedup; /* the true value is 1 */
    enum verdict verdict;
    struct latency ns;
    double cv;
    struct conditions conditions;
};

struct noise_trial {
    struct case_spec spec;
    struct noise noise;
};

/* One case that lasts a second. The plan gives the seed and the other sampling rules. */
struct case_source noise_cases(struct noise_trial *trial, const struct plan *plan);

#endif
