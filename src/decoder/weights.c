#include "decoder/weights.h"

#include "base/sizes.h"

static size_t adapter_stride(const struct loraprof_adapter *adapter)
{
    return size_round_up(loraprof_adapter_bytes(adapter), CACHE_LINE);
}

static struct decoder_layer lay_out_layer(const struct decoder_spec *spec, size_t block,
                                          enum projection projection, struct arena *arena)
{
    const struct loraprof_adapter adapter = decoder_spec_adapter(spec, block, projection);
    struct decoder_layer layer = {.base = decoder_spec_weights(spec, block, projection)};
    layer.base.packed = arena_take(arena, 1, loraprof_weights_bytes(&layer.base));
    if (adapter.rank > 0) {
        layer.adapters = arena_take(arena, spec->adapters, sizeof adapter);
        layer.adapter_data = arena_take(arena, spec->adapters, adapter_stride(&adapter));
    }
    if (projection == PROJECT_QUERY || projection == PROJECT_GATE || projection == PROJECT_HEAD)
        layer.norm = arena_take(arena, spec->hidden, sizeof(float));
    return layer;
}

void decoder_weights_lay_out(struct decoder_weights *weights, const struct decoder_spec *spec,
                             enum residency residency, struct arena *arena)
{
    weights->spec = *spec;
    weights->layers[0][PROJECT_HEAD] = lay_out_layer(spec, 0, PROJECT_HEAD, arena);
    const size_t start = arena->used;
    size_t end = start;
    for (size_t block = 0; block < spec->blocks; block++) {
        arena->used = residency == ONE_BLOCK_RESIDENT ? start : end;
        for (enum projection projection = 0; projection < PROJECT_HEAD; projection++)
            weights->layers[block][projection] = lay_out_layer(spec, block, projection, arena);
        end = size_max(end, arena->used);
    }
    arena->used = end;
}

bool decoder_weights_load_layer(const struct decoder_weights *weights, struct weight_source source,
                                size_t block, enum projection projection, struct progress_hook hook,
                                double fraction, struct error *error)
{
    const struct decoder_layer *const layer = &weights->layers[block][projection];
    if (!progress_hook_call(hook, fraction) ||
        !source.read_weights(source.context, block, projection, &layer->base, layer->norm, error))
        return false;
    for (size_t i = 0; layer->adapters && i < weights->spec.adapters; i++) {
        struct loraprof_adapter *const adapter = &layer->adapters[i];
        *adapter = decoder_spec_adapter(&weights->spec, block, projection);
        adapter->packed = layer->adapter_data + i * adapter_stride(adapter);
        if (!progress_hook_call(hook, fraction) ||
            !source.read_adapter(source.context, block, projection, i, adapter, error))
            return false;
    }
    return true;
}

bool decoder_weights_load(const struct decoder_weights *weights, struct weight_source source,
                          struct progress_hook hook, struct error *error)
{
    const size_t blocks = weights->spec.blocks;
    bool ok = decoder_weights_load_layer(weights, source, 0, PROJECT_HEAD, hook, 0, error);
    for (size_t block = 0; block < blocks; block++)
        for (enum projection projection = 0; ok && projection < PROJECT_HEAD; projection++)
            ok = decoder_weights_load_layer(weights, source, block, projection, hook,
                                            (double)block / (double)blocks, error);
    return ok;
}

static void embed(void *context, uint32_t token, float *hidden)
{
    const struct decoder_weights *const weights = context;
    loraprof_weights_unpack(&weights->layers[0][PROJECT_HEAD].base, token, 1, hidden);
}

static const float *norm_of(void *context, size_t block, enum norm norm)
{
    static const enum projection next[] = {
        [NORM_ATTENTION] = PROJECT_QUERY, [NORM_MLP] = PROJECT_GATE, [NORM_FINAL] = PROJECT_HEAD};
    const struct decoder_weights *const weights = context;
    return norm == NORM_QUERY || norm == NORM_KEY ? NULL : weights->layers[block][next[norm]].norm;
}

static const struct decoder_layer *layers_of(const struct decoder *decoder)
{
    const struct decoder_weights *const weights = decoder->model.context;
    return weights->layers[decoder->block];
}

static void multiply_base(const void *argument, size_t thread)
{
    const struct projections *const job = argument;
    const struct loraprof_context context = decoder_context(job->decoder, thread);
    for (enum projection projection = job->first; projection <= job->last; projection++)
        loraprof_linear(&context, &layers_of(job->decoder)[projection].base, job->rows, job->x,
                        job->decoder->outputs[projection]);
}

static void add_adapters(const void *argument, size_t thread)
{
    const struct projections *const job = argument;
    const struct loraprof_context context = decoder_context(job->decoder, thread);
    for (enum projection projection = job->first; projection <= job->last; projection++) {
        const struct loraprof_adapter *const adapters =
            layers_of(job->decoder)[projection].adapters;
        if (adapters)
            loraprof_forward_mixed(&context, adapters, job->decoder->row_adapters, job->rows,
                                   job->x, job->decoder->outputs[projection]);
    }
}

/* Two jobs, since threads split y by columns for the base weights and by rows for the adapters. */
static void project(void *context, const struct projections *job)
{
    (void)context;
    team_run(job->decoder->threads.team, multiply_base, job);
    if (job->decoder->step->is_adapted)
        team_run(job->decoder->threads.team, add_adapters, job);
}

struct decoder_model decoder_weights_model(struct decoder_weights *weights)
{
    return (struct decoder_model){&weights->spec, NULL, weights, embed, norm_of, project};
}
