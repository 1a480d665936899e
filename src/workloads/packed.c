#include "workloads/packed.h"

#include <math.h>

void adapter_lay_out(struct packed *adapter, const struct problem *problem, struct arena *arena,
                     size_t copies)
{
    const struct loraprof_adapter shape = adapter_at(problem, NULL);
    ring_lay_out(&adapter->ring, arena, loraprof_adapter_bytes(&shape), copies);
}

void weights_lay_out(struct packed *weights, const struct problem *problem, struct arena *arena,
                     size_t copies)
{
    const struct loraprof_weights shape = weights_at(problem, NULL);
    ring_lay_out(&weights->ring, arena, loraprof_weights_bytes(&shape), copies);
}

static void finish_packing(struct packed *packed, const struct setup *setup, int64_t start)
{
    packed->pack_ns = (double)(clock_now(setup->platform->clock) - start);
    ring_replicate(&packed->ring);
}

void adapter_pack(struct packed *adapter, const struct setup *setup, struct loraprof_matrix a,
                  struct loraprof_matrix b)
{
    const struct loraprof_adapter first = adapter_at(setup->problem, ring_first(&adapter->ring));
    const int64_t start = clock_now(setup->platform->clock);
    loraprof_adapter_pack(&first, a, b);
    finish_packing(adapter, setup, start);
}

void weights_pack(struct packed *weights, const struct setup *setup, struct loraprof_matrix w)
{
    const struct loraprof_weights first = weights_at(setup->problem, ring_first(&weights->ring));
    const int64_t start = clock_now(setup->platform->clock);
    loraprof_weights_pack(&first, w);
    finish_packing(weights, setup, start);
}

void packed_describe(const struct packed *packed, struct variant_facts *facts)
{
    facts->weight_bytes += (double)packed->ring.bytes;
    facts->pack_ns = packed->pack_ns + (isnan(facts->pack_ns) ? 0 : facts->pack_ns);
}
