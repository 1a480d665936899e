/* Linear layers, from the names and shapes of a model's tensors. */
#include "base/sizes.h"
#include "base/text.h"
#include "support/sources.h"
#include "support/tree.h"

#define EMBEDDING "model.embed_tokens.weight 50,8 "
#define BLOCK "model.layers.0."

/* One block of a Llama that is 8 wide, or 16 in its MLP. */
#define LLAMA_ATTENTION(type)                                                                      \
    BLOCK "self_attn.q_proj.weight " type ":8,8 " BLOCK "self_attn.k_proj.weight " type            \
          ":4,8 " BLOCK "self_attn.v_proj.weight " type ":4,8 " BLOCK                              \
          "self_attn.o_proj.weight " type ":8,8 "
#define LLAMA_BLOCK(type)                                                                          \
    LLAMA_ATTENTION(type)                                                                          \
    BLOCK "mlp.gate_proj.weight " type ":16,8 " BLOCK "mlp.up_proj.weight " type ":16,8 " BLOCK    \
          "mlp.down_proj.weight " type ":8,16 "
#define CONFIG(type, more)                                                                         \
    "{\"model_type\": \"" type "\", \"hidden_size\": 8, \"intermediate_size\": 16, "               \
    "\"num_hidden_layers\": 1, \"num_attention_heads\": 2, \"num_key_value_heads\": 1, "           \
    "\"head_dim\": 4, \"vocab_size\": 50" more "}"

static struct model_words write_model(const struct tree *tree, const char *config, const char *list)
{
    tree_write(tree, "config.json", config);
    source_write_tensors(tree->root.text, "model.safetensors", list);
    return WORDS(.model = tree->root.text);
}

/* As "2 h.N.c_fc 8x32 f32 block/2, ...": the count first, and those of a token last. */
static const char *layers_of(struct model_words words)
{
    static char text[4096];
    const struct model *const model = &source_load(words)->model;
    text[0] = '\0';
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        text_append(text, sizeof text, "%s%zu %s %zux%zu %s %s/%zu", i ? ", " : "", layer->count,
                    layer->module, layer->in, layer->out, layer->type_name ? layer->type_name : "-",
                    model_role_name(model, layer), layer->per_token);
    }
    return text;
}

static void assert_layers(const struct tree *tree, const char *const (*cases)[3], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(layers_of(write_model(tree, cases[i][0], cases[i][1])), cases[i][2]);
        assert_string_equal(source_load(WORDS(.model = tree->root.text))->model.warning, "");
    }
}

TREE_TEST(linear_layers_are_told_from_other_tensors)
{
    static const char *const cases[][3] = {
        {"{}",
         "e.word_embeddings.weight 50,8 e.position_embeddings.weight 99,8 e.ln.weight 8 "
         "conv1.weight 8,4,3 b.0.conv.weight 8,8,1,1 b.0.q_norm.weight 2,4 b.0.attn.bias 1,1,9,9 "
         "b.0.relative_attention_bias.weight 32,2 b.0.fc.weight 16,8 b.1.fc.weight 16,8 "
         "e.embeddings_project.weight 8,4 pooler.dense.weight 8,8",
         "2 b.N.fc 8x16 f32 block/2, 1 e.embeddings_project 4x8 f32 other/1, "
         "1 pooler.dense 8x8 f32 pooler/1"},
        {"{}", "net.embed_in.weight 50,8 net.h.0.up.weight BF16:16,8 embed_out.weight F16:50,8",
         "1 net.h.N.up 8x16 bf16 block/1, 1 embed_out 8x50 f16 head/1"},
        {"{}", EMBEDDING BLOCK "up.base_layer.weight 16,8 " BLOCK "up.lora_A.default.weight 2,8",
         "1 model.layers.N.up 8x16 f32 block/1, 1 lm_head 8x50 f32 head_tied/1"},
        {"{\"architectures\": [\"XModel\"]}", EMBEDDING BLOCK "up.weight 16,8",
         "1 model.layers.N.up 8x16 f32 block/1"},
        {"{}",
         "t.h.0.up.weight 4,4 visual.blocks.0.up.weight 6,6 audio_tower.layers.0.up.weight 2,2",
         "1 t.h.N.up 4x4 f32 block/1, 1 audio_tower.layers.N.up 2x2 f32 other/0, "
         "1 visual.blocks.N.up 6x6 f32 vision/0"},
        {"{}", "vision_model.layers.0.up.weight 6,6", "1 vision_model.layers.N.up 6x6 f32 block/1"},
        {"{\"num_hidden_layers\": 1, \"num_nextn_predict_layers\": 1}",
         "m.h.0.up.weight 4,4 m.h.1.up.weight 4,4", "1 m.h.N.up 4x4 f32 block/1"},
    };
    assert_layers(tree, cases, COUNT_OF(cases));
}

