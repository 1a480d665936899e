/* All that a load holds in memory: the network, and each server's requests and KV cache. */
#ifndef FEATURES_LOAD_DEPLOYMENT_H
#define FEATURES_LOAD_DEPLOYMENT_H

#include "decoder/decoder.h"
#include "decoder/progress_hook.h"
#include "features/load/load_spec.h"

struct deployment {
    struct arena arena;
    struct network network;
    struct decoder decoder;
    struct round_robin round_robin;
    struct kv_cache caches[MAX_SERVERS];
};

/* The load's threads and kernel settings. The team may be NULL where nothing is to be run. */
struct projector deployment_projector(const struct load_spec *spec, struct team *team);

/* The most that the load holds at once, with its comparison of logits if it has one. */
size_t deployment_bytes(const struct load_spec *spec);

/*
 * Maps and fills a deployment that began as zeros. False with an error, which is empty if the
 * hook was called off. Call deployment_close() either way.
 */
bool deployment_open(struct deployment *deployment, const struct load_spec *spec, struct team *team,
                     struct progress_hook hook, struct error *error);
void deployment_close(struct deployment *deployment);

#endif
