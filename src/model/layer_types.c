#include "model/layer_types.h"

#include <string.h>

#include "model/module_name.h"

static struct layer_type stored_type(const struct model *model, const struct model_layer *layer)
{
    /* A head that an adapter's task adds is not stored. */
    const char *const name = layer->type_name ? layer->type_name : model_type_name(model);
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (strcmp(name, dtype_name(dtype)) == 0)
            return (struct layer_type){dtype, NULL};
    return (struct layer_type){DTYPE_Q4_0, name};
}

/* In llama.cpp, these are the first and last eighth of the blocks, and every third between. */
static bool gets_more_bits(size_t block, size_t blocks)
{
    return block < blocks / 8 || block >= 7 * blocks / 8 || (block - blocks / 8) % 3 == 2;
}

static bool is_named(const struct model_layer *layer, const char *name)
{
    return module_name_ends_with(layer->gguf_module, name);
}

static bool is_70b(const struct model *model)
{
    return model->is_llama_decoder && model->sizes[SIZE_BLOCKS] == 80 &&
           model->sizes[SIZE_HEADS] != model->sizes[SIZE_KV_HEADS];
}

/* What llama-quantize makes of Q4_K_M and Q5_K_M, whose usual type is `usual`. */
static enum dtype mixed_type(enum dtype usual, const struct model *model,
                             const struct model_layer *layer, size_t block)
{
    const bool has_more = gets_more_bits(block, layer->blocks);
    const bool is_falcon = strcmp(model->type, "falcon") == 0;
    const bool has_8_experts = model->sizes[SIZE_EXPERTS] == 8;
    const bool has_values =
        is_named(layer, "attn_v") || is_named(layer, "attn_qkv") || is_named(layer, "attn_kv_b");
    if (layer->role == ROLE_ROUTER)
        return DTYPE_F32;
    if (layer->gives_logits)
        return is_falcon ? DTYPE_Q8_0 : DTYPE_Q6_K;
    if (has_8_experts && (has_values || is_named(layer, "attn_k")))
        return DTYPE_Q8_0;
    if (has_8_experts && is_named(layer, "attn_output"))
        return DTYPE_Q5_K;
    if (has_values)
        return has_more ? DTYPE_Q6_K : is_70b(model) ? DTYPE_Q5_K : usual;
    if (!strstr(layer->gguf_module, "ffn_down") || !has_more)
        return usual;
    return is_falcon && usual == DTYPE_Q4_K && block >= layer->blocks / 16 ? DTYPE_Q5_K
                                                                           : DTYPE_Q6_K;
}

static enum dtype fitting_type(enum dtype dtype, size_t in)
{
    if (dtype_block(dtype) != 256 || in % 256 == 0)
        return dtype;
    if (in % 32 != 0)
        return DTYPE_F16;
    return dtype == DTYPE_Q4_K ? DTYPE_Q5_0 : dtype == DTYPE_Q5_K ? DTYPE_Q5_1 : DTYPE_Q8_0;
}

struct layer_type layer_type_in(size_t choice, const struct model *model,
                                const struct model_layer *layer, size_t block)
{
    if (choice == TYPES_AS_STORED)
        return stored_type(model, layer);
    enum dtype dtype = dtype_of_choice(choice);
    if (dtype_choice_is_mix(choice))
        dtype = mixed_type(dtype, model, layer, block);
    if (dtype == DTYPE_NF4 && layer->gives_logits)
        dtype = DTYPE_BF16;
    return (struct layer_type){fitting_type(dtype, layer->in), NULL};
}

struct type_shares layer_type_shares(size_t choice, const struct model *model,
                                     const struct model_layer *layer)
{
    struct type_shares shares = {1, {{layer_type_in(choice, model, layer, 0), layer->count}}};
    size_t blocks = 0, others = 0;
    for (size_t block = 0; dtype_choice_is_mix(choice) && block < layer->blocks; block++) {
        const struct layer_type type = layer_type_in(choice, model, layer, block);
        if (!model_layer_is_in_block(layer, block))
            continue;
        if (blocks++ == 0)
            shares.of[0].type = type;
        if (type.dtype != shares.of[0].type.dtype) {
            shares.of[1].type = type;
            others++;
        }
    }
    if (others > 0) {
        shares.count = 2;
        shares.of[1].modules = layer->count / blocks * others;
        shares.of[0].modules -= shares.of[1].modules;
    }
    return shares;
}

static double weights_of_type(size_t choice, const struct model *model, const bool *is_counted,
                              struct layer_type type)
{
    double weights = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        const struct type_shares shares =
            is_counted[i] ? layer_type_shares(choice, model, layer) : (struct type_shares){0};
        for (size_t j = 0; j < shares.count; j++)
            if (strcmp(layer_type_name(shares.of[j].type), layer_type_name(type)) == 0)
                weights += (double)layer->in * (double)layer->out * (double)shares.of[j].modules;
    }
    return weights;
}

bool layer_types_commonest(size_t choice, const struct model *model,
                           bool (*is_counted)(const struct model_layer *layer, const void *context),
                           const void *context, struct layer_type *type)
{
    bool counts[MODEL_MAX_LAYERS];
    double most = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        counts[i] = is_counted(&model->layers[i], context);
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct type_shares shares = counts[i]
                                              ? layer_type_shares(choice, model, &model->layers[i])
                                              : (struct type_shares){0};
        for (size_t j = 0; j < shares.count; j++) {
            const double weights = weights_of_type(choice, model, counts, shares.of[j].type);
            *type = weights > most ? shares.of[j].type : *type;
            most = weights > most ? weights : most;
        }
    }
    return most > 0;
}

double layer_types_bytes_per_token(size_t choice, const struct model *model)
{
    double bytes = 0;
    for (const struct model_layer *layer = model->layers;
         layer < model->layers + model->layer_count; layer++) {
        const struct type_shares shares = layer_type_shares(choice, model, layer);
        for (size_t i = 0; i < shares.count; i++)
            bytes += (double)layer->in * (double)layer->out * (double)layer->per_token *
                     (double)shares.of[i].modules / (double)layer->count *
                     dtype_bytes(shares.of[i].type.dtype);
    }
    return bytes;
}
