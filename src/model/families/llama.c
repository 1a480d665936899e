/* Llama, and the dense models that keep most of its names: Mistral, Qwen, Gemma, Phi and others. */
#include "model/families/family.h"

const struct layer_rule llama_attention[] = {
    {"q_proj", "attn_q", HIDDEN, QUERY},
    {"k_proj", "attn_k", HIDDEN, KEY_VALUE},
    {"v_proj", "attn_v", HIDDEN, KEY_VALUE},
    {"o_proj", "attn_output", QUERY, HIDDEN},
    {0},
};

const struct layer_rule llama_mlp[] = {
    {"gate_proj", "ffn_gate", HIDDEN, INTERMEDIATE},
    {"up_proj", "ffn_up", HIDDEN, INTERMEDIATE},
    {"down_proj", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group llama_layout[] = {
    {IN_BLOCKS("layers.N.self_attn.", llama_attention)},
    {IN_BLOCKS("layers.N.mlp.", llama_mlp)},
    DECODER_HEADS("score"),
    {0},
};

static const struct layer_group mllama_layout[] = {
    {IN_BLOCKS("layers.N.self_attn.", llama_attention), .without = BLOCK_CROSS},
    {"layers.N.cross_attn.", "blk.N.cross_", llama_attention, BLOCKS, .with = BLOCK_CROSS},
    {IN_BLOCKS("layers.N.mlp.", llama_mlp)},
    {LM_HEAD},
    {0},
};

static const struct layer_rule phi_block[] = {
    {"self_attn.q_proj", "attn_q", HIDDEN, QUERY},
    {"self_attn.k_proj", "attn_k", HIDDEN, KEY_VALUE},
    {"self_attn.v_proj", "attn_v", HIDDEN, KEY_VALUE},
    {"self_attn.dense", "attn_output", QUERY, HIDDEN},
    {"mlp.fc1", "ffn_up", HIDDEN, INTERMEDIATE},
    {"mlp.fc2", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group phi_layout[] = {
    {IN_BLOCKS("layers.N.", phi_block)}, DECODER_HEADS("score"), {0}};

static const struct layer_rule phi3_block[] = {
    {"self_attn.qkv_proj", "attn_qkv", HIDDEN, QUERY_KEY_VALUE},
    {"self_attn.o_proj", "attn_output", QUERY, HIDDEN},
    {"mlp.gate_up_proj", "ffn_up", HIDDEN, GATE_UP},
    {"mlp.down_proj", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group phi3_layout[] = {
    {IN_BLOCKS("layers.N.", phi3_block)}, DECODER_HEADS("score"), {0}};

static const struct size_keys llama_keys = {{LLAMA_KEYS}};

#define LLAMA(targets, its_traits) llama_layout, &llama_keys, (targets), (its_traits), LLAMA_NAMES
#define QWEN2_VL                                                                                   \
    LLAMA(NULL, QKV_BIASED), .defaults = {KV_HEADS(8, 0)}, NESTED(8192, 29568, 80, 152064, 64)
#define QWEN3 .defaults = {KV_HEADS(32, 128)}, NESTED(4096, 22016, 32, 151936, 32)
#define MISTRAL .defaults = {KV_HEADS(8, 0)}, NESTED(4096, 14336, 32, 32000, 32)

const struct architecture llama_family[] = {
    {"llama", LLAMA(Q_AND_V, LLAMA_DECODER), OLD_QUESTION_PREFIX,
     NESTED(4096, 11008, 32, 32000, 32)},
    {"mistral", LLAMA(Q_AND_V, LLAMA_DECODER), MISTRAL},
    {"ministral", LLAMA(NULL, 0), MISTRAL},
    {"ministral3", LLAMA(NULL, 0), .defaults = {KV_HEADS(8, 128)},
     NESTED(4096, 14336, 34, 131072, 32)},
    {"qwen2", LLAMA(Q_AND_V, LLAMA_DECODER | QKV_BIASED), OLD_QUESTION_PREFIX,
     .defaults = {KV_HEADS(32, 0)}, NESTED(4096, 22016, 32, 151936, 32)},
    {"qwen2_vl_text", QWEN2_VL},
    {"qwen2_5_vl_text", QWEN2_VL},
    {"qwen3", LLAMA(Q_AND_V, LLAMA_DECODER), OLD_QUESTION_PREFIX, QWEN3},
    {"qwen3_vl_text", LLAMA(NULL, 0), QWEN3},
    {"gemma", LLAMA(Q_AND_V, TIED), .defaults = {KV_HEADS(16, 256)},
     NESTED(3072, 24576, 28, 256000, 16)},
    {"gemma2", LLAMA(Q_AND_V, TIED), .defaults = {KV_HEADS(4, 256)},
     NESTED(2304, 9216, 26, 256000, 8)},
    {"gemma3_text", LLAMA(Q_AND_V, TIED), NESTED(2304, 9216, 26, 262208, 8),
     .defaults = {[SIZE_VOCABULARY] = 262208, [SIZE_HEADS] = 8, KV_HEADS(4, 256)}},
    {"cohere", LLAMA(NULL, TIED), NESTED(8192, 22528, 40, 256000, 64)},
    {"cohere2", LLAMA(NULL, TIED), NESTED(8192, 22528, 40, 256000, 64)},
    {"granite", LLAMA(NULL, 0), NESTED(4096, 11008, 32, 32000, 32)},
    {"olmo2", LLAMA(NULL, 0), NESTED(4096, 11008, 32, 50304, 32)},
    {"smollm3", LLAMA(NULL, TIED), OLD_QUESTION_PREFIX, .defaults = {KV_HEADS(4, 0)},
     NESTED(2048, 11008, 36, 128256, 16)},
    {"mllama_text_model", mllama_layout, &llama_keys, LLAMA_NAMES, .scheme = MLLAMA,
     .defaults = {KV_HEADS(8, 0)}, NESTED(4096, 14336, 40, 128256, 32)},
    {"phi", phi_layout, &llama_keys, Q_AND_V ",fc1,fc2", BIASED, LLAMA_NAMES,
     NESTED(2048, 8192, 24, 51200, 32)},
    {"phi3", phi3_layout, &llama_keys, LLAMA_NAMES, NESTED(3072, 8192, 32, 32064, 32)},
    {0},
};
