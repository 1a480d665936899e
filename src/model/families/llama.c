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
    {IN_BLOCKS("layers.N.", llama_attention)},
    {IN_BLOCKS("layers.N.", llama_mlp)},
    DECODER_HEADS("score"),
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
    {IN_BLOCKS("language_model.layers.N.", llama_attention)},
    {IN_BLOCKS("language_model.layers.N.", llama_mlp)},
    DECODER_HEADS("score"),
    {"vision_tower.encoder.layers.N.", "v.blk.N.", siglip_block, VISION_BLOCKS,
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
    {IN_BLOCKS("layers.N.", phi3_block)}, DECODER_HEADS("score"), {0}};

static const struct layer_rule router[] = {{"gate", "ffn_gate_inp", HIDDEN, EXPERTS}, {0}};

static const struct layer_rule mixtral_expert[] = {
    {"w1", "ffn_gate_exps", HIDDEN, INTERMEDIATE},
    {"w3", "ffn_up_exps", HIDDEN, INTERMEDIATE},
    {"w2", "ffn_down_exps", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group mixtral_layout[] = {
    {IN_BLOCKS("layers.N.", llama_attention)},
    {IN_BLOCKS("layers.N.block_sparse_moe.", router), ROLE_ROUTER},
    {IN_BLOCKS("layers.N.block_sparse_moe.experts.E.", mixtral_expert), ROLE_EXPERT},
    DECODER_HEADS("score"),
    {0},
};

static const struct layer_rule qwen3_expert[] = {
    {"gate_proj", "ffn_gate_exps", HIDDEN, EXPERT_INTERMEDIATE},
    {"up_proj", "ffn_up_exps", HIDDEN, EXPERT_INTERMEDIATE},
    {"down_proj", "ffn_down_exps", EXPERT_INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group qwen3_moe_layout[] = {
    {IN_BLOCKS("layers.N.", llama_attention)},
    {IN_BLOCKS("layers.N.", llama_mlp), ROLE_BLOCK, DENSE_BLOCKS},
    {IN_BLOCKS("layers.N.mlp.", router), ROLE_ROUTER, SPARSE_BLOCKS},
    {IN_BLOCKS("layers.N.mlp.experts.E.", qwen3_expert), ROLE_EXPERT, SPARSE_BLOCKS},
    DECODER_HEADS("score"),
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

static const struct renaming gemma3_v4_names[] = {
    {"model.language_model.", "language_model.model."},
    {"model.vision_tower.", "vision_tower.vision_model."},
    {"vision_tower.", "vision_tower.vision_model."},
    {"lm_head", "language_model.lm_head"},
    {0},
};

static const struct renaming mixtral_mlx_names[] = {
    {"experts.E.w1", "switch_mlp.gate_proj"},
    {"experts.E.w3", "switch_mlp.up_proj"},
    {"experts.E.w2", "switch_mlp.down_proj"},
    {0},
};

#define Q_AND_V "q_proj,v_proj"
#define NAMES .base_prefix = "model.", .embedding = "embed_tokens"
#define LLAMA llama_layout, &llama_keys, Q_AND_V, NAMES
#define OLD_QUESTION_PREFIX .other_base_prefix = "transformer.", .other_classes = AS(QUESTION)
#define GEMMA2_HEADS [SIZE_KV_HEADS] = 4, [SIZE_HEAD_DIM] = 256
#define GEMMA3_TEXT [SIZE_VOCABULARY] = 262208, [SIZE_HEADS] = 8, GEMMA2_HEADS
#define SIGLIP                                                                                     \
    [SIZE_VISION_HIDDEN] = 768, [SIZE_VISION_INTERMEDIATE] = 3072, [SIZE_VISION_BLOCKS] = 12

const struct architecture llama_family[] = {
    {"llama", LLAMA, OLD_QUESTION_PREFIX, .traits = LLAMA_DECODER},
    {"mistral", LLAMA, .traits = LLAMA_DECODER, .defaults = {[SIZE_KV_HEADS] = 8}},
    {"qwen2", LLAMA, OLD_QUESTION_PREFIX, .traits = LLAMA_DECODER | QKV_BIASED,
     .defaults = {[SIZE_KV_HEADS] = 32}},
    {"qwen3", LLAMA, OLD_QUESTION_PREFIX, .traits = LLAMA_DECODER,
     .defaults = {[SIZE_KV_HEADS] = 32, [SIZE_HEAD_DIM] = 128}},
    {"gemma", LLAMA, .traits = TIED, .defaults = {[SIZE_KV_HEADS] = 16, [SIZE_HEAD_DIM] = 256}},
    {"gemma2", LLAMA, .traits = TIED, .defaults = {GEMMA2_HEADS}},
    {"gemma3_text", LLAMA, .traits = TIED, .defaults = {GEMMA3_TEXT}},
    {"gemma3", gemma3_layout, &gemma3_keys, NULL, TIED, .defaults = {GEMMA3_TEXT, SIGLIP},
     .section = "text_config", .base_prefix = "model.", .embedding = "language_model.embed_tokens",
     .v4_names = gemma3_v4_names, .mlx_names = gemma3_v4_names},
    {"phi3", phi3_layout, &llama_keys, .default_targets = NULL, NAMES},
    {"mixtral", mixtral_layout, &mixtral_keys, Q_AND_V, NAMES, .mlx_names = mixtral_mlx_names,
     .defaults = {[SIZE_KV_HEADS] = 8, [SIZE_EXPERTS] = 8, [SIZE_EXPERTS_PER_TOKEN] = 2}},
    {"qwen3_moe", qwen3_moe_layout, &qwen3_moe_keys, NULL, MIXED_BLOCKS, NAMES, OLD_QUESTION_PREFIX,
     .mlx_names = RENAMINGS({"experts.E.", "switch_mlp."}),
     .defaults = {[SIZE_KV_HEADS] = 4,
                  [SIZE_EXPERTS] = 128,
                  [SIZE_EXPERTS_PER_TOKEN] = 8,
                  [SIZE_EXPERT_INTERMEDIATE] = 768}},
    {0},
};
