/* Whisper: an encoder of sound, and a decoder of text. */
#include "model/families/family.h"

static const struct layer_rule biased_attention[] = {
    {"v_proj", "attn_v", HIDDEN, HIDDEN},
    {"q_proj", "attn_q", HIDDEN, HIDDEN},
    {"out_proj", "attn_o", HIDDEN, HIDDEN},
    {0},
};

#define KEY RULES({"k_proj", "attn_k", HIDDEN, HIDDEN})
#define MLP(width) RULES({"fc1", "ffn_up", HIDDEN, width}, {"fc2", "ffn_down", width, HIDDEN})
#define ENCODER(part, list) "encoder.layers.N." part, "enc.blk.N.", (list), .blocks = BLOCKS
#define DECODER(part, gguf_part, list)                                                             \
    "decoder.layers.N." part, "dec.blk.N." gguf_part, (list), .blocks = SIZE(DECODER_BLOCKS),      \
                                                              .classes = ~AS(SEQUENCE)

static const struct layer_rule classifier[] = {
    {"projector", "", HIDDEN, SIZE(PROJECTOR)},
    {"classifier", "", SIZE(PROJECTOR), LABELS},
    {0},
};

static const struct layer_group whisper_layout[] = {
    {ENCODER("self_attn.", KEY), .has_no_bias = true},
    {ENCODER("self_attn.", biased_attention)},
    {ENCODER("", MLP(INTERMEDIATE))},
    {DECODER("self_attn.", "", KEY), .has_no_bias = true},
    {DECODER("self_attn.", "", biased_attention)},
    {DECODER("encoder_attn.", "cross_", KEY), .has_no_bias = true},
    {DECODER("encoder_attn.", "cross_", biased_attention)},
    {DECODER("", "", MLP(SIZE(DECODER_INTERMEDIATE)))},
    {HEAD("proj_out", VOCABULARY, AS(LANGUAGE))},
    {"", "", classifier, .role = ROLE_HEAD, .classes = AS(SEQUENCE)},
    {0},
};

static const struct size_keys whisper_keys = {{
    [SIZE_HIDDEN] = {"d_model"},
    [SIZE_INTERMEDIATE] = {"encoder_ffn_dim"},
    [SIZE_BLOCKS] = {"encoder_layers"},
    [SIZE_VOCABULARY] = {"vocab_size"},
    [SIZE_HEADS] = {"encoder_attention_heads"},
    [SIZE_DECODER_BLOCKS] = {"decoder_layers"},
    [SIZE_DECODER_INTERMEDIATE] = {"decoder_ffn_dim"},
    [SIZE_PROJECTOR] = {"classifier_proj_size"},
}};

const struct architecture whisper_family[] = {
    {"whisper", whisper_layout, &whisper_keys, NULL, TIED | BIASED,
     .defaults = {[SIZE_VOCABULARY] = 51865,
                  [SIZE_DECODER_BLOCKS] = 4,
                  [SIZE_DECODER_INTERMEDIATE] = 1536,
                  [SIZE_PROJECTOR] = 256},
     .base_prefix = "model.", .other_base_prefix = "", .other_classes = AS(SEQUENCE),
     .embedding = "decoder.embed_tokens"},
    {0},
};
