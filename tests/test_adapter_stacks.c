/* Adapters on stacked experts. PEFT 0.22 wrote these, and gave the values of their updates. */
#include "base/sizes.h"
#include "base/text.h"
#include "model/read/tensor_values.h"
#include "support/files.h"
#include "support/sources.h"
#include "support/tree.h"

#define QWEN MODEL_DATA "/stacked/qwen3_moe"
#define LLAMA4 MODEL_DATA "/stacked/llama4" /* PEFT takes its inputs for its outputs */
#define EXPERTS "base_model.model.model.layers.0.mlp.experts."

/* With ' for ". */
static struct path write_config(const struct tree *tree, const char *settings)
{
    char text[512];
    text_format(text, sizeof text, "{'r': 2, 'lora_alpha': 6, %s}", settings);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    return source_write(tree->root.text, "adapter_config.json", text, strlen(text));
}

static struct path copy_file(const struct tree *tree, const char *folder, const char *name)
{
    struct error error;
    struct input_file file;
    static char bytes[64 * KIB];
    require(input_file_open(path_join(folder, name).text, &file, &error) &&
            file.bytes <= sizeof bytes);
    const size_t count = file.bytes;
    require(input_file_read(&file, 0, bytes, count, &error));
    input_file_close(&file);
    return source_write(tree->root.text, name, bytes, count);
}

static double update_at(const struct adapter *adapter, const char *parameter, size_t expert,
                        size_t output, size_t input)
{
    size_t first = 0;
    while (first < adapter->pair_count && !strstr(adapter->pairs[first].module, parameter))
        first++;
    require(first + expert < adapter->pair_count);
    const struct adapter_module *const pair = &adapter->pairs[first + expert];
    float a[4 * 80], b[80 * 4];
    struct error error;
    require(tensor_values_read_module(adapter->file.text, pair, a, b, &error));
    double sum = 0;
    for (size_t k = 0; k < pair->rank; k++)
        sum += (double)b[output * pair->rank + k] * (double)a[k * pair->in + input];
    return pair->scale * sum;
}

static void assert_updates(const char *folder, struct model_words words)
{
    const struct adapter *const adapter = &source_load(words)->adapter;
    char *const table = file_read(path_join(folder, "updates.tsv").text), *rest = table;
    size_t rows = 0;
    for (char *line; (line = strtok_r(rest, "\n", &rest)); rows++) {
        const char *const parameter = strsep(&line, "\t");
        size_t place[3];
        for (size_t i = 0; i < COUNT_OF(place); i++)
            place[i] = strtoul(line, &line, 10);
        assert_near(update_at(adapter, parameter, place[0], place[1], place[2]), strtod(line, NULL),
                    1e-6);
    }
    assert_int_equal(rows, 12);
    assert_string_equal(adapter->warning, "");
    free(table);
}

TREE_TEST(each_expert_has_peft_s_update_with_or_without_a_model)
{
    static const char *const folders[] = {QWEN, LLAMA4};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        assert_updates(folders[i], WORDS(.adapter = folders[i]));
        copy_file(tree, folders[i], "adapter_config.json");
        copy_file(tree, folders[i], "adapter_model.safetensors");
        assert_updates(folders[i], WORDS(.adapter = tree->root.text));
    }
}

