#include "model/architecture.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

#define USUAL_KEYS                                                                                 \
    [SIZE_HIDDEN] = {"hidden_size"}, [SIZE_INTERMEDIATE] = {"intermediate_size"},                  \
    [SIZE_BLOCKS] = {"num_hidden_layers"}, [SIZE_VOCABULARY] = {"vocab_size"},                     \
    [SIZE_HEADS] = {"num_attention_heads"}
#define LLAMA_KEYS                                                                                 \
    USUAL_KEYS, [SIZE_KV_HEADS] = {"num_key_value_heads"}, [SIZE_HEAD_DIM] = {"head_dim"}
#define MIXTURE_KEYS                                                                               \
    LLAMA_KEYS, [SIZE_EXPERTS] = {"num_local_experts", "num_experts"},                             \
                [SIZE_EXPERTS_PER_TOKEN] = {"num_experts_per_tok"}

static const struct size_keys usual_keys = {{USUAL_KEYS}};
static const struct size_keys llama_keys = {{LLAMA_KEYS}};
static const struct size_keys mixtral_keys = {{MIXTURE_KEYS}};

static const struct size_keys qwen3_moe_keys = {{
    MIXTURE_KEYS,
    [SIZE_EXPERT_INTERMEDIATE] = {"moe_intermediate_size"},
}};

static const struct size_keys gemma3_keys = {{
    LLAMA_KEYS,
    [SIZE_VISION_HIDDEN] = {"hidden_size"},
    [SIZE_VISION_INTERMEDIATE] = {"intermediate_size"},
    [SIZE_VISION_BLOCKS] = {"num_hidden_layers"},
}};

static const struct size_keys gpt2_keys = {{
    [SIZE_HIDDEN] = {"n_embd", "hidden_size"},
    [SIZE_INTERMEDIATE] = {"n_inner"},
    [SIZE_BLOCKS] = {"n_layer", "num_hidden_layers"},
    [SIZE_VOCABULARY] = {"vocab_size"},
    [SIZE_HEADS] = {"n_head", "num_attention_heads"},
}};

static const struct size_keys falcon_keys = {{
    [SIZE_HIDDEN] = {"hidden_size", "n_embed"},
    [SIZE_INTERMEDIATE] = {"ffn_hidden_size"},
    [SIZE_BLOCKS] = {"num_hidden_layers", "n_layer"},
    [SIZE_VOCABULARY] = {"vocab_size"},
    [SIZE_HEADS] = {"num_attention_heads", "n_head"},
    [SIZE_KV_HEADS] = {"num_kv_heads", "n_head_kv"},
}};

static const struct size_keys t5_keys = {{
    [SIZE_HIDDEN] = {"d_model"},
    [SIZE_INTERMEDIATE] = {"d_ff"},
    [SIZE_BLOCKS] = {"num_layers"},
    [SIZE_VOCABULARY] = {"vocab_size"},
    [SIZE_HEADS] = {"num_heads"},
    [SIZE_HEAD_DIM] = {"d_kv"},
    [SIZE_DECODER_BLOCKS] = {"num_decoder_layers"},
}};

#define Q_AND_V "q_proj,v_proj"
#define LLAMA llama_layout, &llama_keys, Q_AND_V
#define FALCON                                                                                     \
    falcon_layout, &falcon_keys, "query_key_value", .traits = TIED | FOURFOLD_MLP | MULTI_QUERY
#define BERT bert_layout, &usual_keys, "query,value", .traits = MAY_CROSS_ATTEND
#define GEMMA2_HEADS [SIZE_KV_HEADS] = 4, [SIZE_HEAD_DIM] = 256
#define GEMMA3_TEXT [SIZE_VOCABULARY] = 262208, [SIZE_HEADS] = 8, GEMMA2_HEADS
#define SIGLIP                                                                                     \
    [SIZE_VISION_HIDDEN] = 768, [SIZE_VISION_INTERMEDIATE] = 3072, [SIZE_VISION_BLOCKS] = 12

/* The defaults are those of transformers' config classes. */
static const struct architecture architectures[] = {
    {"llama", LLAMA, .traits = LLAMA_DECODER},
    {"mistral", LLAMA, LLAMA_DECODER, .defaults = {[SIZE_KV_HEADS] = 8}},
    {"qwen2", LLAMA, LLAMA_DECODER, .defaults = {[SIZE_KV_HEADS] = 32}},
    {"qwen3", LLAMA, LLAMA_DECODER, .defaults = {[SIZE_KV_HEADS] = 32, [SIZE_HEAD_DIM] = 128}},
    {"gemma", LLAMA, TIED, .defaults = {[SIZE_KV_HEADS] = 16, [SIZE_HEAD_DIM] = 256}},
    {"gemma2", LLAMA, TIED, .defaults = {GEMMA2_HEADS}},
    {"gemma3_text", LLAMA, TIED, .defaults = {GEMMA3_TEXT}},
    {"gemma3", gemma3_layout, &gemma3_keys, Q_AND_V, TIED, .defaults = {GEMMA3_TEXT, SIGLIP},
     .section = "text_config", .renamed = {"model.language_model.", "language_model.model."}},
    {"phi3", phi3_layout, &llama_keys, .default_targets = NULL},
    {"mixtral", mixtral_layout, &mixtral_keys, Q_AND_V,
     .defaults = {[SIZE_KV_HEADS] = 8, [SIZE_EXPERTS] = 8, [SIZE_EXPERTS_PER_TOKEN] = 2}},
    {"qwen3_moe", qwen3_moe_layout, &qwen3_moe_keys, Q_AND_V, MIXED_BLOCKS,
     .defaults = {[SIZE_KV_HEADS] = 4,
                  [SIZE_EXPERTS] = 128,
                  [SIZE_EXPERTS_PER_TOKEN] = 8,
                  [SIZE_EXPERT_INTERMEDIATE] = 768}},
    {"gpt2", gpt2_layout, &gpt2_keys, "c_attn", TIED | FOURFOLD_MLP | MAY_CROSS_ATTEND,
     .defaults = {[SIZE_VOCABULARY] = 50257}},
    {"gpt_neox", gpt_neox_layout, &usual_keys, .default_targets = "query_key_value"},
    {"falcon", FALCON},
    {"RefinedWebModel", FALCON},
    {"RefinedWeb", FALCON},
    {"bert", BERT, .renamed = {"", "bert."}},
    {"roberta", BERT, .renamed = {"", "roberta."}},
    {"t5", t5_layout, &t5_keys, "q,v", TIED, .defaults = {[SIZE_HEAD_DIM] = 64}},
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

void architecture_build(const struct architecture *architecture, struct model *model)
{
    text_copy(model->type, sizeof model->type, architecture->type);
    model->is_llama_decoder = architecture->traits & LLAMA_DECODER;
    layout_build(architecture->layout, model);
}
