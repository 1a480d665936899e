#include "workloads/operands/ring.h"

#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "kernels/pack.h"

size_t ring_cold_copies(const struct platform *platform, size_t call_bytes)
{
    return size_divide_up(3 * platform->cache_bytes, size_max(call_bytes, CACHE_LINE));
}

size_t ring_copies(const struct setup *setup, size_t call_bytes)
{
    return setup->problem->cache == CACHE_COLD ? ring_cold_copies(setup->platform, call_bytes) : 1;
}

void ring_lay_out(struct ring *ring, struct arena *arena, size_t bytes, size_t count)
{
    *ring =
        (struct ring){.bytes = bytes, .stride = size_round_up(bytes, CACHE_LINE), .count = count};
    ring->first = arena_take(arena, count, ring->stride);
    /* A long step that reaches every copy. In order, prefetchers would run on into the next. */
    ring->step = count * 5 / 8;
    while (size_common_divisor(count, ring->step) != 1)
        ring->step++;
}

void ring_replicate(struct ring *ring)
{
    for (size_t copy = 1; copy < ring->count; copy++)
        memcpy(ring->first + copy * ring->stride, ring->first, ring->bytes);
    ring->turn = 0;
}

size_t ring_staggered_stride(size_t count)
{
    const size_t line = CACHE_LINE / sizeof(float);
    return size_round_up(count, line) + (count > 4 * KIB / sizeof(float) ? 9 * line : 0);
}

void ring_lay_out_floats(struct ring *ring, struct arena *arena, size_t count)
{
    ring_lay_out(ring, arena, count * sizeof(float), 1);
}

void operand_fill(float *values, size_t count, uint64_t seed, float limit)
{
    struct random random = {seed};
    random.state = random_next(&random);
    random_fill(&random, values, count, limit);
}

bool operand_round_adapter(const struct problem *problem, float *values, size_t count,
                           struct error *error)
{
    for (size_t i = 0; problem->adapter_dtype == ADAPTER_F16 && i < count; i++)
        if (isfinite(values[i]) && fabsf(values[i]) > 65504)
            return FAIL(error,
                        "the adapter has a value of %g, which is too large for f16: give "
                        "--adapter-dtype bf16",
                        (double)values[i]);
    pack_round_floats(adapter_dtype_in_library(problem->adapter_dtype), values, count);
    return true;
}

void ring_fill(struct ring *ring, uint64_t seed, float limit)
{
    operand_fill(ring_first(ring), ring->bytes / sizeof(float), seed, limit);
    ring_replicate(ring);
}
