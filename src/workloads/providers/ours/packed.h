/* Weights in our kernels' layout. */
#ifndef WORKLOADS_PROVIDERS_OURS_PACKED_H
#define WORKLOADS_PROVIDERS_OURS_PACKED_H

#include "workloads/operands/ring.h"

struct packed {
    struct ring ring;
    size_t stride;             /* bytes from one adapter to the next within a copy */
    float scale;               /* of adapters; kept, so that no timed call works it out */
    enum loraprof_dtype dtype; /* likewise of adapters */
    double pack_ns;
};

static inline struct loraprof_adapter adapter_at(const struct problem *problem, void *packed)
{
    return (struct loraprof_adapter){problem->in, problem->out, problem->rank,
                                     problem_scale(problem), packed};
}

static inline struct loraprof_weights weights_at(const struct problem *problem, void *packed)
{
    return (struct loraprof_weights){problem->in, problem->out, dtype_in_library(problem->dtype),
                                     packed};
}

void adapters_lay_out(struct packed *adapters, const struct problem *problem,
                      enum adapter_dtype dtype, struct arena *arena, size_t count, size_t copies);

/* Packs one adapter of the first copy. Packing the last fills the other copies. */
void adapters_pack(struct packed *adapters, const struct setup *setup, size_t index,
                   struct loraprof_matrix a, struct loraprof_matrix b);

/* Gives the adapters of the next copy. */
void adapters_next(struct packed *adapters, const struct problem *problem,
                   struct loraprof_adapter *next);

void weights_lay_out(struct packed *weights, const struct setup *setup, struct arena *arena);
void weights_pack(struct packed *weights, const struct setup *setup, struct loraprof_matrix w);

/* Adds the weights to the bytes, and their packing to the time. */
void packed_describe(const struct packed *packed, struct variant_facts *facts);

#endif
