#include "serving/deployment.h"

#include "base/sizes.h"
#include "serving/quality.h"

struct projector deployment_crew(const struct load_spec *spec, struct team *team)
{
    return (struct projector){team, spec->threads,
                              .settings = loraprof_default_settings(spec->isa)};
}

static void lay_out(struct deployment *deployment, const struct load_spec *spec, struct team *team)
{
    const struct blueprint *const blueprint = &spec->blueprint;
    const struct decoder_limits limits = {scheduler_rows(&spec->traffic, spec->rules),
                                          traffic_seats(&spec->traffic),
                                          traffic_context(&spec->traffic)};
    network_lay_out(&deployment->network, blueprint, blueprint->blocks, &deployment->arena);
    decoder_lay_out(&deployment->decoder, &deployment->network, deployment_crew(spec, team), limits,
                    &deployment->arena);
    deployment->contest = (struct contest){0};
    for (size_t i = 0; i < spec->server_count; i++) {
        const struct traffic traffic = load_traffic(spec, i);
        contest_lay_out(&deployment->contest, &traffic, spec->rules, blueprint->vocabulary,
                        &deployment->arena);
        kv_cache_lay_out(&deployment->caches[i], &deployment->contest.servers[i].scheduler.pool,
                         blueprint, blueprint->blocks, &deployment->arena);
    }
}

size_t deployment_bytes(const struct load_spec *spec)
{
    struct deployment deployment = {0};
    lay_out(&deployment, spec, NULL);
    return size_max(
        deployment.arena.used,
        spec->with_quality ? quality_bytes(&spec->blueprint, deployment_crew(spec, NULL)) : 0);
}

static bool fill(const struct network *network, size_t block, enum projection projection,
                 struct errand errand)
{
    const double fraction = (double)block / (double)network->blueprint.blocks;
    network_fill_weights(network, block, projection);
    for (size_t i = 0; i < network->blueprint.adapters && errand_goes_on(errand, fraction); i++)
        network_fill_adapter(network, block, projection, i);
    return errand_goes_on(errand, fraction);
}

bool deployment_open(struct deployment *deployment, const struct load_spec *spec, struct team *team,
                     struct errand errand, struct error *error)
{
    error->message[0] = '\0';
    lay_out(deployment, spec, team);
    if (!arena_map(&deployment->arena, error))
        return false;
    lay_out(deployment, spec, team);
    bool goes_on = fill(&deployment->network, 0, PROJECT_HEAD, errand);
    for (size_t block = 0; block < spec->blueprint.blocks; block++)
        for (enum projection projection = 0; goes_on && projection < PROJECT_HEAD; projection++)
            goes_on = fill(&deployment->network, block, projection, errand);
    return goes_on;
}

void deployment_close(struct deployment *deployment)
{
    arena_unmap(&deployment->arena);
}
