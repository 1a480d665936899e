/* One load, as plain data: its target, its requests, and the sides that it compares. */
#ifndef FEATURES_LOAD_LOAD_SPEC_H
#define FEATURES_LOAD_LOAD_SPEC_H

#include "decoder/spec.h"
#include "engine/case.h"
#include "features/load/server/facts.h"
#include "features/load/traffic.h"

struct scheduler_limits {
    size_t chunk_tokens; /* of prompts, in one step */
    size_t page_tokens;
    size_t pool_pages; /* enough for any one request */
};

/* The options that name a model and an adapter, as they were typed. Empty or 0 if they were not. */
struct model_names {
    struct path model, adapter, targets;
    size_t rank;
    double alpha;
    bool rslora, has_dtype;
};

struct load_spec {
    const struct load_target *target; /* see target.h */
    char model[96];
    struct traffic traffic; /* load_traffic() gives each side's */

    /* The last side is the baseline. It has no adapter; or in the convoy test, no convoy. */
    size_t side_count;
    size_t adapters[MAX_SIDES];

    /* If positive, it ends once its overheads have settled, or after about this long. */
    int64_t longest_ns;
    struct row_limits limits; /* that it then tries to judge first */

    /* For server_target. */
    struct server_spec server;
    struct model_names names; /* for the decoder: the files that --quality runs, if there are any */
    bool compares_with_decoder;

    /* For decoder_target. A server's load uses the type, threads and ISA to compare with it. */
    struct decoder_spec decoder; /* with the most adapters that a side has */
    size_t dtype;                /* the value of --dtype, or else the commonest stored type */
    bool has_stored_types;
    double adapter_size; /* of the random adapters, as a fraction of W's */
    struct scheduler_limits batching;
    size_t threads;
    enum loraprof_isa isa;
    bool with_quality;
};

static inline bool load_has_server(const struct load_spec *spec)
{
    return spec->server.url.base[0] != '\0';
}

static inline bool load_has_real_quality(const struct load_spec *spec)
{
    return spec->with_quality && spec->names.model.text[0];
}

/* False for a server elsewhere, of which this machine's sensors say nothing. */
static inline bool load_is_local(const struct load_spec *spec)
{
    return !load_has_server(spec) || spec->server.url.is_loopback;
}

/* True if its requests are only a supply, which it does not mean to use up. */
static inline bool load_is_open_ended(const struct load_spec *spec)
{
    return spec->longest_ns > 0 || spec->server.watches;
}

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
