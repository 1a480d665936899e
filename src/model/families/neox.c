/* GPT-NeoX and Falcon, whose query, key and value are one layer. */
#include "model/families/family.h"

static const struct layer_rule fused_attention[] = {
    {"query_key_value", "attn_qkv", HIDDEN, QUERY_KEY_VALUE},
    {"dense", "attn_output", HIDDEN, HIDDEN},
    {0},
};

static const struct layer_rule neox_mlp[] = {
    {"mlp.dense_h_to_4h", "ffn_up", HIDDEN, INTERMEDIATE},
    {"mlp.dense_4h_to_h", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group gpt_neox_layout[] = {
    {IN_BLOCKS("layers.N.attention.", fused_attention)},
    {IN_BLOCKS("layers.N.", neox_mlp)},
    DECODER_HEADS("classifier"),
    {0},
};

static const struct layer_group falcon_layout[] = {
    {IN_BLOCKS("h.N.self_attention.", fused_attention)},
    {IN_BLOCKS("h.N.", neox_mlp)},
    DECODER_HEADS("classifier"),
    {0},
};

static const struct size_keys gpt_neox_keys = {{USUAL_KEYS}};

static const struct size_keys falcon_keys = {{
    [SIZE_HIDDEN] = {"hidden_size", "n_embed"},
    [SIZE_INTERMEDIATE] = {"ffn_hidden_size"},
    [SIZE_BLOCKS] = {"num_hidden_layers", "n_layer"},
    [SIZE_VOCABULARY] = {"vocab_size"},
    [SIZE_HEADS] = {"num_attention_heads", "n_head"},
    [SIZE_KV_HEADS] = {"num_kv_heads", "n_head_kv"},
}};

#define FALCON                                                                                     \
    falcon_layout, &falcon_keys, "query_key_value", .traits = TIED | FOURFOLD_MLP | MULTI_QUERY,   \
                                                    .base_prefix = "transformer.",                 \
                                                    .embedding = "word_embeddings"

const struct architecture neox_family[] = {
    {"gpt_neox", gpt_neox_layout, &gpt_neox_keys, "query_key_value", BIASED,
     .base_prefix = "gpt_neox.", .embedding = "embed_in", NESTED(6144, 24576, 44, 50432, 64),
     .v4_names = RENAMINGS({"lm_head", "embed_out"}),
     .mlx_names = RENAMINGS({"gpt_neox.layers.", "model.h."}, {"lm_head", "model.embed_out"})},
    {"falcon", FALCON, NESTED(4544, 0, 32, 65024, 71)},
    {"RefinedWebModel", FALCON},
    {"RefinedWeb", FALCON},
    {0},
};
