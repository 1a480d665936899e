#include "workloads/providers/ours/packed.h"

#include <math.h>

#include "base/sizes.h"

void adapters_lay_out(struct packed *adapters, const struct problem *problem,
                      enum adapter_dtype dtype, struct arena *arena, size_t count, size_t copies)
{
    const struct loraprof_adapter shape = adapter_at(problem, NULL);
    adapters->scale = shape.scale;
    adapters->dtype = adapter_dtype_in_library(dtype);
    adapters->stride =
        size_round_up(loraprof_adapter_bytes_as(&shape, adapters->dtype), CACHE_LINE);
    ring_lay_out(&adapters->ring, arena, count * adapters->stride, copies);
}

void adapters_pack(struct packed *adapters, const struct setup *setup, size_t index,
                   struct loraprof_matrix a, struct loraprof_matrix b)
{
    char *const first = ring_first(&adapters->ring);
    const struct loraprof_adapter adapter =
        adapter_at(setup->problem, first + index * adapters->stride);
    const int64_t start = clock_now(setup->platform->clock);
    loraprof_adapter_pack_as(&adapter, adapters->dtype, a, b);
    adapters->pack_ns += (double)(clock_now(setup->platform->clock) - start);
    if ((index + 1) * adapters->stride == adapters->ring.bytes)
        ring_replicate(&adapters->ring);
}

void adapters_next(struct packed *adapters, const struct problem *problem,
                   struct loraprof_adapter *next)
{
    char *const copy = ring_next(&adapters->ring);
    struct loraprof_adapter adapter = {problem->in, problem->out, problem->rank, adapters->scale,
                                       NULL};
    for (size_t offset = 0; offset < adapters->ring.bytes; offset += adapters->stride) {
        adapter.packed = copy + offset;
        *next++ = adapter;
    }
}

void weights_lay_out(struct packed *weights, const struct setup *setup, struct arena *arena)
{
    const struct loraprof_weights shape = weights_at(setup->problem, NULL);
    const size_t bytes = loraprof_weights_bytes(&shape);
    ring_lay_out(&weights->ring, arena, bytes, ring_copies(setup, bytes));
}

void weights_pack(struct packed *weights, const struct setup *setup, struct loraprof_matrix w)
{
    const struct loraprof_weights first = weights_at(setup->problem, ring_first(&weights->ring));
    const int64_t start = clock_now(setup->platform->clock);
    loraprof_weights_pack(&first, w);
    weights->pack_ns = (double)(clock_now(setup->platform->clock) - start);
    ring_replicate(&weights->ring);
}

void packed_describe(const struct packed *packed, struct variant_facts *facts)
{
    facts->weight_bytes += (double)packed->ring.bytes;
    facts->pack_ns = packed->pack_ns + (isnan(facts->pack_ns) ? 0 : facts->pack_ns);
}
