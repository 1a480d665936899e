#include "model/architecture.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

#define EACH_FAMILY(X) X(llama) X(gpt2) X(neox) X(bert) X(t5)

#define DECLARE(name) extern const struct architecture name##_family[];
#define ADDRESS(name) name##_family,

EACH_FAMILY(DECLARE)

static const struct architecture *const families[] = {EACH_FAMILY(ADDRESS)};

const struct architecture *architecture_find(const char *type)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const struct architecture *known = families[i]; known->type; known++)
            if (strcmp(type, known->type) == 0)
                return known;
    return NULL;
}

const struct architecture *architecture_of(const struct model *model)
{
    static const struct architecture unknown = {.base_prefix = ""};
    return model->names == NAMES_OF_FAMILY ? architecture_find(model->type) : &unknown;
}

void architecture_list(char *text, size_t size)
{
    text[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const struct architecture *known = families[i]; known->type; known++)
            text_append(text, size, "%s%s", *text ? ", " : "", known->type);
}

const char *architecture_base_prefix(const struct architecture *architecture,
                                     enum model_class class)
{
    if (class == CLASS_BARE || class == CLASS_ENCODER)
        return "";
    return architecture->other_classes & 1U << class ? architecture->other_base_prefix
                                                     : architecture->base_prefix;
}

static size_t count_blocks(const struct model *model, size_t blocks, enum block_kind kind)
{
    size_t dense = 0;
    for (size_t block = 0; block < size_min(blocks, MODEL_MAX_MIXED_BLOCKS); block++)
        dense += model->is_dense[block];
    return (const size_t[]){
        [EVERY_BLOCK] = blocks, [DENSE_BLOCKS] = dense, [SPARSE_BLOCKS] = blocks - dense}[kind];
}

static bool has_bias(const struct layer_group *group, const struct layer_rule *rule,
                     bool has_qkv_bias, const struct model *model)
{
    if (group->role != ROLE_BLOCK)
        return group->role == ROLE_VISION || group->role == ROLE_POOLER;
    if (text_starts_with(rule->gguf_module, "ffn"))
        return model->has_mlp_bias;
    return model->has_attention_bias || (has_qkv_bias && rule->in == HIDDEN);
}

static void add_group(const struct architecture *architecture, const struct layer_group *group,
                      const size_t *widths, struct model *model)
{
    const char *const base_prefix = architecture_base_prefix(architecture, model->class);
    const size_t blocks = count_blocks(model, widths[group->blocks], group->kind);
    if (blocks == 0 || group->gating == (model->is_gated ? IF_NOT_GATED : IF_GATED) ||
        (group->classes && !(group->classes & 1U << model->class)))
        return;
    const bool are_experts = group->role == ROLE_EXPERT;
    const size_t experts = are_experts ? model->sizes[SIZE_EXPERTS] : 1;
    const size_t running = are_experts ? model->sizes[SIZE_EXPERTS_PER_TOKEN] : 1;
    for (const struct layer_rule *rule = group->rules; rule->module; rule++) {
        struct model_layer *const layer = &model->layers[model->layer_count++];
        *layer = (struct model_layer){
            .role = group->role,
            .in = widths[rule->in],
            .out = widths[rule->out],
            .count = size_multiply(blocks, experts),
            .per_token = group->role == ROLE_VISION ? 0 : size_multiply(blocks, running),
            .gives_logits = rule->out == VOCABULARY,
            .has_bias = has_bias(group, rule, architecture->traits & QKV_BIASED, model),
            .blocks = widths[group->blocks],
            .experts = experts,
        };
        for (size_t block = 0; group->kind != EVERY_BLOCK && block < MODEL_MAX_MIXED_BLOCKS;
             block++)
            model_layer_set_in_block(layer, block,
                                     model->is_dense[block] == (group->kind == DENSE_BLOCKS));
        text_format(layer->module, sizeof layer->module, "%s%s%s",
                    group->role == ROLE_HEAD ? "" : base_prefix, group->prefix, rule->module);
        text_format(layer->gguf_module, sizeof layer->gguf_module, "%s%s", group->gguf_prefix,
                    rule->gguf_module);
    }
}

void architecture_build(const struct architecture *architecture, struct model *model)
{
    text_copy(model->type, sizeof model->type, architecture->type);
    model->is_llama_decoder = architecture->traits & LLAMA_DECODER;
    if (model->class == CLASS_UNSTATED)
        model->class = architecture->traits & HEADLESS ? CLASS_BARE : CLASS_LANGUAGE;

    const size_t *const sizes = model->sizes;
    const size_t query = size_multiply(sizes[SIZE_HEADS], sizes[SIZE_HEAD_DIM]);
    const size_t key_value = size_multiply(sizes[SIZE_KV_HEADS], sizes[SIZE_HEAD_DIM]);
    const size_t widths[WIDTH_COUNT] = {
        [ONE] = 1,
        [TWO] = 2,
        [LABELS] = model->labels ? model->labels : 2,
        [HIDDEN] = sizes[SIZE_HIDDEN],
        [QUERY] = query,
        [KEY_VALUE] = key_value,
        [QUERY_KEY_VALUE] = size_add(query, size_multiply(key_value, 2)),
        [INTERMEDIATE] = sizes[SIZE_INTERMEDIATE],
        [GATE_UP] = size_multiply(sizes[SIZE_INTERMEDIATE], 2),
        [VOCABULARY] = sizes[SIZE_VOCABULARY],
        [EXPERTS] = sizes[SIZE_EXPERTS],
        [EXPERT_INTERMEDIATE] = sizes[SIZE_EXPERT_INTERMEDIATE],
        [VISION_HIDDEN] = sizes[SIZE_VISION_HIDDEN],
        [VISION_INTERMEDIATE] = sizes[SIZE_VISION_INTERMEDIATE],
        [BLOCKS] = sizes[SIZE_BLOCKS],
        [DECODER_BLOCKS] = sizes[SIZE_DECODER_BLOCKS],
        [VISION_BLOCKS] = sizes[SIZE_VISION_BLOCKS],
    };
    text_format(model->embedding, sizeof model->embedding, "%s%s",
                architecture_base_prefix(architecture, model->class), architecture->embedding);
    model->layer_count = 0;
    for (const struct layer_group *group = architecture->layout; group->rules; group++)
        add_group(architecture, group, widths, model);
}
