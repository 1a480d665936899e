/* Each family's options. The table's answers are the modules that transformers 5.17 builds. */
#include "base/sizes.h"
#include "base/text.h"
#include "model/experts.h"
#include "support/files.h"
#include "support/sources.h"
#include "support/tree.h"

#define SIZES                                                                                      \
    "'hidden_size': 32, 'intermediate_size': 40, 'num_hidden_layers': 2, 'num_attention_heads': "  \
    "4, 'vocab_size': 50"
#define CONFIG(type, more) "{'model_type': '" type "', " SIZES more "}"
#define HOLDER(type, text) "{'model_type': '" type "', 'text_config': " text "}"

/* With ' for ". The path lasts until the next call. */
static const char *write_config(const struct tree *tree, const char *config)
{
    static struct path path;
    char text[1024];
    text_copy(text, sizeof text, config);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    path = source_write(tree->root.text, "config.json", text, strlen(text));
    return path.text;
}

static struct model read_config(const struct tree *tree, const char *config)
{
    return source_load(WORDS(.model = write_config(tree, config)))->model;
}

static void assert_layers(const struct model *model, const char *rows)
{
    size_t count = 0;
    for (const char *comma = rows; (comma = strchr(comma, ',')); comma++)
        count++;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        char row[MODULE_NAME_SIZE + 64];
        text_format(row, sizeof row, "%s %zu %zu %zu,", layer->module, layer->in, layer->out,
                    layer->count);
        const char *const found = strstr(rows, row);
        if (!found)
            fail_msg("%s has %s which is not in %s", model->type, row, rows);
        const bool is_in_tower = strstr(row, "vis") || strstr(row, "audio") || strstr(row, "modal");
        assert_int_equal(layer->per_token == 0, is_in_tower);
    }
    assert_int_equal(model->layer_count, count);
}

TREE_TEST(each_family_has_transformers_layers)
{
    char *const table = file_read(MODEL_DATA "/expected_families.tsv");
    char *rest = strchr(table, '\n');
    size_t configs = 0;
    for (char *line; (line = strtok_r(rest, "\n", &rest)); configs++) {
        struct model model = read_config(tree, strsep(&line, "\t"));
        const bool is_tied = *strsep(&line, "\t") == '1';
        experts_stack(&model);
        assert_layers(&model, line);
        for (size_t i = 0; i < model.layer_count; i++)
            if (model.layers[i].gives_logits && model.is_tied != is_tied)
                fail_msg("%s is wrong about its tied head", model.type);
        assert_false(model.is_llama_decoder);
        assert_string_equal(model.warning, "");
    }
    assert_true(configs > 40);
    free(table);
}

TREE_TEST(a_token_runs_its_own_experts_and_the_shared_ones)
{
    const struct model model = read_config(
        tree, CONFIG("deepseek_v3", ", 'first_k_dense_replace': 1, 'n_routed_experts': 5, "
                                    "'num_experts_per_tok': 2, 'moe_intermediate_size': 10, "
                                    "'q_lora_rank': null, 'kv_lora_rank': 6, 'qk_nope_head_dim': "
                                    "3, 'qk_rope_head_dim': 2, 'v_head_dim': 4"));
    const int attention = 32 * 20 + 32 * 8 + 6 * 28 + 16 * 32, expert = 3 * 32 * 10;
    assert_near(model_weights_per_token(&model),
                2 * attention + 3 * 32 * 40 + 32 * 5 + (2 + 1) * expert + 32 * 50, 0);
    assert_int_equal(
        read_config(tree, CONFIG("deepseek_v2", ", 'n_routed_experts': null")).layer_count, 9);
}

