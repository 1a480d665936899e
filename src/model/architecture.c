#include "model/architecture.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

enum width { HIDDEN, QUERY, KEY_VALUE, QUERY_KEY_VALUE, INTERMEDIATE, GATE_UP };

/* A list of rules ends with a NULL module. */
struct layer_rule {
    const char *module;
    enum width in, out;
};

static const struct layer_rule llama_layers[] = {
    {"self_attn.q_proj", HIDDEN, QUERY},     {"self_attn.k_proj", HIDDEN, KEY_VALUE},
    {"self_attn.v_proj", HIDDEN, KEY_VALUE}, {"self_attn.o_proj", QUERY, HIDDEN},
    {"mlp.gate_proj", HIDDEN, INTERMEDIATE}, {"mlp.up_proj", HIDDEN, INTERMEDIATE},
    {"mlp.down_proj", INTERMEDIATE, HIDDEN}, {0},
};

static const struct layer_rule phi3_layers[] = {
    {"self_attn.qkv_proj", HIDDEN, QUERY_KEY_VALUE},
    {"self_attn.o_proj", QUERY, HIDDEN},
    {"mlp.gate_up_proj", HIDDEN, GATE_UP},
    {"mlp.down_proj", INTERMEDIATE, HIDDEN},
    {0},
};

#define GEMMA3_DEFAULTS                                                                            \
    {                                                                                              \
        [SIZE_VOCABULARY] = 262208, [SIZE_HEADS] = 8, [SIZE_KV_HEADS] = 4, [SIZE_HEAD_DIM] = 256   \
    }

static const struct architecture architectures[] = {
    {"llama", NULL, "model.layers", llama_layers, {0}},
    {"mistral", NULL, "model.layers", llama_layers, {[SIZE_KV_HEADS] = 8}},
    {"qwen2", NULL, "model.layers", llama_layers, {0}},
    {"qwen3", NULL, "model.layers", llama_layers, {[SIZE_HEAD_DIM] = 128}},
    {"gemma", NULL, "model.layers", llama_layers, {[SIZE_HEAD_DIM] = 256}},
    {"gemma2", NULL, "model.layers", llama_layers, {[SIZE_KV_HEADS] = 4, [SIZE_HEAD_DIM] = 256}},
    {"gemma3_text", NULL, "model.layers", llama_layers, GEMMA3_DEFAULTS},
    {"gemma3", "text_config", "model.language_model.layers", llama_layers, GEMMA3_DEFAULTS},
    {"phi3", NULL, "model.layers", phi3_layers, {0}},
};

const struct architecture *architecture_find(const char *type)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (strcmp(type, architectures[i].type) == 0)
            return &architectures[i];
    return NULL;
}

void architecture_list(char *text, size_t size)
{
    text[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        text_append(text, size, "%s%s", i ? ", " : "", architectures[i].type);
}

void architecture_build(const struct architecture *architecture,
                        const size_t sizes[MODEL_SIZE_COUNT], struct model *model)
{
    const size_t query = size_multiply(sizes[SIZE_HEADS], sizes[SIZE_HEAD_DIM]);
    const size_t key_value = size_multiply(sizes[SIZE_KV_HEADS], sizes[SIZE_HEAD_DIM]);
    const size_t widths[] = {
        [HIDDEN] = sizes[SIZE_HIDDEN],
        [QUERY] = query,
        [KEY_VALUE] = key_value,
        [QUERY_KEY_VALUE] = size_add(query, size_multiply(key_value, 2)),
        [INTERMEDIATE] = sizes[SIZE_INTERMEDIATE],
        [GATE_UP] = size_multiply(sizes[SIZE_INTERMEDIATE], 2),
    };
    *model = (struct model){0};
    text_copy(model->type, sizeof model->type, architecture->type);
    for (const struct layer_rule *rule = architecture->layers; rule->module; rule++) {
        struct model_layer *const layer = &model->layers[model->layer_count++];
        *layer = (struct model_layer){.role = ROLE_BLOCK,
                                      .in = widths[rule->in],
                                      .out = widths[rule->out],
                                      .count = sizes[SIZE_BLOCKS]};
        text_format(layer->module, sizeof layer->module, "%s.N.%s", architecture->block,
                    rule->module);
    }
    model->layers[model->layer_count++] =
        (struct model_layer){"lm_head", ROLE_HEAD, sizes[SIZE_HIDDEN], sizes[SIZE_VOCABULARY], 1};
}
