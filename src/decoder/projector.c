#include "decoder/projector.h"

#include "base/sizes.h"

struct job {
    const struct projector *projector;
    const struct network *network;
    const struct projections *work;
};

void projector_lay_out(struct projector *projector, const struct network_spec *net,
                       struct arena *arena)
{
    const size_t rank = network_spec_highest_rank(net);
    projector->scratch_stride =
        size_round_up(loraprof_scratch_bytes(&projector->settings, rank), CACHE_LINE);
    projector->scratch = arena_take(arena, projector->threads, projector->scratch_stride);
}

static struct loraprof_context context_of(const struct projector *projector, size_t thread)
{
    return (struct loraprof_context){projector->settings, thread, projector->threads,
                                     projector->scratch + thread * projector->scratch_stride};
}

static void multiply(const void *argument, size_t thread)
{
    const struct job *const job = argument;
    const struct projections *const work = job->work;
    const struct loraprof_context context = context_of(job->projector, thread);
    for (enum projection projection = work->first; projection <= work->last; projection++) {
        const struct network_layer layer = network_layer(job->network, work->block, projection);
        loraprof_linear(&context, &layer.weights, work->rows, work->x, work->ys[projection]);
    }
}

/* A job of its own, since threads share y out by rows here, and by columns above. */
static void add_adapters(const void *argument, size_t thread)
{
    const struct job *const job = argument;
    const struct projections *const work = job->work;
    const struct loraprof_context context = context_of(job->projector, thread);
    for (enum projection projection = work->first; projection <= work->last; projection++) {
        const struct network_layer layer = network_layer(job->network, work->block, projection);
        if (layer.adapters)
            loraprof_forward_mixed(&context, layer.adapters, work->choices, work->rows, work->x,
                                   work->ys[projection]);
    }
}

void projector_run(const struct projector *projector, const struct network *network,
                   const struct projections *projections)
{
    const struct job job = {projector, network, projections};
    team_run(projector->team, multiply, &job);
    if (projections->choices)
        team_run(projector->team, add_adapters, &job);
}
