/* How many calls make a sample, and how many samples a burst. */
#ifndef ENGINE_PACING_H
#define ENGINE_PACING_H

#include "engine/result.h"

/* A round is one or more passes over the variants, and then the same backwards. */
enum { MAX_PASSES = 2, MAX_BURSTS_PER_ROUND = 2 * MAX_PASSES, MAX_BURST_SAMPLES = 4096 };

/*
 * About how long a burst lasts: 2 ms, 20 ms beside stressors, and 0.25 ms in short rounds. A short
 * time cap lowers it.
 */
double pacing_burst_ns(const struct case_result *result);

struct pacing {
    struct burst bursts[MAX_VARIANTS];
    size_t extra_bursts[MAX_VARIANTS]; /* untimed, in each pass: see read_balance.h */
    size_t passes;
};

/* Takes each variant's rough time for a call. */
void pacing_plan(const struct case_result *result, const double *call_ns, size_t cache_bytes,
                 struct pacing *pacing);

#endif