TREE_TEST(a_block_s_number_is_n_and_other_numbers_stay)
{
    static const char *const cases[][3] = {
        {"{}", "e.block.0.layer.1.wi.weight 4,2 e.block.11.layer.1.wi.weight 4,2",
         "2 e.block.N.layer.1.wi 2x4 f32 block/2"},
        {"{}", "layers.1.blocks.0.to_out.0.weight 4,2 layers.1.blocks.1.to_out.0.weight 4,2",
         "2 layers.1.blocks.N.to_out.0 2x4 f32 block/2"},
        {"{}",
         "m.h.0.up.weight 4,2 m.h.1.up.weight 6,2 m.h.2.up.weight 4,2 m.h.3.up.weight F16:4,2",
         "2 m.h.N.up 2x4 f32 block/2, 1 m.h.N.up 2x4 f16 block/1, 1 m.h.N.up 2x6 f32 block/1"},
    };
    assert_layers(tree, cases, COUNT_OF(cases));
}

TREE_TEST(transposed_weights_and_stacked_experts_get_their_true_shapes)
{
#define TWO "{\"text_config\": {\"num_experts_per_tok\": 2}, \"tie_word_embeddings\": false}"
#define EXPERTS "model.layers.N.mlp.experts."
    static const char *const cases[][3] = {
        {"{}", "t.h.0.mlp.c_fc.weight 8,32 t.h.0.mlp.c_proj.weight 32,8",
         "1 t.h.N.mlp.c_fc 8x32 f32 block/1, 1 t.h.N.mlp.c_proj 32x8 f32 block/1"},
        {"{}", "t.h.0.mlp.c_fc.weight 32,8 t.h.0.mlp.c_proj.weight 8,32",
         "1 t.h.N.mlp.c_fc 8x32 f32 block/1, 1 t.h.N.mlp.c_proj 32x8 f32 block/1"},
        {TWO,
         EMBEDDING BLOCK "mlp.experts.gate_up_proj 5,12,8 " BLOCK "mlp.experts.down_proj 5,8,6",
         "5 " EXPERTS "gate_up_proj 8x12 f32 expert/2, 5 " EXPERTS "down_proj 6x8 f32 expert/2"},
        {TWO,
         EMBEDDING BLOCK "mlp.experts.gate_up_proj 5,8,12 " BLOCK
                         "mlp.experts.down_proj 5,6,8 " BLOCK "mlp.experts.down_proj_bias 5,8",
         "5 " EXPERTS "gate_up_proj 8x12 f32 expert/2, 5 " EXPERTS "down_proj 6x8 f32 expert/2"},
        {TWO,
         BLOCK "mlp.experts.0.w1.weight 6,8 " BLOCK "mlp.experts.1.w1.weight 6,8 " BLOCK
               "mlp.experts.2.w1.weight 6,8 " BLOCK "mlp.gate.weight 3,8 " BLOCK
               "mlp.shared_experts.w1.weight 6,8",
         "1 model.layers.N.mlp.gate 8x3 f32 router/1, 3 " EXPERTS "E.w1 8x6 f32 expert/2, "
         "1 model.layers.N.mlp.shared_experts.w1 8x6 f32 block/1"},
        {TWO,
         BLOCK "mlp.experts.down_proj_blocks U8:5,8,2,16 " BLOCK
               "mlp.experts.down_proj_scales U8:5,8,2",
         "5 " EXPERTS "down_proj 64x8 mxfp4 expert/2"},
    };
    assert_layers(tree, cases, COUNT_OF(cases));
    const struct model *const model =
        &source_load(write_model(tree, "{}", BLOCK "mlp.experts.up_proj 5,12,8"))->model;
    assert_contains(model->warning, "how many experts a token uses, so 2 are assumed");
}

