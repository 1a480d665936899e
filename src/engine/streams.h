/*
 * Fairness to variants that stream their weights from memory. A last-level cache learns to keep a
 * part of what is too large for it, and favours what is read most often: on Zen 3 that speeds a
 * call by up to a third. So rivals, which stream about as many bytes, have their weights read
 * equally often.
 */
#ifndef ENGINE_STREAMS_H
#define ENGINE_STREAMS_H

#include "engine/result.h"

/* In one pass. The most is where half the variants share weights, and the rest have their own. */
enum { MAX_TURNS = MAX_VARIANTS / 2 * (MAX_VARIANTS / 2 + 1) };

struct streams {
    const struct case_result *result;
    const double *call_ns; /* each variant's, roughly */
    size_t cache_bytes;
};

/* The time to plan a variant's burst by: its slowest rival's, so that they make as many calls. */
double streams_pace_ns(const struct streams *streams, size_t variant);

/* The untimed bursts that a variant needs in a pass, where more variants share a rival's weights.
 */
size_t streams_spare_turns(const struct streams *streams, size_t variant);

#endif
