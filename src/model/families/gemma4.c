/* Gemma 4. Its blocks differ in their heads, and the last ones may use earlier keys and values. */
#include "model/families/family.h"

#define ATTENTION(query, key_value, needed, barred)                                                \
    ROW(IN_BLOCKS("layers.N.self_attn.", RULES({"q_proj", "attn_q", HIDDEN, query})),              \
        .with = (needed), .without = (barred)),                                                    \
        ROW(IN_BLOCKS("layers.N.self_attn.", RULES({"k_proj", "attn_k", HIDDEN, key_value})),      \
            .with = (needed), .without = (barred) | BLOCK_NO_KEY),                                 \
        ROW(IN_BLOCKS("layers.N.self_attn.", RULES({"v_proj", "attn_v", HIDDEN, key_value})),      \
            .with = (needed), .without = (barred) | BLOCK_NO_VALUE),                               \
        ROW(IN_BLOCKS("layers.N.self_attn.", RULES({"o_proj", "attn_output", query, HIDDEN})),     \
            .with = (needed), .without = (barred))

static const struct layer_rule double_mlp[] = {
    {"gate_proj", "ffn_gate", HIDDEN, GATE_UP},
    {"up_proj", "ffn_up", HIDDEN, GATE_UP},
    {"down_proj", "ffn_down", GATE_UP, HIDDEN},
    {0},
};

static const struct layer_rule per_layer_input[] = {
    {"per_layer_input_gate", "inp_gate", HIDDEN, SIZE(PER_LAYER_INPUT)},
    {"per_layer_projection", "proj", SIZE(PER_LAYER_INPUT), HIDDEN},
    {0},
};

static const struct layer_group text_layout[] = {
    ATTENTION(QUERY, KEY_VALUE, 0, BLOCK_FULL),
    ATTENTION(FULL_QUERY, FULL_KEY_VALUE, BLOCK_FULL, 0),
    {IN_BLOCKS("layers.N.mlp.", llama_mlp), .without = BLOCK_DOUBLE_MLP},
    {IN_BLOCKS("layers.N.mlp.", double_mlp), .with = BLOCK_DOUBLE_MLP},
    {IN_SPARSE_BLOCKS("layers.N.", ROUTER("router.proj"), ROLE_ROUTER)},
    {IN_SPARSE_BLOCKS("layers.N.experts.E.", expert_mlp, ROLE_EXPERT)},
    {IN_BLOCKS("layers.N.", per_layer_input), .has_no_bias = true},
    {"", "",
     RULES({"per_layer_model_projection", "per_layer_model_proj", HIDDEN, ALL_LAYER_INPUTS}),
     .role = ROLE_OTHER},
    {LM_HEAD},
    {0},
};

static const struct size_keys text_keys = {{
    LLAMA_KEYS,
    [SIZE_EXPERTS] = {"num_experts"},
    [SIZE_EXPERTS_PER_TOKEN] = {"top_k_experts"},
    [SIZE_EXPERT_INTERMEDIATE] = {"moe_intermediate_size", "expert_intermediate_size"},
    [SIZE_FULL_KV_HEADS] = {"num_global_key_value_heads"},
    [SIZE_FULL_HEAD_DIM] = {"global_head_dim"},
    [SIZE_PER_LAYER_INPUT] = {"hidden_size_per_layer_input"},
}};

static const struct layer_rule vision_block[] = {
    {"self_attn.q_proj.linear", "attn_q", VISION, VISION_QUERY},
    {"self_attn.k_proj.linear", "attn_k", VISION, VISION_KEY_VALUE},
    {"self_attn.v_proj.linear", "attn_v", VISION, VISION_KEY_VALUE},
    {"self_attn.o_proj.linear", "attn_out", VISION_QUERY, VISION},
    {"mlp.gate_proj.linear", "ffn_gate", VISION, VISION_MLP},
    {"mlp.up_proj.linear", "ffn_up", VISION, VISION_MLP},
    {"mlp.down_proj.linear", "ffn_down", VISION_MLP, VISION},
    {0},
};

