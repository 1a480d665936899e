/* GPT-2. */
#include "model/families/family.h"

static const struct layer_rule gpt2_block[] = {
    {"attn.c_attn", "attn_qkv", HIDDEN, QUERY_KEY_VALUE},
    {"attn.c_proj", "attn_output", HIDDEN, HIDDEN},
    {"mlp.c_fc", "ffn_up", HIDDEN, INTERMEDIATE},
    {"mlp.c_proj", "ffn_down", INTERMEDIATE, HIDDEN},
    {0},
};

static const struct layer_group gpt2_layout[] = {
    {IN_BLOCKS("h.N.", gpt2_block)},
    DECODER_HEADS("classifier"),
    {HEAD("lm_head", VOCABULARY, AS(CHOICE))},
    {HEAD("multiple_choice_head.summary", ONE, AS(CHOICE))},
    {0},
};

static const struct size_keys gpt2_keys = {{
    [SIZE_HIDDEN] = {"n_embd", "hidden_size"},
    [SIZE_INTERMEDIATE] = {"n_inner"},
    [SIZE_BLOCKS] = {"n_layer", "num_hidden_layers"},
    [SIZE_VOCABULARY] = {"vocab_size"},
    [SIZE_HEADS] = {"n_head", "num_attention_heads"},
}};

const struct architecture gpt2_family[] = {
    {"gpt2", gpt2_layout, &gpt2_keys, "c_attn", TIED | FOURFOLD_MLP | MAY_CROSS_ATTEND | BIASED,
     .defaults = {[SIZE_VOCABULARY] = 50257}, .base_prefix = "transformer.", .embedding = "wte",
     NESTED(768, 0, 12, 50257, 12), .mlx_names = RENAMINGS({"transformer.", "model."})},
    {0},
};
