#include <stdio.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/read/tensor_values.h"
#include "support/sources.h"
#include "support/tree.h"

#define WRITTEN MODEL_DATA "/written/"
#define PAIR(module, a, b) module ".lora_A.weight " a " " module ".lora_B.weight " b " "
#define Q_PAIR PAIR("base_model.model.model.layers.0.self_attn.q_proj", "2,64", "64,2")
#define ENTRY(name, type, shape, range)                                                            \
    "'" name "':{'dtype':'" type "','shape':[" shape "],'data_offsets':[" range "]}"

/* The words last until the next call. */
static struct model_words tensors(const struct tree *tree, const char *model, const char *list)
{
    static struct path path;
    path = source_write_tensors(tree->root.text, "some.safetensors", list);
    return WORDS(.model = model, .adapter = path.text);
}

TREE_TEST(each_writer_s_names_and_shapes_are_read)
{
    static const char *const cases[][3] = {
        {"h.1.q.lora_A.default.weight 2,5 h.1.q.lora_B.default.weight 7,2", "PEFT",
         "1 q 5x7 r2 s1?"},
        {PAIR("h.1.q", "2,5", "7,2") "h.1.q.lora_magnitude_vector.weight 7", "PEFT",
         "1 q 5x7 r2 s1? dora"},
        {"h_1_q.lora_down.weight 2,5 h_1_q.lora_up.weight 7,2", "kohya", "1 h_N_q 5x7 r2 s1"},
        {"to_0.lora_down.weight 2,5 to_0.lora_up.weight 7,2 to_0.alpha 1", "kohya",
         "1 to_0 5x7 r2 s1"},
        {"h.1.q.lora.down.weight 2,5 h.1.q.lora.up.weight 7,2", "diffusers", "1 q 5x7 r2 s1?"},
        {"h.1.q_lora.down.weight 2,5 h.1.q_lora.up.weight 7,2", "diffusers", "1 q 5x7 r2 s1?"},
        {"h.1.q.lora_a 5,2 h.1.q.lora_b 2,7 h.1.q.m 7", "MLX", "1 q 5x7 r2 s20? dora"},
        {PAIR("h.10.q", "2,5", "7,2") PAIR("h.9.q", "3,5", "7,3") PAIR("h.11.q", "2,5", "7,2"),
         "PEFT", "1 q 5x7 r3 s1?, 2 q 5x7 r2 s1?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct source *const source = source_load(tensors(tree, NULL, cases[i][0]));
        assert_string_equal(source->adapter.format, cases[i][1]);
        assert_string_equal(source->groups, cases[i][2]);
        assert_string_equal(source->adapter.not_timed, "");
    }
}

TREE_TEST(the_scale_comes_from_an_alpha_a_config_or_the_header)
{
    const char *const root = tree->root.text;
    const int64_t alpha[3] = {6};
    source_assert_groups(
        WORDS(.adapter = source_write_header(
                             root, "a.safetensors",
                             "{" ENTRY("q.alpha", "I64", "", "0,8") "," ENTRY(
                                 "q.lora_down.weight", "F32", "2,1",
                                 "8,16") "," ENTRY("q.lora_up.weight", "F32", "1,2", "16,24") "}",
                             alpha, sizeof alpha)
                             .text),
        "1 q 1x1 r2 s3");
    source_assert_groups(
        WORDS(.adapter = source_write_header(
                             root, "a.safetensors",
                             "{'__metadata__':{'lora_adapter_metadata':'{\\'unet.lora_alpha\\':10}'"
                             "}," ENTRY("unet.q.lora_A.weight", "F32", "2,1", "0,8") "," ENTRY(
                                 "unet.q.lora_B.weight", "F32", "1,2", "8,16") "}",
                             NULL, 16)
                             .text),
        "1 q 1x1 r2 s5");
    assert_contains(source_load(tensors(tree, NULL, Q_PAIR))->adapter.assumed, "a scale of 1");

    tree_write(tree, "adapter_config.json",
               "{\"r\": 64, \"lora_alpha\": 16, \"target_modules\": [\"x\"]}");
    source_assert_groups(tensors(tree, NULL, Q_PAIR), "1 q_proj 64x64 r2 s8");
    tree_write(tree, "adapter_config.json", "{\"lora_parameters\": {\"scale\": 10}}");
    source_assert_groups(tensors(tree, NULL, "q.lora_a 5,2 q.lora_b 2,7"), "1 q 5x7 r2 s10");
}

TREE_TEST(any_part_of_a_pipeline_has_its_own_alpha)
{
    static const char header[] =
        "{'__metadata__':{'lora_adapter_metadata':'{\\'transformer.lora_alpha\\':2,\\'transformer_"
        "ref.lora_alpha\\':16}'}," ENTRY(
            "transformer.q.lora_A.weight", "F32", "2,1",
            "0,8") "," ENTRY("transformer.q.lora_B.weight", "F32", "1,2",
                             "8,16") "," ENTRY("transformer_ref.q.lora_A.weight", "F32", "2,1",
                                               "16,24") "," ENTRY("transformer_ref.q.lora_B.weight",
                                                                  "F32", "1,2", "24,32") "}";
    const struct path path =
        source_write_header(tree->root.text, "a.safetensors", header, NULL, 32);
    source_assert_groups(WORDS(.adapter = path.text), "1 q 1x1 r2 s1, 1 q 1x1 r2 s8");
}

/* The types that safetensors 0.8 lists, with the bytes of eight values. */
TREE_TEST(other_tensors_may_be_of_any_type)
{
    static const struct {
        const char *name;
        size_t bytes;
    } types[] = {{"BOOL", 8},    {"F4", 4},          {"F6_E2M3", 6},     {"F6_E3M2", 6},
                 {"U8", 8},      {"I8", 8},          {"F8_E5M2", 8},     {"F8_E4M3", 8},
                 {"F8_E8M0", 8}, {"F8_E4M3FNUZ", 8}, {"F8_E5M2FNUZ", 8}, {"I16", 16},
                 {"U16", 16},    {"F16", 16},        {"BF16", 16},       {"I32", 32},
                 {"U32", 32},    {"F32", 32},        {"C64", 64},        {"F64", 64},
                 {"I64", 64},    {"U64", 64}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        char header[512];
        text_format(header, sizeof header,
                    "{" ENTRY("q.lora_A.weight", "F16", "2,1",
                              "0,4") "," ENTRY("q.lora_B.weight", "F16", "1,2",
                                               "4,8") "," ENTRY("head", "%s", "2,4", "8,%zu") "}",
                    types[i].name, 8 + types[i].bytes);
        const struct path path =
            source_write_header(tree->root.text, "a.safetensors", header, NULL, 8 + types[i].bytes);
        const struct adapter *const adapter = &source_load(WORDS(.adapter = path.text))->adapter;
        assert_int_equal(adapter->other_bytes, types[i].bytes);
        assert_string_equal(adapter_type_name(adapter), "f16");
    }
}

TREE_TEST(other_tensors_are_counted_and_named)
{
    const struct adapter *adapter =
        &source_load(
             tensors(tree, TINY_LLAMA,
                     Q_PAIR PAIR("conv.1.in", "2,4,3,3", "4,2,1,1") PAIR(
                         "score", "2,64",
                         "3,2") "model.embed_tokens.lora_embedding_A 2,96 lm_head.weight 96,64"))
             ->adapter;
    assert_int_equal(adapter_totals(adapter).bytes, 4 * (2 * 128 + 2 * 67));
    assert_contains(adapter->not_timed,
                    "2 convolution tensors of 320 B (conv.1.in, ...); 1 embedding tensor");
    assert_contains(adapter->not_timed, "1 other tensor of 24.0 KiB (lm_head.weight)");
    assert_true(adapter->modules[1].role == ROLE_OTHER &&
                adapter->modules[1].layer == ADAPTER_NO_LAYER);
    assert_near(adapter->modules[1].per_token, 0, 0);

    adapter = &source_load(tensors(tree, NULL, PAIR("layers.0.mlp.experts.3.w1", "2,32", "48,2")))
                   ->adapter;
    assert_string_equal(adapter->modules[0].module, "layers.N.mlp.experts.E.w1");
    assert_contains(adapter->not_timed, "only --model tells");
}

TREE_TEST(tensors_find_their_layers_under_any_prefix)
{
    static const char *const cases[][3] = {
        {"gemma3", PAIR("language_model.model.layers.1.self_attn.q_proj", "2,32", "32,2"),
         "language_model.layers.N"},
        {"gemma3",
         PAIR("vision_tower.vision_model.encoder.layers.1.self_attn.q_proj", "2,16", "16,2"),
         "vision_tower"},
        {"roberta", PAIR("roberta.encoder.layer.3.attention.output.dense", "2,32", "32,2"),
         "attention.output"},
        {"roberta", PAIR("roberta.encoder.layer.3.output.dense", "2,48", "32,2"), "N.output.dense"},
        {"t5", PAIR("lora_te_decoder_block_1_layer_0_SelfAttention_k", "2,32", "24,2"),
         "decoder.block.N.layer.0"},
        {"mixtral", PAIR("model.layers.3.block_sparse_moe.experts.3.w2", "2,48", "32,2"), "E.w2"},
        {"gpt_neox", "model.h.3.attention.dense.lora_a 32,2 model.h.3.attention.dense.lora_b 2,32",
         "gpt_neox.layers.N.attention.dense"},
        {"gpt_neox", PAIR("embed_out", "2,32", "100,2"), "lm_head"},
        {"gpt2", "model.h.1.attn.c_proj.lora_a 32,2 model.h.1.attn.c_proj.lora_b 2,32",
         "transformer.h.N.attn.c_proj"},
        {"qwen3_moe",
         "layers.3.mlp.switch_mlp.up_proj.lora_a 6,2,32 layers.3.mlp.switch_mlp.up_proj.lora_b "
         "6,12,2",
         "experts.E.up_proj"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct path model;
        text_format(model.text, sizeof model.text, MODEL_DATA "/configs/%s.json", cases[i][0]);
        assert_contains(
            source_load(tensors(tree, model.text, cases[i][1]))->adapter.modules[0].module,
            cases[i][2]);
    }
}

TREE_TEST(tensors_that_are_no_lora_or_do_not_fit_are_named)
{
    static const char *const cases[][2] = {
        {PAIR("model.layers.0.self_attn.k_proj", "2,64", "64,2"),
         "k_proj is 64x64 in the adapter and 64x32 in the model"},
        {PAIR("model.layers.3.self_attn.q_proj", "2,64", "64,2"),
         "does not fit dora: it has no model.layers.3."},
        {PAIR("transformer.h.0.attn.c_attn", "2,64", "64,2"),
         "it has no transformer.h.0.attn.c_attn"},
        {PAIR("score", "2,64", "64,2"), "it has no score"},
        {PAIR("a.lm_head", "2,64", "96,2") PAIR("b.lm_head", "2,64", "96,2"),
         "it has only 1 of lm_head"},
        {PAIR("q", "2,64", "64,3"), "rank 2, and its B has rank 3"},
        {PAIR("q", "0,64", "64,0"), "ranks go from 1"},
        {PAIR("q", "4097,1", "1,4097"), "ranks go from 1 to 4096"},
        {PAIR("q", "1,1048577", "1,1"), "dimensions go from 1 to 1048576"},
        {PAIR("q", "64", "64"), "not two matrices"},
        {"q.lora_B.weight 64,2", "has no A"},
        {PAIR("q", "2,64", "64,2") "q.lora_A.other.weight 2,64", "several adapters"},
        {PAIR("q", "2,64", "64,2") "q.alpha 2", "q.alpha is not one number"},
        {"q.hada_w1_a 2,64", "a tensor of LoHa"},
        {"model.norm.weight 64", "not a whole or merged model"},
        {"", "saved empty, as happens under DeepSpeed ZeRO-3"},
        {PAIR("q", "0", "0"), "saved empty"},
        {Q_PAIR "q.lora_diag 2", "a tensor of KaSA"},
        {Q_PAIR "base_model.model.q.lora_C.weight 2,2", "a kind of LoRA that is not known"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        source_assert_refused(tensors(tree, TINY_LLAMA, cases[i][0]), "some.safetensors",
                              cases[i][1]);
}

TREE_TEST(folders_and_files_lead_to_each_other)
{
    const char *const root = tree->root.text;
    const struct path cache = path_join(root, "models--someone--tiny"),
                      folder = path_join(cache.text, "snapshots/aa");
    source_assert_refused(WORDS(.adapter = root), root, "no adapter_config.json");
    file_write(folder.text, "adapter_config.json", "{\"peft_type\": \"LORA\", \"r\": 2}");
    source_assert_refused(WORDS(.adapter = cache.text), "adapter_config.json", "add --model");

    char *const model = file_read(TINY_LLAMA);
    file_write(folder.text, "config.json", model);
    free(model);
    file_write(folder.text, "model.safetensors", "a whole model");
    source_assert_groups(WORDS(.adapter = cache.text),
                         "3 q_proj 64x64 r2 s4, 3 v_proj 64x32 r2 s4");
    file_write(folder.text, "adapter_model.bin", "PK\3\4");
    source_assert_refused(WORDS(.adapter = cache.text), "adapter_model.bin", "pickle");
    file_write(folder.text, "adapter_model.safetensors",
               "version https://git-lfs.github.com/spec/v1\n");
    source_assert_refused(WORDS(.adapter = cache.text), "adapter_model.safetensors",
                          "Git LFS pointer");

    const struct path weights =
        source_write_tensors(folder.text, "adapter_model.safetensors", Q_PAIR);
    const struct path paths[] = {cache, folder, weights,
                                 path_join(folder.text, "adapter_config.json")};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const struct source *const source = source_load(WORDS(.adapter = paths[i].text));
        assert_string_equal(source->groups, "1 q_proj 64x64 r2 s4");
        assert_string_equal(source->adapter.name, "tiny");
        assert_string_equal(source->model.name, "tiny");
    }
    source_write_tensors(folder.text, "adapter_model.safetensors", PAIR("h.0.q", "2,5", "7,2"));
    assert_int_equal(source_load(WORDS(.adapter = cache.text))->model.layer_count, 0);

    source_write_tensors(root, "style.safetensors", Q_PAIR);
    assert_string_equal(source_load(WORDS(.adapter = root))->adapter.name, "style");
    source_write_tensors(root, "other.safetensors", Q_PAIR);
    source_assert_refused(WORDS(.adapter = root), root, "2 files of weights");
}

struct matrices {
    float a[4 * 160], b[160 * 4];
};

static struct matrices read_group(const char *model, const char *path, size_t group)
{
    const struct adapter *const adapter = &source_load(WORDS(model, .adapter = path))->adapter;
    struct matrices values = {{0}, {0}};
    struct error error;
    if (!tensor_values_read_module(adapter->file.text, &adapter->modules[group], values.a, values.b,
                                   &error))
        fail_msg("%s", error.message);
    return values;
}

/* One adapter, in BF16 by PEFT and in F16 by two other writers. */
TEST(three_formats_hold_the_same_values)
{
    static const char *const others[] = {WRITTEN "all-linear-bf16.gguf",
                                         WRITTEN "all-linear-bf16-kohya.safetensors"};
    const struct matrices peft = read_group(TINY_LLAMA, WRITTEN "all-linear-bf16", 6);
    assert_true(peft.a[COUNT_OF(peft.a) - 1] != 0 && peft.b[4 * 64 - 1] != 0);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const struct matrices other = read_group(TINY_LLAMA, others[i], 6);
        for (size_t j = 0; j < COUNT_OF(peft.a); j++) {
            assert_near(other.a[j], peft.a[j], 1e-7);
            assert_near(other.b[j], peft.b[j], 1e-7);
        }
    }
}

TREE_TEST(mlx_values_are_transposed_and_all_must_be_finite)
{
    static const char header[] = "{" ENTRY("q.lora_a", "F32", "3,2",
                                           "0,24") "," ENTRY("q.lora_b", "F32", "2,2", "24,40") "}";
    float data[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    const struct path path =
        source_write_header(tree->root.text, "a.safetensors", header, data, sizeof data);
    struct matrices values = read_group(NULL, path.text, 0);
    assert_memory_equal(values.a, ((float[]){1, 3, 5, 2, 4, 6}), 6 * sizeof(float));
    assert_memory_equal(values.b, ((float[]){7, 9, 8, 10}), 4 * sizeof(float));

    data[9] = INFINITY;
    source_write_header(tree->root.text, "a.safetensors", header, data, sizeof data);
    const struct adapter *const adapter = &source_load(WORDS(.adapter = path.text))->adapter;
    struct error error;
    assert_false(tensor_values_read_module(adapter->file.text, adapter->modules, values.a, values.b,
                                           &error));
    assert_contains(error.message, "a.safetensors: q: it holds NaN or infinite values");

    assert_near(tensor_values_decode(0x0001, STORED_F16), 0x1p-24, 0);
    assert_near(tensor_values_decode(0xfbff, STORED_F16), -65504, 0);
    assert_true(isinf(tensor_values_decode(0x7c00, STORED_F16)) &&
                isnan(tensor_values_decode(0x7e00, STORED_F16)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(each_writer_s_names_and_shapes_are_read),
        tree_test(the_scale_comes_from_an_alpha_a_config_or_the_header),
        tree_test(any_part_of_a_pipeline_has_its_own_alpha),
        tree_test(other_tensors_may_be_of_any_type),
        tree_test(other_tensors_are_counted_and_named),
        tree_test(tensors_find_their_layers_under_any_prefix),
        tree_test(tensors_that_are_no_lora_or_do_not_fit_are_named),
        tree_test(folders_and_files_lead_to_each_other),
        cmocka_unit_test(three_formats_hold_the_same_values),
        tree_test(mlx_values_are_transposed_and_all_must_be_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
