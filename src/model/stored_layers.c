#include "model/stored_layers.h"

#include <string.h>

#include "base/sizes.h"
#include "model/experts.h"
#include "model/module_name.h"

/* The layers of the family that a stored one stands for: two, where gate and up are stacked. */
struct homes {
    const struct model_layer *own, *gate;
};

static const struct model_layer *find_by_gguf_name(const struct model *model, const char *name)
{
    for (size_t i = 0; name[0] && i < model->layer_count; i++)
        if (strcmp(model->layers[i].gguf_module, name) == 0)
            return &model->layers[i];
    return NULL;
}

static bool is_in_blocks(const struct model_layer *layer)
{
    return model_layer_is_main(layer) || layer->role == ROLE_ROUTER;
}

static bool find_homes(const struct model *model, const struct model_layer *stored,
                       struct homes *homes, struct error *error)
{
    size_t block = 0;
    while (block + 1 < stored->blocks && !model_layer_is_in_block(stored, block))
        block++;
    const struct module_name name = module_name_at(stored->module, block, 0);
    const bool is_fused = stored->role == ROLE_EXPERT && strstr(stored->module, "gate_up");
    *homes = (struct homes){module_name_find(model, name.text, NAMED_BY_TRANSFORMERS).layer, NULL};
    if (!homes->own)
        homes->own = find_by_gguf_name(model, is_fused ? "blk.N.ffn_up_exps" : stored->gguf_module);
    /* Layers that only draft further tokens have the names of the model's own. */
    if (homes->own && homes->own->per_token > 0 && stored->per_token == 0)
        homes->own = NULL;
    if (!homes->own)
        return !is_in_blocks(stored) || FAIL(error, "it has no %.100s", stored->module);
    if (is_fused)
        homes->gate = find_by_gguf_name(model, "blk.N.ffn_gate_exps");
    const struct model_layer *const own = homes->own;
    if (stored->in == own->in && stored->out == (homes->gate ? 2 : 1) * own->out)
        return true;
    *homes = (struct homes){NULL, NULL};
    return (own->role == ROLE_HEAD && !own->gives_logits) ||
           FAIL(error, "it makes %.100s %zux%zu, not %zux%zu", stored->module, own->in, own->out,
                stored->in, stored->out);
}

static struct model_layer stored_part(const struct model_layer *whole,
                                      const struct model_layer *stored, bool is_half)
{
    struct model_layer part = *whole;
    part.count = stored->count;
    part.per_token =
        stored->count / whole->experts * (whole->per_token / (whole->count / whole->experts));
    part.type_name = stored->type_name;
    part.bytes = is_half ? stored->bytes / 2 : stored->bytes;
    part.has_bias = stored->has_bias;
    memcpy(part.skipped, stored->skipped, sizeof part.skipped);
    return part;
}

static bool add_layer(struct model *model, struct model_layer layer, struct error *error)
{
    if (model->layer_count == MODEL_MAX_LAYERS)
        return FAIL(error, "it has over %d kinds of layer", MODEL_MAX_LAYERS);
    model->layers[model->layer_count++] = layer;
    return true;
}

static bool add_parts(const struct model_layer *whole, const struct model *stored,
                      const struct homes *homes, struct model *result, struct error *error)
{
    size_t count = 0;
    bool is_in_place = true;
    for (size_t i = 0; i < stored->layer_count; i++) {
        const struct model_layer *const layer = &stored->layers[i];
        if (homes[i].own != whole && homes[i].gate != whole)
            continue;
        count = size_add(count, layer->count);
        is_in_place &= layer->experts == whole->experts && layer->blocks <= whole->blocks;
        if (!add_layer(result, stored_part(whole, layer, homes[i].gate), error))
            return false;
    }
    if (count == 0 && !is_in_blocks(whole))
        return add_layer(result, *whole, error);
    if (count != whole->count)
        return FAIL(error, "it has %zu of %.100s, not %zu", whole->count, whole->module, count);
    return is_in_place || FAIL(error, "it has %.100s in other blocks", whole->module);
}

bool stored_layers_apply(const struct model *stored, struct model *family, struct error *error)
{
    struct homes homes[MODEL_MAX_LAYERS];
    struct model split = *family;
    const bool was_stacked = experts_split(&split);
    for (size_t i = 0; i < stored->layer_count; i++)
        if (!find_homes(&split, &stored->layers[i], &homes[i], error))
            return false;
    struct model result = split;
    result.layer_count = 0;
    for (size_t i = 0; i < split.layer_count; i++)
        if (!add_parts(&split.layers[i], stored, homes, &result, error))
            return false;
    if (was_stacked)
        experts_stack(&result);
    *family = result;
    return true;
}
