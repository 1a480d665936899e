#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/preset.h"
#include "model/read/model_config.h"
#include "support/expected.h"
#include "support/sources.h"
#include "support/tree.h"

#define WIDTHS "\"hidden_size\": 96, \"intermediate_size\": 200, \"num_hidden_layers\": 3"
#define SIZES WIDTHS ", \"num_attention_heads\": 16, \"vocab_size\": 1000"
/* Of two equal keys the later counts, as in Python. */
#define CONFIG(type, more) "{\"model_type\": \"" type "\", " SIZES more "}"
#define LLAMA(more) CONFIG("llama", more)

static struct model read_path(const char *path)
{
    struct model model;
    struct error error;
    if (!model_config_read(path, &model, &error))
        fail_msg("%s", error.message);
    return model;
}

static struct model read_text(const struct tree *tree, const char *text)
{
    tree_write(tree, "config.json", text);
    return read_path(path_join(tree->root.text, "config.json").text);
}

/* As "q_proj 96x96 k_proj 96x12 ...". */
static struct path shapes(struct model model)
{
    struct path list = {""};
    for (size_t i = 0; i < model.layer_count; i++) {
        const struct model_layer *const layer = &model.layers[i];
        const char *const dot = strrchr(layer->module, '.');
        text_append(list.text, sizeof list.text, "%s %zux%zu ", dot ? dot + 1 : layer->module,
                    layer->in, layer->out);
    }
    return list;
}

static void assert_shapes(struct model model, const char *part)
{
    const struct path list = shapes(model);
    assert_contains(list.text, part);
}

static void assert_refused(const struct tree *tree, const char *name, const char *cause)
{
    const struct path path = path_join(tree->root.text, name);
    struct model model;
    struct error error;
    assert_false(model_config_read(path.text, &model, &error));
    assert_contains(error.message, path.text);
    assert_contains(error.message, cause);
    assert_null(strchr(error.message, '\n'));
}

TREE_TEST(llama_has_seven_layers_a_block_and_a_head)
{
    const struct model model =
        read_text(tree, LLAMA(", \"num_key_value_heads\": 2, \"head_dim\": 10"));
    assert_string_equal(shapes(model).text,
                        "q_proj 96x160 k_proj 96x20 v_proj 96x20 o_proj 160x96 gate_proj 96x200 "
                        "up_proj 96x200 down_proj 200x96 lm_head 96x1000 ");
    assert_string_equal(model.type, "llama");
    assert_string_equal(model.layers[0].module, "model.layers.N.self_attn.q_proj");
    assert_true(model.layers[0].role == ROLE_BLOCK && model.layers[0].count == 3);
    assert_true(model.layers[7].role == ROLE_HEAD && model.layers[7].count == 1);
}