TREE_TEST(a_known_text_model_is_read_inside_any_other)
{
    const struct model model =
        read_config(tree, HOLDER("new_vlm", CONFIG("qwen2", ", 'num_key_value_heads': 1")));
    assert_string_equal(model.type, "new_vlm");
    assert_true(model.layer_count == 8 && model.layers[1].out == 8 && !model.is_llama_decoder);
    assert_contains(model.warning, "Only the qwen2 text model inside this new_vlm");

    /* Its tower has the text model's names, at other widths. */
    const struct path config = path_join(tree->root.text, "config.json");
    const struct path adapter = source_write_tensors(
        tree->root.text, "adapter_model.safetensors",
        "base_model.model.text.layers.1.self_attn.q_proj.lora_A.weight 2,32 "
        "base_model.model.text.layers.1.self_attn.q_proj.lora_B.weight 32,2 "
        "base_model.model.vision_model.layers.7.self_attn.q_proj.lora_A.weight 2,16 "
        "base_model.model.vision_model.layers.7.self_attn.q_proj.lora_B.weight 16,2");
    const struct source *const source = source_load(WORDS(config.text, .adapter = adapter.text));
    assert_string_equal(source->groups, "1 q_proj 32x32 r2 s1?, 1 q_proj 16x16 r2 s1?");
    assert_true(source->adapter.modules[0].per_token == 1 &&
                source->adapter.modules[1].role == ROLE_VISION);
    assert_null(strstr(source->adapter.warning, "PEFT"));
}

TREE_TEST(weights_may_store_the_experts_in_either_form)
{
#define BLOCK(start)                                                                               \
    start "self_attn.q_proj.weight 32,32 " start "self_attn.k_proj.weight 32,32 " start            \
          "self_attn.v_proj.weight 32,32 " start "self_attn.o_proj.weight 32,32 " start            \
          "mlp.router.weight 1,32 "
#define OTHERS                                                                                     \
    "model.embed_tokens.weight 50,32 lm_head.weight 50,32 " BLOCK("model.layers.0.")               \
        BLOCK("mtp.layers.0.")
#define EXPERTS "model.layers.0.mlp.experts."
    static const char *const forms[] = {
        OTHERS EXPERTS "gate_up_proj 1,32,80 " EXPERTS "down_proj 1,40,32",
        OTHERS EXPERTS "0.gate_proj.weight 40,32 " EXPERTS "0.up_proj.weight 40,32 " EXPERTS
                       "0.down_proj.weight 32,40",
    };
    write_config(tree, CONFIG("gpt_oss", ", 'num_hidden_layers': 1, 'head_dim': 8, "
                                         "'num_local_experts': 1, 'num_experts_per_tok': 1"));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        source_write_tensors(tree->root.text, "model.safetensors", forms[i]);
        const struct model *const model = &source_load(WORDS(.model = tree->root.text))->model;
        assert_string_equal(model->warning, "");
        assert_string_equal(model->layers[5].module, "model.layers.N.mlp.experts.gate_up_proj");
        assert_int_equal(model->layers[5].bytes, sizeof(float) * 32 * 80);
    }
}

TREE_TEST(a_bad_option_is_named_with_a_fix)
{
    static const char *const cases[][2] = {
        {HOLDER("llava", CONFIG("new_lm", "")),
         "'new_lm' of the text model inside it: give its weights"},
        {HOLDER("new_vlm", "{}"), "'new_vlm': give its weights"},
        {"{'model_type': 'qwen3_vl'}", "text_config is missing"},
        {HOLDER("llava", "{'hidden_size': 0}"), "in its text model, hidden_size is 0"},
        {CONFIG("qwen2_vl", ", 'vision_config': {'depth': -1}"), "in vision_config, depth is -1"},
        {CONFIG("deepseek_v2", ""), "num_experts_per_tok is missing"},
        {CONFIG("qwen3_5_text", ", 'layer_types': ['full_attention']"), "each of the 2 blocks"},
        {CONFIG("qwen3_5_text", ", 'layer_types': [1, 2]"), "a list of names"},
        {CONFIG("qwen3_5_text", ", 'num_hidden_layers': 300"), "limit for such a model is 256"},
        {CONFIG("llama4_text", ", 'moe_layers': 1"), "moe_layers must be a list"},
        {CONFIG("gemma4_text",
                ", 'num_experts': 2, 'top_k_experts': 3, 'moe_intermediate_size': 8"),
         "top_k_experts is 3"},
        {CONFIG("gemma4_text",
                ", 'per_layer_config': {'0': {'head_dim': 2}, '1': {'head_dim': 4}}"),
         "several sizes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        source_assert_refused(WORDS(.model = write_config(tree, cases[i][0])), "config.json",
                              cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(each_family_has_transformers_layers),
        tree_test(a_token_runs_its_own_experts_and_the_shared_ones),
        tree_test(a_known_text_model_is_read_inside_any_other),
        tree_test(weights_may_store_the_experts_in_either_form),
        tree_test(a_bad_option_is_named_with_a_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
