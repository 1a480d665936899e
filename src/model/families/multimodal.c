/* Models that hold a text model and a vision tower. */
#include "model/families/family.h"

#define VISION_ATTENTION(parent, output)                                                           \
    ROW(parent "q_proj", "attn_q", VISION, VISION),                                                \
        ROW(parent "k_proj", "attn_k", VISION, VISION),                                            \
        ROW(parent "v_proj", "attn_v", VISION, VISION),                                            \
        ROW(parent output, "attn_out", VISION, VISION)
#define PLAIN_MLP(name, width)                                                                     \
    ROW("mlp." name "1", "ffn_up", VISION, width), ROW("mlp." name "2", "ffn_down", width, VISION)
#define GATED_MLP(parent)                                                                          \
    ROW(parent "gate_proj", "ffn_gate", VISION, VISION_MLP),                                       \
        ROW(parent "up_proj", "ffn_up", VISION, VISION_MLP),                                       \
        ROW(parent "down_proj", "ffn_down", VISION_MLP, VISION)

static const struct layer_rule clip_block[] = {
    VISION_ATTENTION("self_attn.", "out_proj"), PLAIN_MLP("fc", VISION_MLP), {0}};
static const struct layer_rule pixtral_block[] = {
    VISION_ATTENTION("attention.", "o_proj"), GATED_MLP("feed_forward."), {0}};
static const struct layer_rule llama_block[] = {
    VISION_ATTENTION("self_attn.", "o_proj"), PLAIN_MLP("fc", VISION_MLP), {0}};

static const struct layer_group clip_layout[] = {
    {IN_TOWER("vision_tower.encoder.layers.N.", clip_block)}, {0}};
static const struct layer_group pixtral_layout[] = {
    {IN_TOWER("vision_tower.transformer.layers.N.", pixtral_block), .has_no_bias = true}, {0}};

static const struct size_keys tower_keys = {{TOWER_KEYS("num_hidden_layers")}};

enum { CLIP, SIGLIP, PIXTRAL };

const struct architecture vision_towers[] = {
    [CLIP] = {"clip_vision_model", clip_layout, &tower_keys, .defaults = {TOWER(768, 3072, 12)}},
    [SIGLIP] = {"siglip_vision_model", clip_layout, &tower_keys,
                .defaults = {TOWER(768, 3072, 12)}},
    [PIXTRAL] = {"pixtral", pixtral_layout, &tower_keys, .defaults = {TOWER(1024, 4096, 24)}},
    {0},
};

#define OUTPUT SIZE(VISION_OUTPUT)
#define QWEN_BLOCKS(...)                                                                           \
    IN_TOWER("visual.blocks.N.", RULES({"attn.qkv", "attn_qkv", VISION, VISION_QKV},               \
                                       {"attn.proj", "attn_out", VISION, VISION}, __VA_ARGS__))
#define MERGER(first, second)                                                                      \
    ROW(first, "", VISION_MERGED, VISION_MERGED), ROW(second, "", VISION_MERGED, OUTPUT)
#define MERGE_KEY [SIZE_MERGE_SIDE] = {"spatial_merge_size"}
#define QWEN_KEYS TOWER_KEYS("depth"), MERGE_KEY, [SIZE_VISION_OUTPUT] = {"out_hidden_size"}
#define QWEN_TOWER(hidden, intermediate, blocks)                                                   \
    TOWER(hidden, intermediate, blocks), [SIZE_MERGE_SIDE] = 2, [SIZE_VISION_OUTPUT] = 3584

static const struct architecture qwen2_tower = {
    .layout = LAYOUT({QWEN_BLOCKS(PLAIN_MLP("fc", VISION_WIDENED))},
                     {BESIDE_TOWER("visual.merger.mlp.", MERGER("0", "2"))}),
    .keys = KEYS([SIZE_VISION_HIDDEN] = {"embed_dim"}, [SIZE_VISION_BLOCKS] = {"depth"}, MERGE_KEY,
                 [SIZE_VISION_MLP_RATIO] = {"mlp_ratio"}, [SIZE_VISION_OUTPUT] = {"hidden_size"}),
    .defaults = {QWEN_TOWER(1280, 0, 32), [SIZE_VISION_MLP_RATIO] = 4},
};