TREE_TEST(the_config_alone_gives_the_same_modules)
{
    static const char *const cases[][2] = {
        {QWEN,
         "1 q_proj 32x32 r2 s3, 1 k_proj 32x16 r2 s3, 1 v_proj 32x16 r2 s3, 1 o_proj 32x32 r2 s3, "
         "1 gate 32x3 r2 s3, 3 gate_up_proj 32x24 r4 s3, 3 down_proj 12x32 r2 s3"},
        {LLAMA4, "3 gate_up_proj 32x80 r2 s3, 3 down_proj 40x32 r2 s3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct path model = path_join(cases[i][0], "config.json");
        const struct path config = copy_file(tree, cases[i][0], "adapter_config.json");
        source_assert_groups(WORDS(model.text, .adapter = cases[i][0]), cases[i][1]);
        source_assert_groups(WORDS(model.text, .adapter = config.text), cases[i][1]);
    }
}

TEST(stacking_keeps_a_token_s_work)
{
    const double before =
        model_weights_per_token(&source_load(WORDS(.model = QWEN "/config.json"))->model);
    const struct source *const source = source_load(WORDS(.adapter = QWEN));
    assert_near(model_weights_per_token(&source->model), before, 0);
    assert_near(source->adapter.modules[5].per_token, 2, 0);
}

TREE_TEST(one_stack_alone_is_turned_to_fit_the_model)
{
    write_config(tree, "'target_parameters': ['down_proj']");
    source_write_tensors(tree->root.text, "adapter_model.safetensors",
                         EXPERTS "lora_A.weight 6,32 " EXPERTS "lora_B.weight 12,6");
    source_assert_groups(WORDS(QWEN "/config.json", .adapter = tree->root.text),
                         "3 down_proj 12x32 r2 s3");
}

TREE_TEST(only_parameters_reach_a_stack)
{
    static const char model[] = LLAMA4 "/config.json";
    struct path config = write_config(tree, "'target_modules': ['down_proj']");
    source_assert_groups(WORDS(model, .adapter = config.text), "1 down_proj 40x32 r2 s3");
    source_assert_groups(WORDS(model, .targets = "down_proj"), "1 down_proj 40x32 r16 s2");
    source_assert_groups(WORDS(model, .targets = "experts.down_proj"), "3 down_proj 40x32 r16 s2");
    assert_contains(source_load(WORDS(model, .targets = "all-linear"))->adapter.assumed,
                    "no stacked experts");
    config = write_config(tree, "'target_parameters': ['mlp.experts.down_proj']");
    source_assert_groups(WORDS("Mixtral-8x7B", .adapter = config.text),
                         "256 down_proj 14336x4096 r2 s3");
    source_assert_refused(WORDS(model, .adapter = config.text), "adapter_config.json",
                          "matches mlp.experts.down_proj; its modules are");
}

TREE_TEST(mlx_adapts_the_gate_of_a_stack_alone)
{
#define MLX_GATE "model.layers.0.feed_forward.experts.gate_proj."
    const struct path path =
        source_write_tensors(tree->root.text, "adapters.safetensors",
                             MLX_GATE "lora_a 3,2,32 " MLX_GATE "lora_b 3,40,2");
    source_assert_groups(WORDS(LLAMA4 "/config.json", .adapter = path.text),
                         "3 gate_proj 32x40 r2 s20?");
}

TREE_TEST(a_stack_needs_its_own_config_and_model)
{
    static const char *const cases[][2] = {
        {"'target_modules': ['q_proj']", "no target_parameters says which"},
        {"'target_parameters': ['down_proj'], 'r': 4", "6 rows, which is not the config's rank, 4"},
        {"'target_parameters': ['down_proj'], 'r': 1", "times the model's experts"},
        {"'target_parameters': ['gate_up_proj']", "is 12x32 in the adapter and 32x24 in the model"},
        {"'target_parameters': ['down_proj'], 'use_dora': true", "refuses use_dora"},
        {"'target_parameters': 'down_proj'", "not a list"},
    };
    source_write_tensors(tree->root.text, "adapter_model.safetensors",
                         EXPERTS "lora_A.weight 6,12 " EXPERTS "lora_B.weight 32,6");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_config(tree, cases[i][0]);
        source_assert_refused(WORDS(QWEN "/config.json", .adapter = tree->root.text), "adapter_",
                              cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(each_expert_has_peft_s_update_with_or_without_a_model),
        tree_test(the_config_alone_gives_the_same_modules),
        cmocka_unit_test(stacking_keeps_a_token_s_work),
        tree_test(one_stack_alone_is_turned_to_fit_the_model),
        tree_test(only_parameters_reach_a_stack),
        tree_test(mlx_adapts_the_gate_of_a_stack_alone),
        tree_test(a_stack_needs_its_own_config_and_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