/* Each is 128 in and 64 out. */
TREE_TEST(packed_weights_get_their_true_shapes_and_bytes)
{
#define Q "m.h.0.q."
    static const struct {
        const char *config, *tensors, *type;
        size_t bytes;
    } cases[] = {
        {"{}", Q "qweight I32:16,64 " Q "scales F16:1,64 " Q "qzeros I32:1,8 " Q "g_idx I32:128",
         "gptq4", 4096 + 128 + 32 + 512},
        {"{}", Q "qweight I32:12,64 " Q "scales F16:1,64 " Q "qzeros I32:1,6", "gptq3",
         3072 + 128 + 24},
        {"{}", Q "qweight I32:32,64 " Q "scales F16:1,64 " Q "qzeros I32:1,16", "gptq8",
         8192 + 128 + 64},
        {"{}", Q "qweight I32:128,8 " Q "scales F16:1,64 " Q "qzeros I32:1,8", "awq4",
         4096 + 128 + 32},
        {"{}", Q "qweight I32:64,16 " Q "scales F16:64,8 " Q "qzeros I32:64,1", "awq4",
         4096 + 1024 + 256},
        {"{}", Q "weight I8:64,128 " Q "SCB 64", "int8", 8192 + 256},
        {"{}", Q "weight F8_E4M3:64,128 " Q "weight_scale_inv 1,1", "f8_e4m3", 8192 + 4},
        {"{}", Q "weight_packed U8:64,64 " Q "weight_scale F8_E4M3:64,8", "nvfp4", 4096 + 512},
        {"{\"quantization\": {\"group_size\": 64, \"bits\": 4}}",
         Q "weight U32:64,16 " Q "scales F16:64,2 " Q "biases F16:64,2", "mlx4", 4096 + 512},
        {"{\"quantization\": {\"group_size\": 64, \"m.h.0.q\": {\"group_size\": 32, \"bits\": 6}}}",
         Q "weight U32:64,24 " Q "scales F16:64,4 " Q "biases F16:64,4", "mlx6", 6144 + 1024},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct model *const model =
            &source_load(write_model(tree, cases[i].config, cases[i].tensors))->model;
        assert_true(model->layer_count == 1 && model->layers[0].in == 128 &&
                    model->layers[0].out == 64);
        assert_string_equal(model_type_name(model), cases[i].type);
        assert_near(model_bytes_per_token(model), (double)cases[i].bytes, 0);
        assert_string_equal(model->warning, "");
    }
}

TREE_TEST(two_packings_keep_the_shape_in_a_small_tensor)
{
    static const char nf4[] =
        "{'" Q
        "weight.quant_state.bitsandbytes__nf4':{'dtype':'U8','shape':[18],'data_offsets':[0,18]},"
        "'" Q "weight':{'dtype':'U8','shape':[16,1],'data_offsets':[18,34]}}";
    static const char packed[] =
        "{'" Q "weight_shape':{'dtype':'I64','shape':[2],'data_offsets':[0,16]},"
        "'" Q "weight_packed':{'dtype':'I32','shape':[4,1],'data_offsets':[16,32]}}";
    char state[34] = "{\"shape\": [4, 8]} ";
    const int64_t shape[4] = {4, 8};
    const struct path path = source_write_header(tree->root.text, "a", nf4, state, sizeof state);
    assert_string_equal(layers_of(WORDS(.model = path.text)), "1 m.h.N.q 8x4 nf4 block/1");
    *strchr(state, '4') = '5';
    source_write_header(tree->root.text, "a", nf4, state, sizeof state);
    source_assert_refused(WORDS(.model = path.text), path.text, "does not give its weight's shape");
    source_write_header(tree->root.text, "a", packed, shape, sizeof shape);
    assert_string_equal(layers_of(WORDS(.model = path.text)), "1 m.h.N.q 8x4 int4 block/1");
}