static const struct architecture qwen2_5_tower = {
    .layout = LAYOUT({QWEN_BLOCKS(GATED_MLP("mlp."))},
                     {BESIDE_TOWER("visual.merger.mlp.", MERGER("0", "2"))}),
    .keys = KEYS(QWEN_KEYS),
    .defaults = {QWEN_TOWER(3584, 3420, 32)},
};

static const struct layer_group qwen3_layout[] = {
    {QWEN_BLOCKS(PLAIN_MLP("linear_fc", VISION_MLP))},
    {BESIDE_TOWER("visual.merger.", MERGER("linear_fc1", "linear_fc2"))},
    {BESIDE_TOWER("visual.deepstack_merger_list.N.", MERGER("linear_fc1", "linear_fc2")),
     .blocks = SIZE(VISION_EXTRA_BLOCKS)},
    {0},
};

static const struct architecture qwen3_tower = {
    .layout = qwen3_layout,
    .keys = KEYS(QWEN_KEYS, [SIZE_VISION_EXTRA_BLOCKS] = {"deepstack_visual_indexes[]"}),
    .defaults = {QWEN_TOWER(1152, 4304, 27), [SIZE_VISION_EXTRA_BLOCKS] = 3},
};

static const struct architecture qwen3_5_tower = {
    .layout = qwen3_layout,
    .keys = KEYS(QWEN_KEYS),
    .defaults = {QWEN_TOWER(1152, 4304, 27)},
};

static const struct layer_group mllama_layout[] = {
    {IN_TOWER("vision_model.transformer.layers.N.", llama_block)},
    {"vision_model.global_transformer.layers.N.", "v.global.blk.N.", llama_block,
     SIZE(VISION_EXTRA_BLOCKS), .role = ROLE_VISION},
    {BESIDE_TOWER("", {"multi_modal_projector", "", OUTPUT, HIDDEN})},
    {0},
};

static const struct architecture mllama_tower = {
    .layout = mllama_layout,
    .keys = KEYS(TOWER_KEYS("num_hidden_layers"), [SIZE_VISION_OUTPUT] = {"vision_output_dim"},
                 [SIZE_VISION_EXTRA_BLOCKS] = {"num_global_layers"}),
    .defaults =
        {TOWER(1280, 5120, 32), [SIZE_VISION_OUTPUT] = 7680, [SIZE_VISION_EXTRA_BLOCKS] = 8},
};

static const struct layer_group llama4_layout[] = {
    {BESIDE_TOWER("vision_model.", {"patch_embedding.linear", "", PATCH, VISION})},
    {IN_TOWER("vision_model.model.layers.N.", llama_block)},
    {BESIDE_TOWER("vision_model.vision_adapter.mlp.", {"fc1", "", VISION_MLP, SIZE(PROJECTOR)},
                  {"fc2", "", SIZE(PROJECTOR), SIZE(PROJECTOR)})},
    {BESIDE_TOWER("multi_modal_projector.", {"linear_1", "", OUTPUT, HIDDEN})},
    {0},
};

static const struct architecture llama4_tower = {
    .layout = llama4_layout,
    .keys = KEYS(TOWER_KEYS("num_hidden_layers"), [SIZE_VISION_OUTPUT] = {"vision_output_dim"},
                 [SIZE_PROJECTOR] = {"projector_output_dim"}, [SIZE_PATCH_SIDE] = {"patch_size"}),
    .defaults = {TOWER(768, 5632, 34), [SIZE_VISION_OUTPUT] = 7680, [SIZE_PROJECTOR] = 4096,
                 [SIZE_PATCH_SIDE] = 14},
};

