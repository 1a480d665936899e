/* Operands, with the copies that keep them out of the cache in cold mode. */
#ifndef WORKLOADS_OPERANDS_RING_H
#define WORKLOADS_OPERANDS_RING_H

#include "workloads/workload.h"

/* Copies of one operand, used in turn so that each has left the cache when its turn comes. */
struct ring {
    unsigned char *first;
    size_t bytes, stride;
    size_t count, step, turn;
};

/* How many copies cold weights need, where each call reads this many bytes of weights in all. */
size_t ring_cold_copies(const struct platform *platform, size_t call_bytes);

/* The same in cold mode, and 1 in warm mode. */
size_t ring_copies(const struct setup *setup, size_t call_bytes);

void ring_lay_out(struct ring *ring, struct arena *arena, size_t bytes, size_t count);

/* Makes every copy equal to the first, which is then the next to be used. */
void ring_replicate(struct ring *ring);

/*
 * Floats from one array to the next within a copy, where a kernel walks them side by side. Arrays
 * that lie a multiple of 4 KiB apart would make loads wait for unrelated stores.
 */
size_t ring_staggered_stride(size_t count);

/* One copy of so many floats. */
void ring_lay_out_floats(struct ring *ring, struct arena *arena, size_t count);

/* Floats that are uniform within `limit` of zero. Neighbouring seeds give unrelated values. */
void operand_fill(float *values, size_t count, uint64_t seed, float limit);

/* The limit that gives a matmul over so many inputs outputs as large as its inputs. */
static inline float weight_limit(size_t inputs)
{
    return sqrtf(3 / (float)inputs);
}

/* Gives A or B the values that the case's type of adapter holds. Fails if one is too large. */
bool operand_round_adapter(const struct problem *problem, float *values, size_t count,
                           struct error *error);

/* Fills every copy with the same such floats. */
void ring_fill(struct ring *ring, uint64_t seed, float limit);

/* For a buffer that has no copies. */
static inline struct ring ring_of_one(void *buffer)
{
    return (struct ring){buffer, .count = 1};
}

static inline void *ring_first(const struct ring *ring)
{
    return ring->first;
}

static inline void *ring_next(struct ring *ring)
{
    void *const copy = ring->first + ring->turn * ring->stride;
    ring->turn += ring->step;
    if (ring->turn >= ring->count)
        ring->turn -= ring->count;
    return copy;
}

#endif
