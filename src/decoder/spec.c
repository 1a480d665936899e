#include "decoder/spec.h"

#include <string.h>

#include "base/sizes.h"
#include "model/module_name.h"

const char *const projection_names[PROJECTION_COUNT] = {
    "q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj", "lm_head"};

bool decoder_spec_set_model(struct decoder_spec *spec, const struct model *model,
                            struct error *error)
{
    const size_t *const sizes = model->sizes;
    if (!model->is_llama_decoder)
        return FAIL(error,
                    "%s is a %s model, and the decoder is Llama's: choose a llama, mistral, qwen2 "
                    "or qwen3 model",
                    model->name, model->type);
    if (sizes[SIZE_BLOCKS] > MAX_BLOCKS)
        return FAIL(error, "%s has %zu blocks: choose a model with %d at most", model->name,
                    sizes[SIZE_BLOCKS], MAX_BLOCKS);
    if (sizes[SIZE_HEADS] % sizes[SIZE_KV_HEADS] != 0)
        return FAIL(error,
                    "%s cannot share %zu KV heads evenly among %zu heads: fix "
                    "num_key_value_heads in its config",
                    model->name, sizes[SIZE_KV_HEADS], sizes[SIZE_HEADS]);
    if (sizes[SIZE_HEAD_DIM] % 2 != 0)
        return FAIL(error, "%s has a head_dim of %zu, but RoPE rotates pairs: make head_dim even",
                    model->name, sizes[SIZE_HEAD_DIM]);
    if (model->rms_norm_eps <= 0 || model->rope_theta <= 0)
        return FAIL(error, "%s of %s is not a positive number: fix it in its config",
                    model->rope_theta > 0 ? "rms_norm_eps" : "rope_theta", model->name);
    spec->hidden = sizes[SIZE_HIDDEN];
    spec->intermediate = sizes[SIZE_INTERMEDIATE];
    spec->blocks = sizes[SIZE_BLOCKS];
    spec->vocabulary = sizes[SIZE_VOCABULARY];
    spec->heads = sizes[SIZE_HEADS];
    spec->kv_heads = sizes[SIZE_KV_HEADS];
    spec->head_dim = sizes[SIZE_HEAD_DIM];
    spec->rms_norm_eps = model->rms_norm_eps;
    spec->rope_theta = model->rope_theta;
    return true;
}

void decoder_spec_set_dtype(struct decoder_spec *spec, enum dtype dtype)
{
    memset(spec->dtypes, (int)dtype, sizeof spec->dtypes);
}

enum projection projection_named(const char *module)
{
    enum projection projection = 0;
    while (projection < PROJECTION_COUNT &&
           !module_name_ends_with(module, projection_names[projection]))
        projection++;
    return projection;
}

/* A model that was saved without its head gets one all the same. */
void decoder_spec_set_types(struct decoder_spec *spec, size_t choice, const struct model *model)
{
    const struct model_layer head = {.in = spec->hidden, .gives_logits = true};
    decoder_spec_set_dtype(spec, layer_type_in(choice, model, &head, 0).dtype);
    for (const struct model_layer *layer = model->layers;
         layer < model->layers + model->layer_count; layer++) {
        const enum projection projection = projection_named(layer->module);
        for (size_t block = 0;
             projection < PROJECTION_COUNT && block < decoder_spec_blocks(spec, projection);
             block++)
            if (projection == PROJECT_HEAD || model_layer_is_in_block(layer, block))
                spec->dtypes[projection][block] =
                    (uint8_t)layer_type_in(choice, model, layer, block).dtype;
    }
}

void decoder_spec_adapt(struct decoder_spec *spec, enum projection projection, size_t rank,
                        size_t blocks)
{
    for (size_t block = 0; blocks > 0 && block < decoder_spec_blocks(spec, projection); block++) {
        if (spec->ranks[projection][block] == 0) {
            spec->ranks[projection][block] = (uint16_t)rank;
            blocks--;
        }
    }
}

size_t decoder_spec_rank(const struct decoder_spec *spec, enum projection projection)
{
    size_t rank = 0;
    for (size_t block = 0; block < decoder_spec_blocks(spec, projection); block++)
        rank = size_max(rank, spec->ranks[projection][block]);
    return rank;
}

size_t decoder_spec_highest_rank(const struct decoder_spec *spec)
{
    size_t rank = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
        rank = size_max(rank, decoder_spec_rank(spec, projection));
    return rank;
}

struct loraprof_weights decoder_spec_weights(const struct decoder_spec *spec, size_t block,
                                             enum projection projection)
{
    const size_t hidden = spec->hidden, query = spec->heads * spec->head_dim;
    const size_t key_value = spec->kv_heads * spec->head_dim;
    const size_t shapes[PROJECTION_COUNT][2] = {
        [PROJECT_QUERY] = {hidden, query},
        [PROJECT_KEY] = {hidden, key_value},
        [PROJECT_VALUE] = {hidden, key_value},
        [PROJECT_OUTPUT] = {query, hidden},
        [PROJECT_GATE] = {hidden, spec->intermediate},
        [PROJECT_UP] = {hidden, spec->intermediate},
        [PROJECT_DOWN] = {spec->intermediate, hidden},
        [PROJECT_HEAD] = {hidden, spec->vocabulary},
    };
    return (struct loraprof_weights){shapes[projection][0], shapes[projection][1],
                                     dtype_in_library(spec->dtypes[projection][block]), NULL};
}

struct loraprof_adapter decoder_spec_adapter(const struct decoder_spec *spec, size_t block,
                                             enum projection projection)
{
    const struct loraprof_weights weights = decoder_spec_weights(spec, block, projection);
    return (struct loraprof_adapter){weights.in, weights.out,
                                     .rank = spec->ranks[projection][block]};
}

static size_t total_bytes(const struct decoder_spec *spec, bool of_adapter)
{
    size_t bytes = 0;
    for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++) {
        for (size_t block = 0; block < decoder_spec_blocks(spec, projection); block++) {
            const struct loraprof_weights weights = decoder_spec_weights(spec, block, projection);
            const struct loraprof_adapter adapter = decoder_spec_adapter(spec, block, projection);
            bytes = size_add(
                bytes, of_adapter ? loraprof_adapter_bytes_as(
                                        &adapter, adapter_dtype_in_library(spec->adapter_dtype))
                                  : loraprof_weights_bytes(&weights));
        }
    }
    return bytes;
}

size_t decoder_spec_weight_bytes(const struct decoder_spec *spec)
{
    return total_bytes(spec, false);
}

size_t decoder_spec_adapter_bytes(const struct decoder_spec *spec)
{
    return total_bytes(spec, true);
}

size_t decoder_spec_token_bytes(const struct decoder_spec *spec)
{
    return 2 * spec->blocks * spec->kv_heads * spec->head_dim * sizeof(float);
}