static const struct layer_group llava_projector[] = {
    {BESIDE_TOWER("multi_modal_projector.",
                  {"patch_merger.merging_layer", "", VISION_MERGED, VISION},
                  {"linear_1", "", VISION_FEATURES, HIDDEN}, {"linear_2", "", HIDDEN, HIDDEN})},
    {0},
};

#define LLAVA_NAMES                                                                                \
    ROW("model.language_model.", "language_model.model."),                                         \
        ROW("model.vision_tower.", "vision_tower.vision_model."),                                  \
        ROW("vision_tower.", "vision_tower.vision_model."),                                        \
        ROW("model.vision_tower.", "vision_tower."),                                               \
        ROW("model.multi_modal_projector", "multi_modal_projector"),                               \
        ROW("lm_head", "language_model.lm_head")

static const struct renaming llava_names[] = {LLAVA_NAMES, {0}};
static const struct renaming mllama_names[] = {
    LLAVA_NAMES, {"model.vision_model.", "vision_model."}, TEXT_ALONE, {0}};
static const struct renaming qwen_names[] = {TEXT_ALONE, {"model.visual.", "visual."}, {0}};

#define FEATURES_KEY [SIZE_FEATURE_LAYERS] = {"vision_feature_layer[]"}
#define AS_LLAVA .v4_names = llava_names, .mlx_names = llava_names
#define LLAVA(text, tower)                                                                         \
    llava_projector, KEYS(FEATURES_KEY), NULL, ANY_PARTS, HOLDS(text), AS_LLAVA,                   \
        .vision_tower = &vision_towers[tower], .defaults = {[SIZE_FEATURE_LAYERS] = 1}
#define QWEN(text, tower)                                                                          \
    HOLDS(text), .vision_tower = &(tower), .v4_names = qwen_names,                                 \
                 .mlx_names = RENAMINGS({"model.language_model.", "language_model.model."},        \
                                        MLX_EXPERTS("switch_mlp."))

const struct architecture multimodal_family[] = {
    {"gemma3", HOLDS("gemma3_text"), AS_LLAVA, .vision_tower = &vision_towers[SIGLIP]},
    {"llava", LLAVA("llama", CLIP)},
    {"llava_next", LLAVA("llama", CLIP)},
    {"llava_onevision", LLAVA("qwen2", SIGLIP)},
    {"mistral3", llava_projector, KEYS(FEATURES_KEY, MERGE_KEY), NULL, ANY_PARTS, HOLDS("mistral"),
     AS_LLAVA, .vision_tower = &vision_towers[PIXTRAL],
     .defaults = {[SIZE_FEATURE_LAYERS] = 1, [SIZE_MERGE_SIDE] = 2}},
    {"mllama", HOLDS("mllama_text_model"), .vision_tower = &mllama_tower, .v4_names = mllama_names},
    {"llama4", .default_targets = Q_AND_V, .text_type = "llama4_text", .base_prefix = "",
     .text_prefix = "language_model.model.", .head_prefix = "language_model.",
     .vision_tower = &llama4_tower, .v4_names = RENAMINGS({"language_model.", ""}),
     .mlx_names = RENAMINGS(MLX_EXPERTS("experts."))},
    {"qwen2_vl", QWEN("qwen2_vl_text", qwen2_tower), .traits = FLAT_CONFIG},
    {"qwen2_5_vl", QWEN("qwen2_5_vl_text", qwen2_5_tower), .traits = FLAT_CONFIG},
    {"qwen3_vl", QWEN("qwen3_vl_text", qwen3_tower)},
    {"qwen3_vl_moe", QWEN("qwen3_vl_moe_text", qwen3_tower)},
    {"qwen3_5", QWEN("qwen3_5_text", qwen3_5_tower)},
    {"qwen3_5_moe", QWEN("qwen3_5_moe_text", qwen3_5_tower)},
    {0},
};

const struct architecture architecture_any_holder = {
    HOLDS(NULL), .traits = ANY_PARTS, .v4_names = mllama_names,
    .mlx_names = RENAMINGS(MLX_EXPERTS("switch_mlp."))};
