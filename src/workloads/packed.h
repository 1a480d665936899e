/* Weights in our kernels' layout. */
#ifndef WORKLOADS_PACKED_H
#define WORKLOADS_PACKED_H

#include "workloads/ring.h"

/* alpha / rank, with the usual alpha of twice the rank. */
#define ADAPTER_SCALE 2.0f

struct packed {
    struct ring ring;
    double pack_ns;
};

static inline struct loraprof_adapter adapter_at(const struct problem *problem, void *packed)
{
    return (struct loraprof_adapter){problem->in, problem->out, problem->rank, ADAPTER_SCALE,
                                     packed};
}

static inline struct loraprof_weights weights_at(const struct problem *problem, void *packed)
{
    return (struct loraprof_weights){problem->in, problem->out, packed};
}

static inline size_t adapter_plain_bytes(const struct problem *problem)
{
    return problem->rank * (problem->in + problem->out) * sizeof(float);
}

static inline size_t weights_plain_bytes(const struct problem *problem)
{
    return problem->in * problem->out * sizeof(float);
}

void adapter_lay_out(struct packed *adapter, const struct problem *problem, struct arena *arena,
                     size_t copies);
void adapter_pack(struct packed *adapter, const struct setup *setup, struct loraprof_matrix a,
                  struct loraprof_matrix b);

void weights_lay_out(struct packed *weights, const struct problem *problem, struct arena *arena,
                     size_t copies);
void weights_pack(struct packed *weights, const struct setup *setup, struct loraprof_matrix w);

/* Adds the weights to the bytes, and their packing to the time. */
void packed_describe(const struct packed *packed, struct variant_facts *facts);

#endif