static const struct architecture vision_tower = {
    .layout =
        LAYOUT({BESIDE_TOWER("vision_tower.", {"patch_embedder.input_proj", "", PATCH, VISION})},
               {IN_TOWER("vision_tower.encoder.layers.N.", vision_block), .has_no_bias = true},
               {BESIDE_TOWER("embed_vision.", {"embedding_projection", "", VISION, HIDDEN})}),
    .keys = KEYS(TOWER_KEYS("num_hidden_layers"), [SIZE_VISION_HEADS] = {"num_attention_heads"},
                 [SIZE_VISION_KV_HEADS] = {"num_key_value_heads"},
                 [SIZE_VISION_HEAD_DIM] = {"head_dim"}, [SIZE_PATCH_SIDE] = {"patch_size"}),
    .defaults = {TOWER(768, 3072, 16), [SIZE_VISION_HEADS] = 12, [SIZE_VISION_KV_HEADS] = 12,
                 [SIZE_VISION_HEAD_DIM] = 64, [SIZE_PATCH_SIDE] = 16},
};

#define AUDIO SIZE(AUDIO_HIDDEN)

static const struct layer_rule audio_block[] = {
    {"feed_forward1.ffw_layer_1.linear", "", AUDIO, AUDIO_FOURFOLD},
    {"feed_forward1.ffw_layer_2.linear", "", AUDIO_FOURFOLD, AUDIO},
    {"self_attn.q_proj.linear", "", AUDIO, AUDIO},
    {"self_attn.k_proj.linear", "", AUDIO, AUDIO},
    {"self_attn.v_proj.linear", "", AUDIO, AUDIO},
    {"self_attn.relative_k_proj", "", AUDIO, AUDIO},
    {"self_attn.post.linear", "", AUDIO, AUDIO},
    {"lconv1d.linear_start.linear", "", AUDIO, AUDIO_TWOFOLD},
    {"lconv1d.linear_end.linear", "", AUDIO, AUDIO},
    {"feed_forward2.ffw_layer_1.linear", "", AUDIO, AUDIO_FOURFOLD},
    {"feed_forward2.ffw_layer_2.linear", "", AUDIO_FOURFOLD, AUDIO},
    {0},
};

static const struct layer_rule audio_ends[] = {
    {"audio_tower.subsample_conv_projection.input_proj_linear", "", SIZE(AUDIO_INPUT), AUDIO},
    {"audio_tower.output_proj", "", AUDIO, SIZE(AUDIO_OUTPUT)},
    {"embed_audio.embedding_projection", "", SIZE(AUDIO_OUTPUT), HIDDEN},
    {0},
};

static const struct architecture audio_tower = {
    .layout =
        LAYOUT({"audio_tower.layers.N.", "", audio_block, SIZE(AUDIO_BLOCKS), .role = ROLE_OTHER},
               {"", "", audio_ends, .role = ROLE_OTHER}),
    .keys = KEYS([SIZE_AUDIO_HIDDEN] = {"hidden_size"}, [SIZE_AUDIO_BLOCKS] = {"num_hidden_layers"},
                 [SIZE_AUDIO_OUTPUT] = {"output_proj_dims"}),
    .defaults = {[SIZE_AUDIO_INPUT] = 1024,
                 [SIZE_AUDIO_HIDDEN] = 1024,
                 [SIZE_AUDIO_BLOCKS] = 12,
                 [SIZE_AUDIO_OUTPUT] = 1536},
};

#define MLX_STACKS MLX_EXPERTS("experts.switch_glu.")

const struct architecture gemma4_family[] = {
    {"gemma4_text", text_layout, &text_keys, NULL, TIED | STACKED_EXPERTS | MAY_BE_DENSE,
     LLAMA_NAMES, .scheme = GEMMA4, .mlx_names = RENAMINGS(MLX_STACKS),
     NESTED(2304, 9216, 30, 262144, 8),
     .defaults = {KV_HEADS(4, 256), [SIZE_FULL_HEAD_DIM] = 512, [SIZE_PER_LAYER_INPUT] = 256}},
    {"gemma4", .default_targets = ".*language_model\\..*\\.(q_proj|v_proj)", HOLDS("gemma4_text"),
     .vision_tower = &vision_tower, .audio_tower = &audio_tower, .v4_names = RENAMINGS(TEXT_ALONE),
     .mlx_names = RENAMINGS(MLX_STACKS)},
    {0},
};
