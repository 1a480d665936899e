/* Llama, and the models that keep its names: Mistral, Qwen, Gemma, Phi-3 and the mixtures. */
#include "model/families/family.h"

static const struct layer_rule llama_attention[] = {
    {"self_attn.q_proj", "attn_q", HIDDEN, QUERY},
    {"self_attn.k_proj", "attn_k", HIDDEN, KEY_VALUE},
    {"self_attn.v_proj", "attn_v", HIDDEN, KEY_VALUE},
    {"self_attn.o_proj", "attn_output", QUERY, HIDDEN},
    {0},
};

static const struct layer_rule llama_mlp[] = {
    {"mlp.gate_proj", "ffn_gate", HIDDEN, INTERMEDIATE},
    {"mlp.up_proj", "ffn_up", HIDDEN, INTERMEDIATE},
    {"mlp.down_proj", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group llama_layout[] = {
    {IN_BLOCKS("model.layers.N.", llama_attention)},
    {IN_BLOCKS("model.layers.N.", llama_mlp)},
    {HEAD("lm_head")},
    {0},
};

static const struct layer_rule siglip_block[] = {
    {"self_attn.q_proj", "attn_q", VISION_HIDDEN, VISION_HIDDEN},
    {"self_attn.k_proj", "attn_k", VISION_HIDDEN, VISION_HIDDEN},
    {"self_attn.v_proj", "attn_v", VISION_HIDDEN, VISION_HIDDEN},
    {"self_attn.out_proj", "attn_out", VISION_HIDDEN, VISION_HIDDEN},
    {"mlp.fc1", "ffn_up", VISION_HIDDEN, VISION_INTERMEDIATE},
    {"mlp.fc2", "ffn_down", VISION_INTERMEDIATE, VISION_HIDDEN},
    {0},
};

static const struct layer_group gemma3_layout[] = {
    {IN_BLOCKS("model.language_model.layers.N.", llama_attention)},
    {IN_BLOCKS("model.language_model.layers.N.", llama_mlp)},
    {HEAD("lm_head")},
    {"model.vision_tower.encoder.layers.N.", "v.blk.N.", siglip_block, VISION_BLOCKS,
     .role = ROLE_VISION},
    {0},
};

static const struct layer_rule phi3_block[] = {
    {"self_attn.qkv_proj", "attn_qkv", HIDDEN, QUERY_KEY_VALUE},
    {"self_attn.o_proj", "attn_output", QUERY, HIDDEN},
    {"mlp.gate_up_proj", "ffn_up", HIDDEN, GATE_UP},
    {"mlp.down_proj", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group phi3_layout[] = {
    {IN_BLOCKS("model.layers.N.", phi3_block)}, {HEAD("lm_head")}, {0}};

static const struct layer_rule router[] = {{"gate", "ffn_gate_inp", HIDDEN, EXPERTS}, {0}};

static const struct layer_rule mixtral_expert[] = {
    {"w1", "ffn_gate_exps", HIDDEN, INTERMEDIATE},
    {"w3", "ffn_up_exps", HIDDEN, INTERMEDIATE},
    {"w2", "ffn_down_exps", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group mixtral_layout[] = {
    {IN_BLOCKS("model.layers.N.", llama_attention)},
    {IN_BLOCKS("model.layers.N.block_sparse_moe.", router), ROLE_ROUTER},
    {IN_BLOCKS("model.layers.N.block_sparse_moe.experts.E.", mixtral_expert), ROLE_EXPERT},
    {HEAD("lm_head")},
    {0},
};

static const struct layer_rule qwen3_expert[] = {
    {"gate_proj", "ffn_gate_exps", HIDDEN, EXPERT_INTERMEDIATE},
    {"up_proj", "ffn_up_exps", HIDDEN, EXPERT_INTERMEDIATE},
    {"down_proj", "ffn_down_exps", EXPERT_INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group qwen3_moe_layout[] = {
    {IN_BLOCKS("model.layers.N.", llama_attention)},
    {IN_BLOCKS("model.layers.N.", llama_mlp), ROLE_BLOCK, DENSE_BLOCKS},
    {IN_BLOCKS("model.layers.N.mlp.", router), ROLE_ROUTER, SPARSE_BLOCKS},
    {IN_BLOCKS("model.layers.N.mlp.experts.E.", qwen3_expert), ROLE_EXPERT, SPARSE_BLOCKS},
    {HEAD("lm_head")},
    {0},
};

#define LLAMA_KEYS                                                                                 \
    USUAL_KEYS, [SIZE_KV_HEADS] = {"num_key_value_heads"}, [SIZE_HEAD_DIM] = {"head_dim"}
#define MIXTURE_KEYS                                                                               \
    LLAMA_KEYS, [SIZE_EXPERTS] = {"num_local_experts", "num_experts"},                             \
                [SIZE_EXPERTS_PER_TOKEN] = {"num_experts_per_tok"}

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

#define Q_AND_V "q_proj,v_proj"
#define LLAMA llama_layout, &llama_keys, Q_AND_V
#define GEMMA2_HEADS [SIZE_KV_HEADS] = 4, [SIZE_HEAD_DIM] = 256
#define GEMMA3_TEXT [SIZE_VOCABULARY] = 262208, [SIZE_HEADS] = 8, GEMMA2_HEADS
#define SIGLIP                                                                                     \
    [SIZE_VISION_HIDDEN] = 768, [SIZE_VISION_INTERMEDIATE] = 3072, [SIZE_VISION_BLOCKS] = 12

const struct architecture llama_family[] = {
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
    {0},
};
