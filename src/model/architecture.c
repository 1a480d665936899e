#include "model/architecture.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/experts.h"

#define EACH_FAMILY(X)                                                                             \
    X(llama) X(mixture) X(hybrid) X(gemma4) X(multimodal) X(gpt2) X(neox) X(bert) X(t5) X(whisper)

#define DECLARE(name) extern const struct architecture name##_family[];
#define ADDRESS(name) name##_family,

EACH_FAMILY(DECLARE)

static const struct architecture *const families[] = {EACH_FAMILY(ADDRESS)};

extern const struct architecture vision_towers[];

static const struct architecture *find_in(const struct architecture *known, const char *type)
{
    while (known->type && strcmp(type, known->type) != 0)
        known++;
    return known->type ? known : NULL;
}

const struct architecture *architecture_find(const char *type)
{
    const struct architecture *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(families); i++)
        found = find_in(families[i], type);
    return found;
}

const struct architecture *architecture_find_tower(const char *type)
{
    return find_in(vision_towers, type);
}

const struct architecture *architecture_of(const struct model *model)
{
    static const struct architecture unknown = {.base_prefix = ""};
    if (model->names != NAMES_OF_FAMILY)
        return &unknown;
    const struct architecture *const known = architecture_find(model->type);
    return known || !model->text_model ? known : &architecture_any_holder;
}

const char *architecture_base_prefix(const struct architecture *architecture,
                                     enum model_class class)
{
    if (class == CLASS_BARE || class == CLASS_ENCODER)
        return "";
    return architecture->other_classes & 1U << class ? architecture->other_base_prefix
                                                     : architecture->base_prefix;
}

/* A part of the model, while its layers are listed. */
struct part {
    const struct architecture *architecture;
    char prefix[64];
    const char *head_prefix;
    bool runs; /* for a token of text */
};

static bool is_in_block(const struct layer_group *group, const struct model *model, size_t block)
{
    const unsigned flags = (block < MODEL_MAX_MIXED_BLOCKS ? model->block_flags[block] : 0) |
                           (model->sizes[SIZE_EXPERTS] == 0 ? BLOCK_DENSE : 0);
    return (flags & group->with) == group->with && !(flags & group->without);
}

static size_t count_blocks(const struct layer_group *group, const struct model *model,
                           size_t blocks)
{
    const size_t flagged = size_min(blocks, MODEL_MAX_MIXED_BLOCKS);
    size_t count = is_in_block(group, model, flagged) ? blocks - flagged : 0;
    for (size_t block = 0; block < flagged; block++)
        count += is_in_block(group, model, block);
    return count;
}

static bool has_bias(const struct part *part, const struct layer_group *group,
                     const struct layer_rule *rule, const struct model *model)
{
    if (group->has_no_bias)
        return false;
    if (group->role != ROLE_BLOCK)
        return group->role == ROLE_VISION || group->role == ROLE_POOLER;
    if (text_starts_with(rule->gguf_module, "ffn"))
        return model->has_mlp_bias;
    return model->has_attention_bias || (part->architecture->traits & QKV_BIASED &&
                                         text_starts_with(rule->gguf_module, "attn") &&
                                         strcmp(rule->gguf_module, "attn_output") != 0);
}

/* Two kinds of block may give a layer the same shape, and it is then listed once. */
static void add_layer(const struct model_layer *layer, struct model *model)
{
    for (struct model_layer *same = model->layers; same < model->layers + model->layer_count;
         same++) {
        if (same->in != layer->in || same->out != layer->out ||
            strcmp(same->module, layer->module) != 0)
            continue;
        same->count += layer->count;
        same->per_token += layer->per_token;
        for (size_t i = 0; i < sizeof same->skipped; i++)
            same->skipped[i] &= layer->skipped[i];
        return;
    }
    if (layer->in > 0 && layer->out > 0)
        model->layers[model->layer_count++] = *layer;
}

static void add_group(const struct part *part, const struct layer_group *group,
                      const size_t *widths, struct model *model)
{
    const size_t blocks = count_blocks(group, model, widths[group->blocks]);
    if (blocks == 0 || group->gating == (model->is_gated ? IF_NOT_GATED : IF_GATED) ||
        (group->classes && !(group->classes & 1U << model->class)))
        return;
    const bool are_experts = group->role == ROLE_EXPERT;
    const size_t experts = are_experts ? model->sizes[SIZE_EXPERTS] : 1;
    const size_t running = are_experts ? model->sizes[SIZE_EXPERTS_PER_TOKEN] : 1;
    for (const struct layer_rule *rule = group->rules; rule->module; rule++) {
        struct model_layer layer = {
            .role = group->role,
            .in = widths[rule->in],
            .out = widths[rule->out],
            .count = size_multiply(blocks, experts),
            .per_token = part->runs ? size_multiply(blocks, running) : 0,
            .gives_logits = rule->out == VOCABULARY,
            .has_bias = has_bias(part, group, rule, model),
            .is_parameter = group->is_parameter,
            .blocks = widths[group->blocks],
            .experts = experts,
        };
        for (size_t block = 0; block < MODEL_MAX_MIXED_BLOCKS; block++)
            model_layer_set_in_block(&layer, block, is_in_block(group, model, block));
        text_format(layer.module, sizeof layer.module, "%s%s%s",
                    group->role == ROLE_HEAD ? part->head_prefix : part->prefix, group->prefix,
                    rule->module);
        if (rule->gguf_module[0])
            text_format(layer.gguf_module, sizeof layer.gguf_module, "%s%s", group->gguf_prefix,
                        rule->gguf_module);
        add_layer(&layer, model);
    }
}

