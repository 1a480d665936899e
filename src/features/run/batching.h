/* What a sweep over batch sizes says about the size to choose. */
#ifndef FEATURES_RUN_BATCHING_H
#define FEATURES_RUN_BATCHING_H

#include "engine/result.h"

/* Zeroed means empty. */
struct batching {
    struct batch_point *points;
    size_t count;
    size_t advised; /* how many points batching_next() has consumed */
};

struct batch_choice {
    size_t batch;
    double rows_per_s, memory_bytes;
    double rows_per_s_per_mib;
};

/* For cases that differ only in batch size. Rates come from separate cases, so none is paired. */
struct batch_advice {
    const struct workload *workload;
    struct problem problem;
    const char *implementation; /* our own kernel, or else the first that the user named */
    struct batch_choice fastest;
    struct batch_choice most_per_byte; /* the most rows a second for each byte of memory */
    struct batch_choice smallest, largest;
    double scaling; /* throughput at the largest batch over that at the smallest */
};

/* Ignores a case that has no batch size, or too few rounds. */
bool batching_add(struct batching *batching, const struct case_result *result, struct error *error);

/* Call it after all cases are added. Gives the next group that has two or more batch sizes. */
bool batching_next(struct batching *batching, struct batch_advice *advice);
void batching_free(struct batching *batching);

#endif
