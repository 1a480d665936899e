/* Qwen3-Next and Qwen3.5: most blocks have linear attention, and the others gate their queries. */
#include "model/families/family.h"

static const struct layer_rule gated_attention[] = {
    {"q_proj", "attn_q", HIDDEN, GATED_QUERY},
    {"k_proj", "attn_k", HIDDEN, KEY_VALUE},
    {"v_proj", "attn_v", HIDDEN, KEY_VALUE},
    {"o_proj", "attn_output", QUERY, HIDDEN},
    {0},
};

static const struct layer_rule split_linear[] = {
    {"in_proj_qkv", "attn_qkv", HIDDEN, LINEAR_QKV},
    {"in_proj_z", "attn_gate", HIDDEN, LINEAR_VALUE},
    {"in_proj_b", "ssm_beta", HIDDEN, SIZE(LINEAR_VALUE_HEADS)},
    {"in_proj_a", "ssm_alpha", HIDDEN, SIZE(LINEAR_VALUE_HEADS)},
    {"out_proj", "ssm_out", LINEAR_VALUE, HIDDEN},
    {0},
};

static const struct layer_rule fused_linear[] = {
    {"in_proj_qkvz", "ssm_in", HIDDEN, LINEAR_QKVZ},
    {"in_proj_ba", "ssm_ba", HIDDEN, LINEAR_GATES},
    {"out_proj", "ssm_out", LINEAR_VALUE, HIDDEN},
    {0},
};

#define ATTENTION(linear)                                                                          \
    ROW(IN_BLOCKS("layers.N.linear_attn.", linear), .without = BLOCK_FULL, .has_no_bias = true),   \
        ROW(IN_BLOCKS("layers.N.self_attn.", gated_attention), .with = BLOCK_FULL)

static const struct layer_group dense_layout[] = {
    ATTENTION(split_linear), {IN_BLOCKS("layers.N.mlp.", llama_mlp)}, DECODER_HEADS("score"), {0}};

static const struct layer_group mixture_layout[] = {ATTENTION(split_linear),
                                                    QWEN_MIXTURE_MLP(true),
                                                    QWEN_SHARED_EXPERT,
                                                    DECODER_HEADS("score"),
                                                    {0}};

static const struct layer_group next_layout[] = {ATTENTION(fused_linear),
                                                 QWEN_MIXTURE_MLP(false),
                                                 QWEN_SHARED_EXPERT,
                                                 DECODER_HEADS("score"),
                                                 {0}};

#define LINEAR_KEYS                                                                                \
    LLAMA_KEYS, [SIZE_LINEAR_KEY_HEADS] = {"linear_num_key_heads"},                                \
                [SIZE_LINEAR_KEY_DIM] = {"linear_key_head_dim"},                                   \
                [SIZE_LINEAR_VALUE_HEADS] = {"linear_num_value_heads"},                            \
                [SIZE_LINEAR_VALUE_DIM] = {"linear_value_head_dim"}

static const struct size_keys mixture_keys = {{
    LINEAR_KEYS,
    EXPERT_KEYS("moe_intermediate_size"),
    [SIZE_SHARED_INTERMEDIATE] = {"shared_expert_intermediate_size"},
}};

#define LINEAR(kv_heads)                                                                           \
    KV_HEADS(kv_heads, 256), [SIZE_LINEAR_KEY_HEADS] = 16, [SIZE_LINEAR_KEY_DIM] = 128,            \
                             [SIZE_LINEAR_VALUE_HEADS] = 32, [SIZE_LINEAR_VALUE_DIM] = 128
#define MIXTURE(experts, per_token)                                                                \
    LLAMA_NAMES, .scheme = QWEN_HYBRID, .mlx_names = RENAMINGS(MLX_EXPERTS("switch_mlp.")),        \
                 .defaults = {[SIZE_INTERMEDIATE] = 5632,                                          \
                              LINEAR(2),                                                           \
                              EXPERTS(experts, per_token, 512),                                    \
                              [SIZE_SHARED_INTERMEDIATE] = 512}

const struct architecture hybrid_family[] = {
    {"qwen3_5_text", dense_layout, KEYS(LINEAR_KEYS), LLAMA_NAMES, .scheme = QWEN_HYBRID,
     .defaults = {LINEAR(4)}, NESTED(4096, 12288, 32, 248320, 16)},
    {"qwen3_5_moe_text", mixture_layout, &mixture_keys, NULL, STACKED_EXPERTS, MIXTURE(256, 8),
     NESTED(2048, 0, 40, 248320, 16)},
    {"qwen3_next", next_layout, &mixture_keys, MIXTURE(512, 10), NESTED(2048, 0, 48, 151936, 16)},
    {0},
};
