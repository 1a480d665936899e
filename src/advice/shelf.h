/* The distributions of earlier cases, to compare later ones with. */
#ifndef ADVICE_SHELF_H
#define ADVICE_SHELF_H

#include "advice/remarks.h"

enum { SHELF_CASES = 32, SHELF_PINS = 3 };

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
    uint64_t rounds;
    int pin; /* from 'A' on, or 0 */
    size_t variant_count;
    struct kept_variant variants[MAX_VARIANTS];
};

/* Zeroed means empty. Some 4 MiB, of which only what is in use is touched. */
struct shelf {
    size_t count;
    struct kept_case *newest_first[SHELF_CASES];
    struct kept_case cases[SHELF_CASES];
};

/*
 * It takes the place of an unpinned case of the same shape, or of the oldest unpinned one. NULL
 * for a case with too few rounds to go by.
 */
struct kept_case *shelf_keep(struct shelf *shelf, const struct snapshot *snapshot);

/* Pins the case or unpins it. Fails if every pin is in use. */
bool shelf_toggle_pin(const struct shelf *shelf, struct kept_case *kept, struct error *error);

/* These give NULL where there is none. */
struct kept_case *shelf_pinned(const struct shelf *shelf, int pin);
struct kept_case *shelf_pin_of(const struct shelf *shelf, const struct case_result *result);
const struct kept_case *shelf_previous_shape(const struct shelf *shelf,
                                             const struct case_result *result);
const struct kept_variant *shelf_variant(const struct kept_case *kept, const char *name);

/* As "(rank 8): fused 2.15 ms. Now +1.8%, unpaired." */
struct remark shelf_compare(const struct kept_case *kept, const struct case_result *result,
                            size_t row);

#endif
