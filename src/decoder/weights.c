#include "decoder/weights.h"

#include "base/sizes.h"

static size_t adapter_stride(const struct decoder_spec *spec,
                             const struct loraprof_adapter *adapter)
{
    return size_round_up(
        loraprof_adapter_bytes_as(adapter, adapter_dtype_in_library(spec->adapter_dtype)),
        CACHE_LINE);
}

static struct decoder_layer lay_out_layer(const struct decoder_spec *spec, size_t block,
                                          enum projection projection, struct arena *arena)
{
    const struct loraprof_adapter adapter = decoder_spec_adapter(spec, block, projection);
    struct decoder_layer layer = {.base = decoder_spec_weights(spec, block, projection)};
    layer.base.packed = arena_take(arena, 1, loraprof_weights_bytes(&layer.base));
    if (adapter.rank > 0) {
        layer.adapters = arena_take(arena, spec->adapters, sizeof adapter);
        layer.adapter_data = arena_take(arena, spec->adapters, adapter_stride(spec, &adapter));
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
        adapter->packed = layer->adapter_data + i * adapter_stride(&weights->spec, adapter);
        if (!progress_hook_call(hook, fraction) ||
            !source.read_adapter(source.context, block, projection, i, adapter,
                                 adapter_dtype_in_library(weights->spec.adapter_dtype), error))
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

static bool has_one_adapter(const struct projections *job)
{
    for (size_t row = 1; row < job->rows; row++)
        if (job->decoder->row_adapters[row] != job->decoder->row_adapters[0])
            return false;
    return true;
}

static struct loraprof_low_rank step_for(const struct projections *job, enum projection projection)
{
    const struct decoder *const decoder = job->decoder;
    const struct loraprof_adapter *const adapters =
        decoder->step->is_adapted ? layers_of(decoder)[projection].adapters : NULL;
    const bool is_mixed = adapters && !has_one_adapter(job);
    return (struct loraprof_low_rank){
        adapters && !is_mixed ? adapters + decoder->row_adapters[0] : adapters,
        adapter_dtype_in_library(decoder->model.spec->adapter_dtype),
        is_mixed ? decoder->row_adapters : NULL,
        job->rows,
        job->x,
        decoder->threads.count > 1 ? decoder->shrunk[projection] : NULL,
        .is_cached = false};
}

/* A thread has the same columns of y for W and for B, so only x Aᵀ needs a barrier. */
static void project_share(const void *argument, size_t thread)
{
    const struct projections *const job = argument;
    const struct loraprof_context context = decoder_context(job->decoder, thread);
    bool has_shrunk = false;
    for (enum projection projection = job->first; projection <= job->last; projection++) {
        const struct loraprof_low_rank step = step_for(job, projection);
        if (step.adapters && step.h)
            loraprof_shrink(&context, &step);
        has_shrunk |= step.adapters && step.h;
    }
    if (has_shrunk)
        team_barrier(job->decoder->threads.team);
    for (enum projection projection = job->first; projection <= job->last; projection++) {
        const struct loraprof_low_rank step = step_for(job, projection);
        const struct loraprof_low_rank plain = {.batch = step.batch, step.x};
        float *const y = job->decoder->outputs[projection];
        loraprof_layer_expand(&context, &layers_of(job->decoder)[projection].base,
                              step.choices ? &plain : &step, NULL, y);
        if (step.choices)
            loraprof_expand(&context, &step, y);
    }
}

static void project(void *context, const struct projections *job)
{
    (void)context;
    team_run(job->decoder->threads.team, project_share, job);
}

struct decoder_model decoder_weights_model(struct decoder_weights *weights)
{
    return (struct decoder_model){&weights->spec, NULL, weights, embed, norm_of, project};
}
