/* One load: a model, its requests, and the servers that are measured against each other. */
#ifndef FEATURES_LOAD_LOAD_SPEC_H
#define FEATURES_LOAD_LOAD_SPEC_H

#include "decoder/network_spec.h"
#include "features/load/round_robin.h"

struct load_spec {
    char model[96];
    struct network_spec network; /* with the most adapters that a server has */
    struct traffic traffic;      /* of the first server, but for its adapters */
    struct scheduler_rules rules;
    size_t threads;
    enum loraprof_isa isa;
    bool with_quality;

    /* The last server is the baseline. It has no adapter; or with a convoy, it lacks only that. */
    size_t server_count;
    size_t adapters[MAX_SERVERS];
};

static inline bool load_has_convoy(const struct load_spec *spec)
{
    return spec->traffic.convoy.count > 0;
}

static inline struct traffic load_traffic(const struct load_spec *spec, size_t server)
{
    struct traffic traffic = spec->traffic;
    traffic.adapters = spec->adapters[server];
    if (server + 1 == spec->server_count)
        traffic.convoy.count = 0;
    return traffic;
}

#endif
