#include "model/footprint.h"

#include <string.h>

#include "model/block_design.h"

static void add(struct weight_bytes *sum, enum dtype dtype, double bytes)
{
    *(dtype_is_quantised(dtype) ? &sum->quantised : &sum->plain) += bytes;
}

struct weight_bytes footprint_of_weights(size_t choice, const struct model *model)
{
    struct weight_bytes sum = {0, 0};
    struct model_layer embedding = {.role = ROLE_HEAD,
                                    model->sizes[SIZE_HIDDEN],
                                    model->sizes[SIZE_VOCABULARY],
                                    1,
                                    .gives_logits = true};
    bool is_shared = false;
    for (const struct model_layer *layer = model->layers;
         layer < model->layers + model->layer_count; layer++) {
        const struct type_shares shares = layer_type_shares(choice, model, layer);
        for (size_t i = 0; i < shares.count; i++) {
            const enum dtype dtype = shares.of[i].type.dtype;
            const double each = choice == TYPES_AS_STORED && layer->type_name
                                    ? (double)layer->bytes / (double)layer->count
                                    : (double)(layer->in * layer->out) * dtype_bytes(dtype);
            add(&sum, dtype, each * (double)shares.of[i].modules);
        }
        if (layer->gives_logits) {
            embedding = *layer;
            is_shared = model->is_tied;
        }
    }
    const enum dtype dtype = layer_type_in(choice, model, &embedding, 0).dtype;
    if (!is_shared)
        add(&sum, dtype, (double)(embedding.in * embedding.out) * dtype_bytes(dtype));
    return sum;
}

/* What the layer adds to the cache for a token. */
static size_t cached_values(const struct model *model, const struct model_layer *layer)
{
    const size_t *const sizes = model->sizes;
    const unsigned places = block_places_of(layer);
    if (strstr(layer->gguf_module, "attn_kv_a"))
        return layer->out;
    /* Linear attention has a state in place of a cache, and an encoder has neither. */
    if (strstr(layer->module, "linear_attn") || block_is_encoders(model, layer) ||
        strstr(layer->gguf_module, "cross_"))
        return 0;
    if (places == PLACES_BEFORE_ATTENTION)
        return 2 * sizes[SIZE_KV_HEADS] * sizes[SIZE_HEAD_DIM];
    return places & (PLACE_KEY | PLACE_VALUE) ? layer->out : 0;
}

double footprint_of_cache(const struct model *model, size_t tokens)
{
    double values = 0;
    for (const struct model_layer *layer = model->layers;
         layer < model->layers + model->layer_count; layer++) {
        const size_t each = cached_values(model, layer);
        for (size_t block = 0; each > 0 && block < layer->blocks; block++) {
            const size_t window = model_block_window(model, block);
            if (model_layer_is_in_block(layer, block))
                values += (double)each * (double)(window > 0 && window < tokens ? window : tokens);
        }
    }
    return 2 * values;
}
