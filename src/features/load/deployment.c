#include "features/load/deployment.h"

#include "base/sizes.h"
#include "decoder/quality.h"

struct projector deployment_projector(const struct load_spec *spec, struct team *team)
{
    return (struct projector){team, spec->threads,
                              .settings = loraprof_default_settings(spec->isa)};
}

static void lay_out(struct deployment *deployment, const struct load_spec *spec, struct team *team)
{
    const struct network_spec *const net = &spec->network;
    const struct decoder_limits limits = {scheduler_rows(&spec->traffic, spec->rules),
                                          traffic_seats(&spec->traffic),
                                          traffic_context(&spec->traffic)};
    network_lay_out(&deployment->network, net, net->blocks, &deployment->arena);
    decoder_lay_out(&deployment->decoder, &deployment->network, deployment_projector(spec, team),
                    limits, &deployment->arena);
    deployment->round_robin = (struct round_robin){0};
    for (size_t i = 0; i < spec->server_count; i++) {
        const struct traffic traffic = load_traffic(spec, i);
        round_robin_lay_out(&deployment->round_robin, &traffic, spec->rules, net->vocabulary,
                            &deployment->arena);
        kv_cache_lay_out(&deployment->caches[i], &deployment->round_robin.servers[i].scheduler.pool,
                         net, net->blocks, &deployment->arena);
    }
}

size_t deployment_bytes(const struct load_spec *spec)
{
    struct deployment deployment = {0};
    lay_out(&deployment, spec, NULL);
    return size_max(
        deployment.arena.used,
        spec->with_quality ? quality_bytes(&spec->network, deployment_projector(spec, NULL)) : 0);
}

static bool fill(const struct network *network, size_t block, enum projection projection,
                 struct progress_hook hook)
{
    const double fraction = (double)block / (double)network->spec.blocks;
    network_fill_weights(network, block, projection);
    for (size_t i = 0; i < network->spec.adapters && progress_hook_call(hook, fraction); i++)
        network_fill_adapter(network, block, projection, i);
    return progress_hook_call(hook, fraction);
}

bool deployment_open(struct deployment *deployment, const struct load_spec *spec, struct team *team,
                     struct progress_hook hook, struct error *error)
{
    error->message[0] = '\0';
    lay_out(deployment, spec, team);
    if (!arena_map(&deployment->arena, error))
        return false;
    lay_out(deployment, spec, team);
    bool goes_on = fill(&deployment->network, 0, PROJECT_HEAD, hook);
    for (size_t block = 0; block < spec->network.blocks; block++)
        for (enum projection projection = 0; goes_on && projection < PROJECT_HEAD; projection++)
            goes_on = fill(&deployment->network, block, projection, hook);
    return goes_on;
}

void deployment_close(struct deployment *deployment)
{
    arena_unmap(&deployment->arena);
}
