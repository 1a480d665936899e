/*
 * Keeps the comparison fair between variants that stream their weights from RAM. A last-level cache
 * keeps a part of whatever is read most often, which on Zen 3 speeds a call by up to a third. So
 * variants that stream about as many bytes have their weights read equally often.
 */
#ifndef ENGINE_READ_BALANCE_H
#define ENGINE_READ_BALANCE_H

#include "engine/result.h"

/* The most is reached when half the variants share weights, and the rest have their own. */
enum { MAX_BURSTS_PER_PASS = MAX_VARIANTS / 2 * (MAX_VARIANTS / 2 + 1) };

struct read_balance {
    const struct case_result *result;
    const double *call_ns; /* each variant's, roughly */
    size_t cache_bytes;
};

/* The call time to size a burst by. Like variants take their slowest, to make as many calls. */
double read_balance_pace_ns(const struct read_balance *balance, size_t variant);

/* The untimed bursts that a variant needs in a pass, to match weights that others share. */
size_t read_balance_extra_bursts(const struct read_balance *balance, size_t variant);

#endif
