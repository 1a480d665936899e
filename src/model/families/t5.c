/* T5: an encoder and a decoder, gated or not. */
#include "model/families/family.h"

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
    "decoder.block.N.layer." part, "dec.blk.N." gguf_part, (list),                                 \
        .blocks = SIZE(DECODER_BLOCKS), .classes = ~(AS(ENCODER) | AS(TOKEN))

static const struct layer_group t5_layout[] = {
    {ENCODER("0.SelfAttention.", t5_attention)},
    {DECODER("0.SelfAttention.", "", t5_attention)},
    {DECODER("1.EncDecAttention.", "cross_", t5_attention)},
    {ENCODER("1.", t5_mlp), .gating = IF_NOT_GATED},
    {ENCODER("1.", t5_gated_mlp), .gating = IF_GATED},
    {DECODER("2.", "", t5_mlp), .gating = IF_NOT_GATED},
    {DECODER("2.", "", t5_gated_mlp), .gating = IF_GATED},
    {LM_HEAD},
    {HEAD("classification_head.dense", HIDDEN, AS(SEQUENCE))},
    {HEAD("classification_head.out_proj", LABELS, AS(SEQUENCE))},
    {HEAD("classifier", LABELS, AS(TOKEN))},
    {HEAD("qa_outputs", LABELS, AS(QUESTION))},
    {0},
};

static const struct size_keys t5_keys = {{
    [SIZE_HIDDEN] = {"d_model"},
    [SIZE_INTERMEDIATE] = {"d_ff"},
    [SIZE_BLOCKS] = {"num_layers"},
    [SIZE_VOCABULARY] = {"vocab_size"},
    [SIZE_HEADS] = {"num_heads"},
    [SIZE_HEAD_DIM] = {"d_kv"},
    [SIZE_DECODER_BLOCKS] = {"num_decoder_layers"},
}};

const struct architecture t5_family[] = {
    {"t5", t5_layout, &t5_keys, "q,v", TIED, .defaults = {[SIZE_HEAD_DIM] = 64}, .base_prefix = "",
     .other_base_prefix = "transformer.", .other_classes = AS(SEQUENCE) | AS(TOKEN),
     .embedding = "shared", NESTED(512, 2048, 6, 32128, 8)},
    {0},
};