/* No size is much above MAX_DIMENSION, so a product of three cannot overflow. */
static void add_part(const struct part *part, struct model *model)
{
    const size_t *const sizes = model->sizes;
    const size_t heads = sizes[SIZE_HEADS], head_dim = sizes[SIZE_HEAD_DIM];
    const size_t kv_heads = sizes[SIZE_KV_HEADS], vision = sizes[SIZE_VISION_HIDDEN];
    const size_t latent_query = heads * (head_dim + sizes[SIZE_ROPE_DIM]);
    const size_t linear_key = sizes[SIZE_LINEAR_KEY_HEADS] * sizes[SIZE_LINEAR_KEY_DIM];
    const size_t linear_value = sizes[SIZE_LINEAR_VALUE_HEADS] * sizes[SIZE_LINEAR_VALUE_DIM];
    size_t widths[WIDTH_COUNT] = {
        [ONE] = 1,
        [TWO] = 2,
        [LABELS] = model->labels ? model->labels : 2,
        [QUERY] = heads * head_dim,
        [GATED_QUERY] = 2 * heads * head_dim,
        [KEY_VALUE] = kv_heads * head_dim,
        [QUERY_KEY_VALUE] = (heads + 2 * kv_heads) * head_dim,
        [GATE_UP] = 2 * sizes[SIZE_INTERMEDIATE],
        [SHARED_INTERMEDIATE] = sizes[SIZE_SHARED_INTERMEDIATE] +
                                sizes[SIZE_SHARED_EXPERTS] * sizes[SIZE_EXPERT_INTERMEDIATE],
        [LATENT_QUERY] = latent_query,
        [DIRECT_QUERY] = sizes[SIZE_QUERY_RANK] ? 0 : latent_query,
        [LATENT_INPUT] = sizes[SIZE_KV_RANK] + sizes[SIZE_ROPE_DIM],
        [LATENT_KEY_VALUE] = heads * (head_dim + sizes[SIZE_VALUE_DIM]),
        [LATENT_VALUE] = heads * sizes[SIZE_VALUE_DIM],
        [LINEAR_VALUE] = linear_value,
        [LINEAR_QKV] = 2 * linear_key + linear_value,
        [LINEAR_QKVZ] = 2 * linear_key + 2 * linear_value,
        [LINEAR_GATES] = 2 * sizes[SIZE_LINEAR_VALUE_HEADS],
        [FULL_QUERY] = heads * sizes[SIZE_FULL_HEAD_DIM],
        [FULL_KEY_VALUE] = sizes[SIZE_FULL_KV_HEADS] * sizes[SIZE_FULL_HEAD_DIM],
        [ALL_LAYER_INPUTS] = sizes[SIZE_BLOCKS] * sizes[SIZE_PER_LAYER_INPUT],
        [VISION_QUERY] = sizes[SIZE_VISION_HEADS] * sizes[SIZE_VISION_HEAD_DIM],
        [VISION_KEY_VALUE] = sizes[SIZE_VISION_KV_HEADS] * sizes[SIZE_VISION_HEAD_DIM],
        [VISION_QKV] = 3 * vision,
        [VISION_WIDENED] = vision * sizes[SIZE_VISION_MLP_RATIO],
        [VISION_MERGED] = vision * sizes[SIZE_MERGE_SIDE] * sizes[SIZE_MERGE_SIDE],
        [VISION_FEATURES] = vision * sizes[SIZE_FEATURE_LAYERS],
        [PATCH] = 3 * sizes[SIZE_PATCH_SIDE] * sizes[SIZE_PATCH_SIDE],
        [AUDIO_TWOFOLD] = 2 * sizes[SIZE_AUDIO_HIDDEN],
        [AUDIO_FOURFOLD] = 4 * sizes[SIZE_AUDIO_HIDDEN],
    };
    memcpy(widths + FIRST_SIZE, sizes, sizeof model->sizes);
    for (const struct layer_group *group = part->architecture->layout; group && group->rules;
         group++)
        add_group(part, group, widths, model);
}

static void add_towers(const struct architecture *holder, struct model *model)
{
    const bool sees = model->sizes[SIZE_VISION_BLOCKS] > 0;
    const struct architecture *const vision =
        model->vision_tower ? model->vision_tower : holder->vision_tower;
    const struct architecture *const towers[] = {sees ? vision : NULL, sees ? holder : NULL,
                                                 holder->audio_tower};
    struct part part = {.head_prefix = ""};
    text_copy(part.prefix, sizeof part.prefix, architecture_base_prefix(holder, model->class));
    for (size_t i = 0; i < COUNT_OF(towers); i++) {
        part.architecture = towers[i];
        if (part.architecture)
            add_part(&part, model);
    }
}

void architecture_build(const struct architecture *architecture, struct model *model)
{
    const bool is_holder = architecture->text_prefix;
    struct part text = {model->text_model ? model->text_model : architecture,
                        .head_prefix = architecture->head_prefix ? architecture->head_prefix : "",
                        .runs = true};
    if (is_holder && !model->text_model)
        text.architecture = architecture_find(architecture->text_type);
    if (architecture->type)
        text_copy(model->type, sizeof model->type, architecture->type);
    model->is_llama_decoder = architecture->traits & LLAMA_DECODER;
    if (model->class == CLASS_UNSTATED)
        model->class = text.architecture->traits & HEADLESS ? CLASS_BARE : CLASS_LANGUAGE;
    text_format(text.prefix, sizeof text.prefix, "%s%s",
                architecture_base_prefix(architecture, model->class),
                is_holder ? architecture->text_prefix : "");
    text_format(model->embedding, sizeof model->embedding, "%s%s", text.prefix,
                text.architecture->embedding);
    model->layer_count = 0;
    add_part(&text, model);
    if (is_holder)
        add_towers(architecture, model);
    if (text.architecture->traits & STACKED_EXPERTS)
        experts_stack(model);
}
