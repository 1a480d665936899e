/* The distributions of earlier cases, to compare later ones with. */
#ifndef FEATURES_LIVE_KEPT_CASES_H
#define FEATURES_LIVE_KEPT_CASES_H

#include "report/remarks.h"

enum { MAX_KEPT_CASES = 32, MAX_PINS = 3 };

struct kept_variant {
    char name[VARIANT_NAME_SIZE];
    struct latency ns;
    double resolution_ns; /* of the clock, for one call */
    struct histogram_digest histogram;
};

struct kept_case {
    const struct workload *workload;
    struct problem problem;
    time_t started;
    int64_t sampled_ns;
    int pin; /* from 'A' on, or 0 */
    size_t variant_count;
    struct kept_variant variants[MAX_VARIANTS];
};

/* Zeroed means empty. Some 4 MiB, of which only what is in use is touched. */
struct kept_cases {
    size_t count;
    struct kept_case *newest_first[MAX_KEPT_CASES];
    struct kept_case cases[MAX_KEPT_CASES];
};

/*
 * Replaces an unpinned case of the same shape or, when full, the oldest unpinned case. Returns NULL
 * for a case with too few rounds.
 */
struct kept_case *kept_cases_add(struct kept_cases *all, const struct snapshot *snapshot);

/* Pins the case or unpins it. Fails if every pin is in use. */
bool kept_cases_toggle_pin(const struct kept_cases *all, struct kept_case *kept,
                           struct error *error);

/* These give NULL where there is none. */
struct kept_case *kept_cases_pinned(const struct kept_cases *all, int pin);
struct kept_case *kept_cases_pin_of(const struct kept_cases *all, const struct case_result *result);
const struct kept_case *kept_cases_previous_shape(const struct kept_cases *all,
                                                  const struct case_result *result);
const struct kept_variant *kept_cases_variant(const struct kept_case *kept, const char *name);

/* As "(rank 8): fused 2.15 ms. Now +1.8%, unpaired." */
struct remark kept_cases_compare(const struct kept_case *kept, const struct case_result *result,
                                 size_t row);

#endif