TREE_TEST(tensors_that_give_no_layers_are_named)
{
    static const char *const cases[][2] = {
        {Q "q_weight I32:16,64", "m.h.0.q.q_weight in i32, are stored in a form that is not known"},
        {Q "weight U32:64,16 " Q "scales F16:64,2", "put that file beside the weights"},
        {Q "lora_A.weight 2,8 " Q "lora_B.weight 8,2", "give it as --adapter"},
        {EMBEDDING "conv.weight 4,4,3", "none of its 2 tensors is a linear layer's"},
        {Q "weight 1,1048577", "dimensions go from 1 to 1048576"},
        {"m.h.256.q.weight 2,2", "limit of 256 blocks"},
        {"h.0.experts.0.w1.weight 2,2 h.0.experts.1.w1.weight 2,4", "differ in shape"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        source_assert_refused(write_model(tree, "{}", cases[i][0]), "model.safetensors",
                              cases[i][1]);
    assert_contains(
        source_load(write_model(tree, "{}", Q "weight 64,64 m.h.0.odd 32,64"))->model.warning,
        "8.00 KiB of tensors in the model's blocks, such as m.h.0.odd, are left out");
}

TREE_TEST(a_known_family_keeps_what_its_config_gives)
{
    const struct model_words words =
        write_model(tree, CONFIG("llama", ", \"tie_word_embeddings\": true, \"rope_theta\": 77"),
                    EMBEDDING LLAMA_BLOCK("BF16"));
    const struct model alone =
        source_load(WORDS(.model = path_join(tree->root.text, "config.json").text))->model;
    const struct model *const model = &source_load(words)->model;
    assert_true(model->is_llama_decoder && model->rope_theta == 77);
    assert_memory_equal(model->sizes, alone.sizes, sizeof alone.sizes);
    assert_int_equal(model->layer_count, alone.layer_count);
    for (size_t i = 0; i < alone.layer_count; i++)
        assert_string_equal(model->layers[i].module, alone.layers[i].module);
    assert_near(model_weights_per_token(model), model_weights_per_token(&alone), 0);
    assert_near(model_bytes_per_token(model), 2 * 576 + 4 * 400, 0);
    assert_true(!model_type_name(&alone) && isnan(model_bytes_per_token(&alone)));

    /* An adapter's task changes the head, and the blocks keep their types. */
    tree_write(tree, "a/adapter_config.json", "{\"r\": 2, \"task_type\": \"SEQ_CLS\"}");
    const struct path adapter = path_join(tree->root.text, "a");
    assert_contains(layers_of(WORDS(.model = words.model, .adapter = adapter.text)),
                    "down_proj 16x8 bf16 block/1, 1 score 8x2 - head/1");
}

TREE_TEST(a_family_s_experts_may_be_stacked)
{
    assert_contains(
        layers_of(write_model(tree, CONFIG("mixtral", ", \"num_local_experts\": 4"),
                              LLAMA_ATTENTION("F32") BLOCK
                              "mlp.gate.weight 4,8 " BLOCK
                              "mlp.experts.gate_up_proj F16:4,32,8 " BLOCK
                              "mlp.experts.down_proj F16:4,8,16")),
        "E.w1 8x16 f16 expert/2, 4 model.layers.N.block_sparse_moe.experts.E.w3 8x16 f16 expert/2");
}

TREE_TEST(tensors_outrank_a_config_and_a_config_outranks_an_unknown_packing)
{
    static const char *const cases[][4] = {
        {CONFIG("llama", ", \"num_hidden_layers\": 2"), LLAMA_BLOCK("F16"),
         "it has 2 of model.layers.N.self_attn.q_proj, not 1",
         "1 model.layers.N.mlp.up_proj 8x16 f16"},
        {CONFIG("llama", ", \"intermediate_size\": 9"), LLAMA_BLOCK("F16"), "8x9, not 8x16",
         "up_proj 8x16 f16"},
        {CONFIG("llama", ""), LLAMA_BLOCK("F16") BLOCK "extra.weight 3,8",
         "it has no model.layers.N.extra", "extra 8x3 f32"},
        {CONFIG("llama", ""), LLAMA_BLOCK("I16"), "Only config.json is used", "up_proj 8x16 -"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct model_words words = write_model(tree, cases[i][0], cases[i][1]);
        assert_contains(source_load(words)->model.warning, cases[i][2]);
        assert_contains(layers_of(words), cases[i][3]);
    }
}

TREE_TEST(adapters_fit_a_model_of_no_known_family)
{
    struct model_words words = write_model(
        tree, "{}",
        "m.h.0.fc1.weight 6,4 m.h.1.fc1.weight 8,4 m.h.2.fc1.weight 6,4 m.h.1.fc2.weight 4,8");
    words.targets = "fc1";
    source_assert_groups(words, "2 fc1 4x6 r16 s2, 1 fc1 4x8 r16 s2");
    const struct path path =
        source_write_tensors(tree->root.text, "a/a.safetensors",
                             "x.h.1.fc1.lora_A.weight 2,4 x.h.1.fc1.lora_B.weight 8,2");
    source_assert_groups(WORDS(.model = words.model, .adapter = path.text), "1 fc1 4x8 r2 s1?");
    source_write_tensors(tree->root.text, "a/a.safetensors",
                         "x.h.0.fc2.lora_A.weight 2,8 x.h.0.fc2.lora_B.weight 4,2");
    source_assert_refused(WORDS(.model = words.model, .adapter = path.text), path.text,
                          "it has no x.h.0.fc2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(linear_layers_are_told_from_other_tensors),
        tree_test(a_block_s_number_is_n_and_other_numbers_stay),
        tree_test(transposed_weights_and_stacked_experts_get_their_true_shapes),
        tree_test(packed_weights_get_their_true_shapes_and_bytes),
        tree_test(two_packings_keep_the_shape_in_a_small_tensor),
        tree_test(tensors_that_give_no_layers_are_named),
        tree_test(a_known_family_keeps_what_its_config_gives),
        tree_test(a_family_s_experts_may_be_stacked),
        tree_test(tensors_outrank_a_config_and_a_config_outranks_an_unknown_packing),
        tree_test(adapters_fit_a_model_of_no_known_family),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
