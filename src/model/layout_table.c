#include "model/layout.h"

#define RULES(...) ((const struct layer_rule[]){__VA_ARGS__, {0}})
#define IN_BLOCKS(start, list)                                                                     \
    .prefix = (start), .gguf_prefix = "blk.N.", .rules = (list), .blocks = BLOCKS
#define HEAD(name) "", "", RULES({name, "output", HIDDEN, VOCABULARY}), .role = ROLE_HEAD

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

const struct layer_group llama_layout[] = {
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

const struct layer_group gemma3_layout[] = {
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

const struct layer_group phi3_layout[] = {
    {IN_BLOCKS("model.layers.N.", phi3_block)}, {HEAD("lm_head")}, {0}};

static const struct layer_rule router[] = {{"gate", "ffn_gate_inp", HIDDEN, EXPERTS}, {0}};

static const struct layer_rule mixtral_expert[] = {
    {"w1", "ffn_gate_exps", HIDDEN, INTERMEDIATE},
    {"w3", "ffn_up_exps", HIDDEN, INTERMEDIATE},
    {"w2", "ffn_down_exps", INTERMEDIATE, HIDDEN},
    {0},
};

const struct layer_group mixtral_layout[] = {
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

const struct layer_group qwen3_moe_layout[] = {
    {IN_BLOCKS("model.layers.N.", llama_attention)},
    {IN_BLOCKS("model.layers.N.", llama_mlp), ROLE_BLOCK, DENSE_BLOCKS},
    {IN_BLOCKS("model.layers.N.mlp.", router), ROLE_ROUTER, SPARSE_BLOCKS},
    {IN_BLOCKS("model.layers.N.mlp.experts.E.", qwen3_expert), ROLE_EXPERT, SPARSE_BLOCKS},
    {HEAD("lm_head")},
    {0},
};

static const struct layer_rule gpt2_block[] = {
    {"attn.c_attn", "attn_qkv", HIDDEN, QUERY_KEY_VALUE},
    {"attn.c_proj", "attn_output", HIDDEN, HIDDEN},
    {"mlp.c_fc", "ffn_up", HIDDEN, INTERMEDIATE},
    {"mlp.c_proj", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

const struct layer_group gpt2_layout[] = {
    {IN_BLOCKS("transformer.h.N.", gpt2_block)}, {HEAD("lm_head")}, {0}};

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

const struct layer_group gpt_neox_layout[] = {
    {IN_BLOCKS("gpt_neox.layers.N.attention.", fused_attention)},
    {IN_BLOCKS("gpt_neox.layers.N.", neox_mlp)},
    {HEAD("embed_out")},
    {0},
};

const struct layer_group falcon_layout[] = {
    {IN_BLOCKS("transformer.h.N.self_attention.", fused_attention)},
    {IN_BLOCKS("transformer.h.N.", neox_mlp)},
    {HEAD("lm_head")},
    {0},
};

static const struct layer_rule bert_block[] = {
    {"attention.self.query", "attn_q", HIDDEN, HIDDEN},
    {"attention.self.key", "attn_k", HIDDEN, HIDDEN},
    {"attention.self.value", "attn_v", HIDDEN, HIDDEN},
    {"attention.output.dense", "attn_output", HIDDEN, HIDDEN},
    {"intermediate.dense", "ffn_up", HIDDEN, INTERMEDIATE},
    {"output.dense", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

const struct layer_group bert_layout[] = {
    {IN_BLOCKS("encoder.layer.N.", bert_block)},
    {"", "", RULES({"pooler.dense", "cls", HIDDEN, HIDDEN}), .role = ROLE_POOLER},
    {0},
};

static const struct layer_rule t5_attention[] = {
    {"q", "attn_q", HIDDEN, QUERY},
    {"k", "attn_k", HIDDEN, QUERY},
    {"v", "attn_v", HIDDEN, QUERY},
    {"o", "attn_o", QUERY, HIDDEN},
    {0},
};

static const struct layer_rule t5_mlp[] = {
    {"DenseReluDense.wi", "ffn_up", HIDDEN, INTERMEDIATE},
    {"DenseReluDense.wo", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_rule t5_gated_mlp[] = {
    {"DenseReluDense.wi_0", "ffn_gate", HIDDEN, INTERMEDIATE},
    {"DenseReluDense.wi_1", "ffn_up", HIDDEN, INTERMEDIATE},
    {"DenseReluDense.wo", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

#define ENCODER(part, list) "encoder.block.N.layer." part, "enc.blk.N.", (list), .blocks = BLOCKS
#define DECODER(part, gguf_part, list)                                                             \
    "decoder.block.N.layer." part, "dec.blk.N." gguf_part, (list), .blocks = DECODER_BLOCKS

const struct layer_group t5_layout[] = {
    {ENCODER("0.SelfAttention.", t5_attention)},
    {DECODER("0.SelfAttention.", "", t5_attention)},
    {DECODER("1.EncDecAttention.", "cross_", t5_attention)},
    {ENCODER("1.", t5_mlp), .gating = IF_NOT_GATED},
    {ENCODER("1.", t5_gated_mlp), .gating = IF_GATED},
    {DECODER("2.", "", t5_mlp), .gating = IF_NOT_GATED},
    {DECODER("2.", "", t5_gated_mlp), .gating = IF_GATED},
    {HEAD("lm_head")},
    {0},
};
