#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "formats/model_config.h"
#include "support/tree.h"

#define PUBLIC_MODELS SOURCE_DIR "/../shared/data/models"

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
        {CONFIG("deepseek_v3", ""), "'deepseek_v3': give its layers with --dim"},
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

TEST(public_configs_give_the_expected_layers)
{
    static const char *const names[] = {"gemma2-2b",    "gemma3-4b",      "llama-3-8b",
                                        "llama-3.2-3b", "phi3-mini-128k", "qwen2.5-0.5b",
                                        "qwen3-0.6b"};
    if (access(PUBLIC_MODELS, R_OK) != 0)
        skip();
    char *const table = file_read(PUBLIC_MODELS "/expected_layers.tsv");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char file[64], rows[2048] = "";
        text_format(file, sizeof file, "configs/%s.json", names[i]);
        const struct model model = read_path(path_join(PUBLIC_MODELS, file).text);
        for (size_t j = 0; j < model.layer_count; j++) {
            const struct model_layer *const layer = &model.layers[j];
            text_append(rows, sizeof rows, "\n%s\t%s\t%zu\t%zu\t%zu\t%s", file, layer->module,
                        layer->in, layer->out, layer->count,
                        layer->role == ROLE_HEAD ? "head" : "block");
        }
        assert_contains(table, rows);
        assert_ptr_equal(strstr(table, rows) + 1, strstr(table, file));
    }
    free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(llama_has_seven_layers_a_block_and_a_head),
        tree_test(each_type_has_its_own_defaults),
        tree_test(untidy_files_give_the_same_layers),
        tree_test(folders_and_cache_folders_lead_to_the_config),
        tree_test(bad_content_is_named),
        tree_test(files_of_another_kind_are_named),
        cmocka_unit_test(a_long_path_leaves_room_for_the_cause),
        cmocka_unit_test(public_configs_give_the_expected_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
