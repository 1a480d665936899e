/* One load, as plain data: its target, its requests, and the sides that it compares. */
#ifndef FEATURES_LOAD_LOAD_SPEC_H
#define FEATURES_LOAD_LOAD_SPEC_H

#include "decoder/spec.h"
#include "features/load/traffic.h"

struct scheduler_limits {
    size_t chunk_tokens; /* of prompts, in one step */
    size_t page_tokens;
    size_t pool_pages; /* enough for any one request */
};

struct load_spec {
    const struct load_target *target; /* see target.h */
    char model[96];
    struct traffic traffic; /* load_traffic() gives each side's */

    /* The last side is the baseline. It has no adapter; or in the convoy test, no convoy. */
    size_t side_count;
    size_t adapters[MAX_SIDES];

    /* For decoder_target. */
    struct decoder_spec decoder; /* with the most adapters that a side has */
    enum dtype dtype;            /* as --dtype names the tensors' types */
    double adapter_size;         /* of the random adapters, as a fraction of W's */
    struct scheduler_limits batching;
    size_t threads;
    enum loraprof_isa isa;
    bool with_quality;
};

static inline bool load_has_convoy(const struct load_spec *spec)
{
    return spec->traffic.convoy.count > 0;
}

static inline struct traffic load_traffic(const struct load_spec *spec, size_t side)
{
    struct traffic traffic = spec->traffic;
    traffic.adapters = spec->adapters[side];
    if (side + 1 == spec->side_count)
        traffic.convoy.count = 0;
    return traffic;
}

#endif