TREE_TEST(each_type_has_its_own_defaults)
{
    static const char *const cases[][2] = {
        {LLAMA(", \"head_dim\": null"), "q_proj 96x96 k_proj 96x96 "},
        {CONFIG("mistral", ""), "q_proj 96x96 k_proj 96x48 "},
        {CONFIG("mistral", ", \"num_key_value_heads\": null"), "k_proj 96x96 "},
        {CONFIG("qwen2", ""), "q_proj 96x96 k_proj 96x96 "},
        {CONFIG("qwen2", ", \"num_attention_heads\": 48"), "q_proj 96x96 k_proj 96x64 "},
        {CONFIG("falcon", ""), "query_key_value 96x108 dense 96x96 dense_h_to_4h 96x384 "},
        {CONFIG("falcon", ", \"multi_query\": false"), "query_key_value 96x288 "},
        {CONFIG("RefinedWeb", ", \"n_head_kv\": 2"), "query_key_value 96x120 "},
        {CONFIG("gpt2", ", \"n_inner\": 50"), "c_fc 96x50 c_proj 50x96 "},
        {CONFIG("qwen3", ""), "q_proj 96x2048 k_proj 96x2048 "},
        {CONFIG("gemma", ""), "q_proj 96x4096 k_proj 96x4096 "},
        {CONFIG("gemma2", ""), "q_proj 96x4096 k_proj 96x1024 "},
        {"{\"model_type\": \"gemma3_text\", " WIDTHS "}", "q_proj 96x2048 k_proj 96x1024 "},
        {"{\"model_type\": \"gemma3\", \"text_config\": {" WIDTHS "}}", "lm_head 96x262208 "},
        {CONFIG("phi3", ", \"num_key_value_heads\": 4"),
         "qkv_proj 96x144 o_proj 96x96 gate_up_proj 96x400 down_proj 200x96 lm_head"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_shapes(read_text(tree, cases[i][0]), cases[i][1]);
}

TEST(other_families_have_their_own_layers)
{
    static const char *const cases[][2] = {
        {"falcon", "query_key_value 32x64 dense 32x32 dense_h_to_4h 32x128 dense_4h_to_h 128x32 "},
        {"gpt_neox", "32x96 dense 32x32 dense_h_to_4h 32x48 dense_4h_to_h 48x32 lm_head 32x100 "},
        {"roberta", "value 32x32 dense 32x32 dense 32x48 dense 48x32 dense 32x32 "},
        {"t5", "v 32x24 o 24x32 wi 32x48 wo 48x32 wi 32x48 wo 48x32 lm_head"},
        {"gemma3", "out_proj 16x16 fc1 16x24 fc2 24x16 "},
        {"qwen3_moe", "down_proj 48x32 gate 32x6 gate_proj 32x12 up_proj 32x12 down_proj 12x32 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct path path;
        text_format(path.text, sizeof path.text, MODEL_DATA "/configs/%s.json", cases[i][0]);
        const struct model model = read_path(path.text);
        assert_shapes(model, cases[i][1]);
        assert_string_equal(model.name, cases[i][0]);
        assert_false(model.is_llama_decoder);
    }
}

/* Each row is what transformers 5.17 builds: the first module, and all after the blocks' own. */
TREE_TEST(architectures_says_which_parts_exist)
{
#define AS_CLASS(name)                                                                             \
    ", \"architectures\": [\"" name "\"], \"id2label\": {\"0\": 0, \"1\": 1, \"2\": 2}"
#define T5 ", \"d_model\": 96, \"d_ff\": 200, \"num_layers\": 3, \"num_heads\": 2"
    static const struct {
        const char *config, *first, *last;
        size_t modules;
    } cases[] = {
        {LLAMA(AS_CLASS("LlamaModel")), "layers.N.", "down_proj 200x96 ", 21},
        {LLAMA(AS_CLASS("LlamaForSequenceClassification")), "model.layers.", "score 96x3 ", 22},
        {LLAMA(AS_CLASS("LlamaForQuestionAnswering")), "transformer.", "qa_outputs 96x2 ", 22},
        {CONFIG("gpt2", AS_CLASS("GPT2DoubleHeadsModel")), "transformer.h.",
         "lm_head 96x1000 summary 96x1 ", 14},
        {CONFIG("bert", AS_CLASS("BertForMaskedLM")), "bert.",
         "200x96 dense 96x96 decoder 96x1000 ", 20},
        {CONFIG("bert", AS_CLASS("BertForTokenClassification")), "bert.", "200x96 classifier 96x3 ",
         19},
        {CONFIG("roberta", AS_CLASS("RobertaForSequenceClassification")), "roberta.",
         "200x96 dense 96x96 out_proj 96x3 ", 20},
        {CONFIG("t5", T5 AS_CLASS("T5EncoderModel")), "encoder.", "wo 200x96 ", 18},
        {CONFIG("t5", T5 AS_CLASS("T5Model")), "encoder.", "wo 200x96 ", 48},
        {CONFIG("t5", T5 AS_CLASS("T5ForTokenClassification")), "transformer.encoder.",
         "classifier 96x3 ", 19},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct model model = read_text(tree, cases[i].config);
        const struct path list = shapes(model);
        assert_true(text_starts_with(model.layers[0].module, cases[i].first));
        assert_string_equal(list.text + strlen(list.text) - strlen(cases[i].last), cases[i].last);
        assert_int_equal(model_modules(&model), cases[i].modules);
    }
}

TREE_TEST(only_some_experts_run_and_only_some_blocks_have_them)
{
    const struct model model = read_text(
        tree,
        CONFIG(
            "qwen3_moe",
            ", \"num_hidden_layers\": 8, \"decoder_sparse_step\": 2, \"mlp_only_layers\": [1, 2]"));
    const struct model_layer *const dense = &model.layers[4], *const expert = &model.layers[8];
    assert_true(dense->role == ROLE_BLOCK && dense->count == 5 && dense->per_token == 5);
    assert_true(expert->role == ROLE_EXPERT && expert->count == 384 && expert->per_token == 24);
    assert_true(model_layer_is_in_block(expert, 3) && !model_layer_is_in_block(expert, 1));
}

TREE_TEST(presets_are_found_whatever_their_case_unless_a_model_is_there)
{
    for (size_t i = 0; i < preset_count; i++)
        assert_string_equal(source_load(WORDS(.model = preset_name(i)))->model.name,
                            preset_name(i));
    const struct model *const model = &source_load(WORDS(.model = "LLAMA-3.2-1b"))->model;
    assert_true(model->is_llama_decoder && model->sizes[SIZE_HEAD_DIM] == 64);
    /* The published count, less the 33 norms. */
    assert_near(model_weights(model), 1235814400 - 33 * 2048, 0);
    source_assert_refused(WORDS(.model = "qwen3-8"), "qwen3-8", "did you mean 'Qwen3-8B'");
    source_assert_refused(WORDS(.model = "meta-llama/Meta-Llama-3-8B-Instruct"), "Instruct",
                          "'Llama-3-8B'");

    require(chdir(tree->root.text) == 0);
    tree_write(tree, "gpt2/results.csv", "");
    assert_string_equal(source_load(WORDS(.model = "gpt2"))->model.type, "gpt2");
    tree_write(tree, "gpt2/config.json", LLAMA(""));
    assert_string_equal(source_load(WORDS(.model = "gpt2"))->model.type, "llama");
    tree_write(tree, "gpt2/config.json", "{");
    source_assert_refused(WORDS(.model = "gpt2"), "gpt2/config.json", "bad JSON");
    require(chdir("/") == 0);
}

TREE_TEST(a_decoder_has_its_own_epsilon_and_theta)
{
    struct model model = read_text(tree, LLAMA(""));
    assert_true(model.rms_norm_eps == 1e-6 && model.rope_theta == 1e4);
    model = read_text(tree, LLAMA(", \"rms_norm_eps\": 1e-5, \"rope_theta\": 3580165449"));
    assert_true(model.rms_norm_eps == 1e-5 && model.rope_theta == 3580165449);
    model = read_text(tree, CONFIG("qwen3", ", \"rope_parameters\": {\"rope_theta\": 1e6}"));
    assert_near(model.rope_theta, 1e6, 0);
    for (size_t i = 0; i < preset_count; i++) {
        preset_build(i, &model);
        assert_true(!model.is_llama_decoder || (model.rms_norm_eps > 0 && model.rope_theta > 0));
    }
}

TREE_TEST(untidy_files_give_the_same_layers)
{
    static const char *const texts[] = {
        "\xef\xbb\xbf" LLAMA("\r\n") "\r\n",
        LLAMA(", \"a\": NaN, \"b\": [Infinity,-Infinity], \"c\": null"),
        LLAMA(", \"a\": \"NaN \\\" Infinity \\\\\", \"b\": NaN, \"c\": \"\\u0000\""),
        LLAMA(", \"model_max_length\": 1000000000000000019884624838656"),
        LLAMA(", \"hidden_size\": 96.0"),
    };
    const struct path expected = shapes(read_text(tree, LLAMA("")));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(shapes(read_text(tree, texts[i])).text, expected.text);
}

TREE_TEST(folders_and_cache_folders_lead_to_the_config)
{
    tree_write(tree, "blobs/1f", LLAMA(""));
    tree_write(tree, "snapshots/aa/README.md", "");
    assert_refused(tree, "", "no config.json");
    const struct path link = path_join(tree->root.text, "snapshots/aa/config.json");
    assert_int_equal(symlink("../../blobs/1f", link.text), 0);
    assert_string_equal(read_path(tree->root.text).type, "llama");

    tree_write(tree, "snapshots/bb/config.json", CONFIG("phi3", ""));
    assert_string_equal(read_path(path_join(tree->root.text, "snapshots/bb/").text).type, "phi3");
    assert_refused(tree, "", "none of its 2 snapshots");
    tree_write(tree, "refs/main", "bb\r");
    assert_string_equal(read_path(tree->root.text).type, "phi3");
    tree_write(tree, "refs/main", "aa");
    tree_remove(tree, "blobs");
    assert_refused(tree, "", "config.json: this link's target is missing");
}

TREE_TEST(bad_content_is_named)
{
    static const char *const cases[][2] = {
        {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 654", "Git LFS pointer"},
        {"{\"a\": NaN,\r\n\"b\": 1\r\n\"c\": 2}", "bad JSON on line 3"},
        {"{\"a\": \"cut off\\", "bad JSON on line"},
        {"[1]", "not an object"},
        {"\xff\xfe{", "UTF-16"},
        {"{\"peft_type\": \"LORA\", \"base_model_name_or_path\": \"a/b\"}", "config.json of a/b"},
        {"{" SIZES "}", "no model_type"},
        {CONFIG("mamba", ""), "'mamba': give its weights"},
        {CONFIG("gemma3", ""), "text_config is missing"},
        {"{\"model_type\": \"llama\", " WIDTHS ", \"vocab_size\": 9}",
         "num_attention_heads is missing"},
        {LLAMA(", \"hidden_size\": null"), "hidden_size is missing"},
        {LLAMA(", \"num_attention_heads\": 0"), "num_attention_heads is 0"},
        {LLAMA(", \"vocab_size\": -5"), "vocab_size is -5"},
        {LLAMA(", \"head_dim\": 6.5"), "head_dim is 6.5"},
        {LLAMA(", \"head_dim\": NaN"), "head_dim is the text \"NaN\""},
        {LLAMA(", \"intermediate_size\": [1, 2]"), "intermediate_size is not a number"},
        {LLAMA(", \"hidden_size\": 1048577"), "from 1 to 1048576"},
        {LLAMA(", \"hidden_size\": 18446744073709551712"), "from 1 to 1048576"},
        {LLAMA(", \"head_dim\": 1048576"), "q_proj would be 96x16777216"},
        {LLAMA(", \"hidden_size\": 100"), "add head_dim"},
        {CONFIG("mixtral", ", \"num_experts_per_tok\": 9"), "only 8 experts"},
        {CONFIG("bert", ", \"add_cross_attention\": true"), "add_cross_attention"},
        {LLAMA(", \"tie_word_embeddings\": \"true\""), "without quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tree_write(tree, "config.json", cases[i][0]);
        assert_refused(tree, "config.json", cases[i][1]);
    }
}

TREE_TEST(files_of_another_kind_are_named)
{
    assert_refused(tree, "absent.json", "No such file");
    tree_write(tree, "adapter/adapter_config.json", "{}");
    assert_refused(tree, "adapter", "holds an adapter");
    assert_int_equal(mkfifo(path_join(tree->root.text, "pipe").text, 0600), 0);
    assert_refused(tree, "pipe", "FIFO");

    const struct path weights = path_join(tree->root.text, "model.safetensors");
    file_write(tree->root.text, "model.safetensors", "");
    assert_refused(tree, "model.safetensors", "empty");
    assert_int_equal(truncate(weights.text, 4096), 0);
    assert_refused(tree, "model.safetensors", "binary data");
    assert_int_equal(truncate(weights.text, (off_t)(64 * MIB)), 0);
    assert_refused(tree, "model.safetensors", "64.0 MiB is too large");
}

TEST(a_long_path_leaves_room_for_the_cause)
{
    struct path path = {""};
    struct model model;
    struct error error;
    for (int depth = 0; depth < 100; depth++)
        text_append(path.text, sizeof path.text, "absent/");
    assert_false(model_config_read(path_join(path.text, "x.json").text, &model, &error));
    assert_contains(error.message, "x.json: No such file");
}

TEST(presets_give_the_expected_layers)
{
    char *const table = file_read(MODEL_DATA "/expected_layers.tsv");
    for (size_t i = 0; i < COUNT_OF(known_models); i++)
        if (known_models[i][1])
            assert_rows(table, known_models[i][0],
                        &source_load(WORDS(.model = known_models[i][1]))->model);
    free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(llama_has_seven_layers_a_block_and_a_head),
        tree_test(each_type_has_its_own_defaults),
        cmocka_unit_test(other_families_have_their_own_layers),
        tree_test(architectures_says_which_parts_exist),
        tree_test(only_some_experts_run_and_only_some_blocks_have_them),
        tree_test(presets_are_found_whatever_their_case_unless_a_model_is_there),
        tree_test(a_decoder_has_its_own_epsilon_and_theta),
        tree_test(untidy_files_give_the_same_layers),
        tree_test(folders_and_cache_folders_lead_to_the_config),
        tree_test(bad_content_is_named),
        tree_test(files_of_another_kind_are_named),
        cmocka_unit_test(a_long_path_leaves_room_for_the_cause),
        cmocka_unit_test(presets_give_the_expected_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
