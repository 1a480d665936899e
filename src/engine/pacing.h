/* How many calls make a sample, and how many samples a burst. */
#ifndef ENGINE_PACING_H
#define ENGINE_PACING_H

#include "engine/result.h"

/* A round is one or more passes over the variants, and then the same backwards. */
enum { MAX_PASSES = 2, MAX_BURSTS_PER_ROUND = 2 * MAX_PASSES, MAX_BURST_SAMPLES = 4096 };

/* About how long a burst lasts: 2 ms, or 20 beside antagonists, or less where the time cap is
 * short. */
double pacing_burst_ns(const struct case_result *result);

/* Takes each variant's rough time for a call, and gives its burst. */
void pacing_plan(const struct case_result *result, const double *call_ns, size_t cache_bytes,
                 struct burst *bursts);

size_t pacing_passes(const struct case_result *result, const double *call_ns);

#endif
