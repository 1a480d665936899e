/* Mixtures of experts: Mixtral, Qwen's, DeepSeek, gpt-oss and Llama 4. */
#include "model/families/family.h"

const struct layer_rule expert_mlp[] = {
    {"gate_proj", "ffn_gate_exps", HIDDEN, SIZE(EXPERT_INTERMEDIATE)},
    {"up_proj", "ffn_up_exps", HIDDEN, SIZE(EXPERT_INTERMEDIATE)},
    {"down_proj", "ffn_down_exps", SIZE(EXPERT_INTERMEDIATE), HIDDEN},
    {0},
};

const struct layer_rule shared_mlp[] = {
    {"gate_proj", "ffn_gate_shexp", HIDDEN, SHARED_INTERMEDIATE},
    {"up_proj", "ffn_up_shexp", HIDDEN, SHARED_INTERMEDIATE},
    {"down_proj", "ffn_down_shexp", SHARED_INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_rule mixtral_expert[] = {
    {"w1", "ffn_gate_exps", HIDDEN, INTERMEDIATE},
    {"w3", "ffn_up_exps", HIDDEN, INTERMEDIATE},
    {"w2", "ffn_down_exps", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_rule latent_attention[] = {
    {"q_proj", "attn_q", HIDDEN, DIRECT_QUERY},
    {"q_a_proj", "attn_q_a", HIDDEN, SIZE(QUERY_RANK)},
    {"q_b_proj", "attn_q_b", SIZE(QUERY_RANK), LATENT_QUERY},
    {"kv_a_proj_with_mqa", "attn_kv_a_mqa", HIDDEN, LATENT_INPUT},
    {"kv_b_proj", "attn_kv_b", SIZE(KV_RANK), LATENT_KEY_VALUE},
    {"o_proj", "attn_output", LATENT_VALUE, HIDDEN},
    {0},
};

#define ATTENTION IN_BLOCKS("layers.N.self_attn.", llama_attention)

static const struct layer_group mixtral_layout[] = {
    {ATTENTION},
    {IN_BLOCKS("layers.N.block_sparse_moe.", ROUTER("gate")), ROLE_ROUTER},
    {IN_BLOCKS("layers.N.block_sparse_moe.experts.E.", mixtral_expert), ROLE_EXPERT},
    DECODER_HEADS("score"),
    {0},
};

static const struct layer_group qwen2_layout[] = {
    {ATTENTION}, QWEN_MIXTURE_MLP(false), QWEN_SHARED_EXPERT, DECODER_HEADS("score"), {0}};

static const struct layer_group qwen3_layout[] = {
    {ATTENTION}, QWEN_MIXTURE_MLP(false), DECODER_HEADS("score"), {0}};

static const struct layer_group qwen3_vl_layout[] = {
    {ATTENTION}, QWEN_MIXTURE_MLP(true), {LM_HEAD}, {0}};

static const struct layer_group deepseek_layout[] = {
    {IN_BLOCKS("layers.N.self_attn.", latent_attention)},
    QWEN_MIXTURE_MLP(false),
    {IN_SPARSE_BLOCKS("layers.N.mlp.shared_experts.", shared_mlp, ROLE_BLOCK)},
    DECODER_HEADS("score"),
    {0},
};

static const struct layer_group gpt_oss_layout[] = {
    {ATTENTION},
    {IN_BLOCKS("layers.N.mlp.", ROUTER("router")), ROLE_ROUTER, .is_parameter = true},
    {IN_BLOCKS("layers.N.mlp.experts.E.", expert_mlp), ROLE_EXPERT},
    DECODER_HEADS("score"),
    {0},
};

static const struct layer_group llama4_layout[] = {
    {ATTENTION},
    {IN_BLOCKS("layers.N.feed_forward.", llama_mlp), .with = BLOCK_DENSE},
    {IN_SPARSE_BLOCKS("layers.N.feed_forward.", ROUTER("router"), ROLE_ROUTER)},
    {IN_SPARSE_BLOCKS("layers.N.feed_forward.experts.E.", expert_mlp, ROLE_EXPERT)},
    {IN_SPARSE_BLOCKS("layers.N.feed_forward.shared_expert.", shared_mlp, ROLE_BLOCK)},
    {LM_HEAD},
    {0},
};

static const struct size_keys mixtral_keys = {{LLAMA_KEYS, EXPERT_KEYS(NULL)}};
static const struct size_keys gpt_oss_keys = {{LLAMA_KEYS, EXPERT_KEYS("intermediate_size")}};
static const struct size_keys qwen3_keys = {{LLAMA_KEYS, EXPERT_KEYS("moe_intermediate_size")}};

static const struct size_keys qwen2_keys = {{
    LLAMA_KEYS,
    EXPERT_KEYS("moe_intermediate_size"),
    [SIZE_SHARED_INTERMEDIATE] = {"shared_expert_intermediate_size"},
}};

static const struct size_keys deepseek_keys = {{
    USUAL_KEYS,
    [SIZE_HEAD_DIM] = {"qk_nope_head_dim"},
    [SIZE_ROPE_DIM] = {"qk_rope_head_dim"},
    [SIZE_VALUE_DIM] = {"v_head_dim"},
    [SIZE_QUERY_RANK] = {"q_lora_rank"},
    [SIZE_KV_RANK] = {"kv_lora_rank"},
    [SIZE_EXPERTS] = {"n_routed_experts", "num_local_experts"},
    [SIZE_EXPERTS_PER_TOKEN] = {"num_experts_per_tok"},
    [SIZE_EXPERT_INTERMEDIATE] = {"moe_intermediate_size"},
    [SIZE_SHARED_EXPERTS] = {"n_shared_experts"},
}};

static const struct size_keys llama4_keys = {{
    [SIZE_HIDDEN] = {"hidden_size"},
    [SIZE_INTERMEDIATE] = {"intermediate_size_mlp"},
    [SIZE_BLOCKS] = {"num_hidden_layers"},
    [SIZE_VOCABULARY] = {"vocab_size"},
    [SIZE_HEADS] = {"num_attention_heads"},
    [SIZE_KV_HEADS] = {"num_key_value_heads"},
    [SIZE_HEAD_DIM] = {"head_dim"},
    EXPERT_KEYS("intermediate_size"),
}};

static const struct renaming mixtral_mlx_names[] = {
    {"experts.E.w1", "switch_mlp.gate_proj"},
    {"experts.E.w3", "switch_mlp.up_proj"},
    {"experts.E.w2", "switch_mlp.down_proj"},
    {0},
};

#define NAMES(mlx_experts) LLAMA_NAMES, .mlx_names = RENAMINGS(MLX_EXPERTS(mlx_experts))
#define LATENT                                                                                     \
    [SIZE_HEAD_DIM] = 128, [SIZE_ROPE_DIM] = 64, [SIZE_VALUE_DIM] = 128, [SIZE_QUERY_RANK] = 1536, \
    [SIZE_KV_RANK] = 512
#define DEEPSEEK_MODEL deepseek_layout, &deepseek_keys, NULL, MAY_BE_DENSE, NAMES("switch_mlp.")
#define DEEPSEEK_V3_MODEL                                                                          \
    DEEPSEEK_MODEL, .scheme = DEEPSEEK_V3, NESTED(7168, 18432, 61, 129280, 128),                   \
                    .defaults = {LATENT, EXPERTS(256, 8, 2048), [SIZE_SHARED_EXPERTS] = 1}

const struct architecture mixture_family[] = {
    {"mixtral", mixtral_layout, &mixtral_keys, Q_AND_V, LLAMA_NAMES, .mlx_names = mixtral_mlx_names,
     .defaults = {KV_HEADS(8, 0), EXPERTS(8, 2, 0)}, NESTED(4096, 14336, 32, 32000, 32)},
    {"qwen2_moe", qwen2_layout, &qwen2_keys, NULL, QKV_BIASED, NAMES("switch_mlp."),
     .scheme = QWEN_MIXTURE,
     .defaults = {KV_HEADS(16, 0), EXPERTS(60, 4, 1408), [SIZE_SHARED_INTERMEDIATE] = 5632},
     NESTED(2048, 5632, 24, 151936, 16)},
    {"qwen3_moe", qwen3_layout, &qwen3_keys, NAMES("switch_mlp."), OLD_QUESTION_PREFIX,
     .scheme = QWEN_MIXTURE, .defaults = {KV_HEADS(4, 0), EXPERTS(128, 8, 768)},
     NESTED(2048, 6144, 24, 151936, 32)},
    {"qwen3_vl_moe_text", qwen3_vl_layout, &qwen3_keys, NULL, STACKED_EXPERTS, NAMES("switch_mlp."),
     .scheme = QWEN_MIXTURE, .defaults = {KV_HEADS(16, 0), EXPERTS(60, 4, 1408)},
     NESTED(2048, 5632, 24, 151936, 16)},
    {"deepseek_v2", DEEPSEEK_MODEL, .scheme = DEEPSEEK_V2, NESTED(4096, 11008, 32, 102400, 32),
     .defaults = {LATENT, EXPERTS(64, 0, 1407), [SIZE_SHARED_EXPERTS] = 2}},
    {"deepseek_v3", DEEPSEEK_V3_MODEL},
    {"kimi_k2", DEEPSEEK_V3_MODEL},
    {"gpt_oss", gpt_oss_layout, &gpt_oss_keys, NULL, BIASED | STACKED_EXPERTS, NAMES("experts."),
     .defaults = {KV_HEADS(8, 64), EXPERTS(128, 4, 2880)}, NESTED(2880, 2880, 36, 201088, 64)},
    {"llama4_text", llama4_layout, &llama4_keys, NULL, STACKED_EXPERTS, NAMES("experts."),
     .scheme = LLAMA4,
     .defaults = {[SIZE_INTERMEDIATE] = 16384,
                  KV_HEADS(8, 128),
                  EXPERTS(16, 1, 8192),
                  [SIZE_SHARED_EXPERTS] = 1},
     NESTED(5120, 16384, 48, 202048, 40)},
    {0},
};
