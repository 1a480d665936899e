#include "model/model.h"

#include "base/sizes.h"

const char *const layer_role_names[ROLE_COUNT] = {
    [ROLE_BLOCK] = "block",   [ROLE_HEAD] = "head",     [ROLE_EXPERT] = "expert",
    [ROLE_ROUTER] = "router", [ROLE_POOLER] = "pooler", [ROLE_VISION] = "vision",
    [ROLE_OTHER] = "other",
};

const char *model_role_name(const struct model *model, const struct model_layer *layer)
{
    return layer->role == ROLE_HEAD && model->is_tied ? "head_tied" : layer_role_names[layer->role];
}

bool model_has_in_block(const struct model *model, const struct model_layer *layer, size_t block)
{
    const bool is_dense = block < MODEL_MAX_MIXED_BLOCKS && model->is_dense[block];
    return block < layer->blocks &&
           (layer->kind == EVERY_BLOCK || is_dense == (layer->kind == DENSE_BLOCKS));
}

size_t model_modules(const struct model *model)
{
    size_t modules = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        modules = size_add(modules, model->layers[i].count);
    return modules;
}

double model_layer_weights(const struct model_layer *layer)
{
    return (double)layer->in * (double)layer->out * (double)layer->count;
}

double model_weights(const struct model *model)
{
    double weights = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        weights += model_layer_weights(&model->layers[i]);
    return weights;
}

double model_weights_per_token(const struct model *model)
{
    double weights = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        weights += (double)layer->in * (double)layer->out * (double)layer->per_token;
    }
    return weights;
}
