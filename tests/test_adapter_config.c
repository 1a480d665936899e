#include <stdio.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "support/expected.h"
#include "support/sources.h"
#include "support/tree.h"

#define PEFT(more) "{'peft_type': 'LORA', " more "}"
#define CONFIG(name) MODEL_DATA "/configs/" name ".json"

/* With ' for ". The words last until the next call. */
static struct model_words bare(const struct tree *tree, const char *model, const char *config)
{
    static struct path path;
    char text[1024];
    text_copy(text, sizeof text, config);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    path = source_write(tree->root.text, "adapter_config.json", text, strlen(text));
    return WORDS(.model = model, .adapter = path.text);
}

TREE_TEST(targets_are_matched_as_peft_matches_them)
{
    static const char *const cases[][2] = {
        {PEFT("'target_modules': null"), "3 q_proj 64x64 r8 s1, 3 v_proj 64x32 r8 s1"},
        {PEFT("'target_modules': ['k_proj', 'proj', 'k_proj'], 'r': 4"), "3 k_proj 64x32 r4 s2"},
        {PEFT("'target_modules': ['1.mlp.up_proj', 'lm_head']"),
         "1 up_proj 64x160 r8 s1, 1 lm_head 64x96 r8 s1"},
        {PEFT("'target_modules': '.*[02]\\\\.self_attn.(?P<x>o)_proj|k_proj'"),
         "2 o_proj 64x64 r8 s1"},
        {PEFT("'target_modules': 'all-linear', 'exclude_modules': '.*attn.*', 'modules_to_save': "
              "['up_proj']"),
         "3 gate_proj 64x160 r8 s1, 3 down_proj 160x64 r8 s1"},
        {PEFT("'exclude_modules': ['v_proj', 'layers.0.self_attn.q_proj']"),
         "2 q_proj 64x64 r8 s1"},
        {PEFT("'target_modules': ['q_proj', 'lm_head'], 'layers_to_transform': 0"),
         "1 q_proj 64x64 r8 s1, 1 lm_head 64x96 r8 s1"},
        {PEFT("'target_modules': ['q_proj'], 'layers_to_transform': [1, 2, 9]"),
         "2 q_proj 64x64 r8 s1"},
        {PEFT("'target_modules': ['q_proj'], 'layers_to_transform': []"), "3 q_proj 64x64 r8 s1"},
        {PEFT("'target_modules': ['q_proj'], 'r': 16, 'use_rslora': true, 'use_dora': true, 'x': "
              "NaN"),
         "3 q_proj 64x64 r16 s2 dora"},
        {PEFT("'rank_pattern': {'proj': 1, '^model.layers.0.*': 2, 'layers.0.*|v_proj': 4}, "
              "'alpha_pattern': {'q_proj': 1}"),
         "1 q_proj 64x64 r2 s0.5, 2 q_proj 64x64 r8 s0.125, 1 v_proj 64x32 r2 s4, 2 v_proj 64x32 "
         "r4 s2"},
        {"{'lora_parameters': {'rank': 2, 'keys': ['self_attn.q_proj', 'self_attn.v_proj']}, "
         "'num_layers': -1}",
         "3 q_proj 64x64 r2 s20?, 3 v_proj 64x32 r2 s20?"},
        {"{'lora_parameters': {'alpha': 16, 'scale': 10}, 'lora_layers': 1}",
         "1 q_proj 64x64 r8 s10, 1 k_proj 64x32 r8 s10, 1 v_proj 64x32 r8 s10, 1 o_proj 64x64 r8 "
         "s10, "
         "1 gate_proj 64x160 r8 s10, 1 up_proj 64x160 r8 s10, 1 down_proj 160x64 r8 s10"},
        {"{'lora_parameters': {'scale': 1, 'keys': ['model.layers.0.mlp.up_proj', 'q_proj']}, "
         "'num_layers': 1}",
         "1 up_proj 64x160 r8 s1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        source_assert_groups(bare(tree, TINY_LLAMA, cases[i][0]), cases[i][1]);
    source_assert_groups(WORDS(.model = TINY_LLAMA, .adapter = CONFIG("mlx_adapter")),
                         "2 k_proj 64x32 r4 s10 dora, 2 up_proj 64x160 r4 s10 dora");
}

TREE_TEST(each_architecture_has_its_usual_targets_and_other_names)
{
    static const char *const cases[][3] = {
        {CONFIG("gpt2"), PEFT("'r': 8"), "2 c_attn 32x96 r8 s1"},
        {CONFIG("gpt_neox"), PEFT("'r': 8"), "4 query_key_value 32x96 r8 s1"},
        {CONFIG("roberta"), PEFT("'r': 8"), "4 query 32x32 r8 s1, 4 value 32x32 r8 s1"},
        {CONFIG("roberta"), PEFT("'target_modules': 'roberta.encoder.*key'"), "4 key 32x32 r8 s1"},
        {CONFIG("gpt_neox"), PEFT("'target_modules': ['embed_out']"), "1 lm_head 32x100 r8 s1"},
        {TINY_LLAMA, PEFT("'target_modules': 'layers.0.*q_proj'"), "1 q_proj 64x64 r8 s1"},
        {CONFIG("mixtral"),
         "{'lora_parameters': {'scale': 1, 'keys': ['block_sparse_moe.switch_mlp.down_proj']}}",
         "16 w2 48x32 r8 s1"},
        {CONFIG("t5"), PEFT("'exclude_modules': ['v']"),
         "3 q 32x24 r8 s1, 2 q 32x24 r8 s1, 2 q 32x24 r8 s1"},
        {CONFIG("gemma3"), PEFT("'target_modules': 'language_model.model.*k_proj'"),
         "4 k_proj 32x8 r8 s1"},
        {CONFIG("qwen3_moe"), PEFT("'target_modules': ['up_proj']"),
         "1 up_proj 32x48 r8 s1, 18 up_proj 32x12 r8 s1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        source_assert_groups(bare(tree, cases[i][0], cases[i][1]), cases[i][2]);
    source_assert_refused(bare(tree, "phi-3-mini", PEFT("'r': 8")), "adapter_config.json",
                          "names no target_modules");
}

TREE_TEST(what_is_assumed_or_left_out_is_said)
{
    const struct adapter *adapter = &source_load(bare(tree, TINY_LLAMA, PEFT("'r': 8")))->adapter;
    assert_false(adapter->has_tensors);
    assert_contains(adapter->assumed, "q_proj,v_proj");
    adapter =
        &source_load(bare(tree, CONFIG("gemma3"), PEFT("'target_modules': ['q_proj', 'v_proj']")))
             ->adapter;
    assert_contains(adapter->not_timed, "vision tower");
    assert_near(adapter->modules[0].per_token, 4, 0);
    assert_near(adapter->modules[2].per_token, 0, 0);
    adapter =
        &source_load(bare(tree, TINY_LLAMA, PEFT("'target_modules': ['q_proj', 'embed_tokens']")))
             ->adapter;
    assert_string_equal(adapter->assumed, "");
    assert_contains(adapter->not_timed, "the embedding (model.embed_tokens)");
    assert_int_equal(adapter->other_bytes, 4 * 8 * (96 + 64));
    adapter =
        &source_load(bare(tree, TINY_LLAMA, PEFT("'modules_to_save': ['lm_head', 'embed_tokens']")))
             ->adapter;
    assert_int_equal(adapter->other_bytes, 4 * 2 * 96 * 64);
    adapter =
        &source_load(bare(tree, TINY_LLAMA, PEFT("'init_lora_weights': 'pissa_niter_4'")))->adapter;
    assert_contains(adapter->warning, "changed the base weights");
}

TREE_TEST(what_peft_cannot_merge_has_a_reason)
{
    assert_contains(source_load(bare(tree, TINY_LLAMA, PEFT("'alora_invocation_tokens': [5]")))
                        ->adapter.cannot_merge,
                    "invocation tokens");
    assert_null(source_load(bare(tree, TINY_LLAMA, PEFT("'alora_invocation_tokens': null")))
                    ->adapter.cannot_merge);
    assert_contains(
        source_load(bare(tree, TINY_LLAMA, PEFT("'lora_bias': true")))->adapter.cannot_merge,
        "no bias");
    assert_null(source_load(bare(tree, "GPT2", PEFT("'lora_bias': true")))->adapter.cannot_merge);
    assert_null(
        source_load(bare(tree, "Qwen2.5-0.5B", PEFT("'lora_bias': true")))->adapter.cannot_merge);
    assert_non_null(source_load(bare(tree, "Qwen2.5-0.5B",
                                     PEFT("'lora_bias': true, 'target_modules': ['o_proj']")))
                        ->adapter.cannot_merge);
}

TREE_TEST(a_model_that_fuses_the_targets_is_neither_suggested_nor_taken)
{
    static const char config[] =
        PEFT("'base_model_name_or_path': 'x/phi-3-mini-4k', 'target_modules': ['q_proj', 'k_proj', "
             "'v_proj', 'o_proj', 'gate_proj', 'up_proj', 'down_proj']");
    const struct model_words words = bare(tree, NULL, config);
    struct source source;
    struct error error;
    assert_false(model_source_load(&words, &source.model, &source.adapter, &error));
    assert_null(strstr(error.message, "preset"));
    source_assert_refused(bare(tree, "Phi-3-mini", config), "adapter_config.json",
                          "has no q_proj, k_proj, v_proj, gate_proj, up_proj");
    assert_int_equal(
        adapter_totals(&source_load(bare(tree, "Mixtral-8x7B", config))->adapter).modules, 4 * 32);
}

static void assert_choice(const struct model_words *words, const char *config, const char *answer)
{
    struct source source;
    struct error error;
    char own[96] = "refused";
    if (model_source_load(words, &source.model, &source.adapter, &error)) {
        const struct adapter_totals totals = adapter_totals(&source.adapter);
        double scales = 0;
        for (size_t i = 0; i < source.adapter.module_count; i++)
            scales += source.adapter.modules[i].scale * (double)source.adapter.modules[i].count;
        text_format(own, sizeof own, "%zu %zu %.2f", totals.modules, totals.parameters, scales);
        adapter_free(&source.adapter);
    }
    if (strcmp(own, answer) != 0)
        fail_msg("%s gives %s, and PEFT %s", config, own, answer);
}

/* The table has the answers of get_peft_model in PEFT 0.22, on transformers 5.17. */
TREE_TEST(generated_configs_give_peft_s_answers)
{
    char *const table = file_read(MODEL_DATA "/expected_choices.tsv"), *rest = table;
    size_t rows = 0;
    strtok_r(rest, "\n", &rest);
    for (char *line; (line = strtok_r(rest, "\n", &rest)); rows++) {
        struct path model;
        text_format(model.text, sizeof model.text, CONFIG("%s"), strsep(&line, "\t"));
        const char *const answer = strsep(&line, "\t");
        const struct path config = source_write(tree->root.text, "some.json", line, strlen(line));
        assert_choice(&WORDS(model.text, .adapter = config.text), line, answer);
    }
    assert_true(rows > 200);
    free(table);
}

TREE_TEST(bad_configs_are_named)
{
    static const char *const cases[][2] = {
        {"{'peft_type': 'IA3'}", "peft_type is 'IA3'"},
        {"{'fine_tune_type': 'full'}", "fine_tune_type is 'full'"},
        {PEFT("'use_qalora': true"), "use_qalora"},
        {PEFT("'use_bdlora': {'nblocks': 2}"), "use_bdlora"},
        {PEFT("'arrow_config': {'top_k': 3}"), "arrow_config"},
        {PEFT("'target_parameters': ['mlp.experts.down_proj']"), "matches mlp.experts.down_proj"},
        {PEFT("'r': 0"), "r is 0"},
        {PEFT("'r': 4097"), "from 1 to 4096"},
        {PEFT("'lora_alpha': NaN"), "lora_alpha is the text \"NaN\""},
        {PEFT("'use_rslora': 'true'"), "use_rslora must be true or false"},
        {PEFT("'rank_pattern': {'q_proj': null}"), "in rank_pattern, q_proj is not a number"},
        {PEFT("'rank_pattern': [1]"), "rank_pattern must be an object"},
        {PEFT("'layers_to_transform': [1.5]"), "layers_to_transform is 1.5"},
        {PEFT("'kasa_config': {}"), "kasa_config"},
        {PEFT("'target_modules': []"), "empty target_modules"},
        {PEFT("'lora_bias': true, 'use_dora': true"), "refuses lora_bias"},
        {PEFT("'target_modules': ['q_proj', 'mlp']"), "match model.layers.0.mlp,"},
        {PEFT("'target_modules': ['qkv_proj', 'o_proj', 'gate_up_proj', 'down_proj']"),
         "has no qkv_proj, gate_up_proj"},
        {PEFT("'target_modules': [1]"), "target_modules must be a list of names"},
        {PEFT("'target_modules': ['c_attn']"), "matches c_attn; its modules are q_proj, k_proj"},
        {PEFT("'target_modules': 'q_proj'"), "must match a whole name"},
        {PEFT("'layers_to_transform': 7"), "layers_to_transform"},
        {PEFT("'target_modules': '(q_proj'"), "missing closing parenthesis"},
        {PEFT("'target_modules': '(.*.*)*(.*.*)*[0-9]'"), "backtracks"},
        {PEFT("'alpha_pattern': {'(.|.|.)*[0-9]': 1}"), "backtracks"},
        {"{'model_type': 'llama'}", "give it as --model"},
        {"{'name': 'x'}", "no peft_type"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        source_assert_refused(bare(tree, TINY_LLAMA, cases[i][0]), "adapter_config.json",
                              cases[i][1]);
    source_assert_refused(bare(tree, NULL, PEFT("'base_model_name_or_path': 'Qwen/Qwen3-8B-Base'")),
                          "adapter_config.json",
                          "config.json of Qwen/Qwen3-8B-Base (the nearest preset is Qwen3-8B)");

    char nested[512] = "{'r': ";
    memset(nested + strlen(nested), '[', 400);
    source_assert_refused(bare(tree, TINY_LLAMA, nested), "adapter_config.json",
                          "nested too deeply");
}

TEST(targets_describe_an_untrained_adapter)
{
    source_assert_groups(WORDS(TINY_LLAMA, .targets = "v_proj, up_proj"),
                         "3 v_proj 64x32 r16 s2, 3 up_proj 64x160 r16 s2");
    source_assert_groups(
        WORDS(TINY_LLAMA, .targets = ".*\\.[01]{1,2}\\..*k_proj", .rank = 4, .alpha = 6),
        "2 k_proj 64x32 r4 s1.5");
    source_assert_groups(WORDS(TINY_LLAMA, .targets = "o_proj", .rank = 4, .rslora = true),
                         "3 o_proj 64x64 r4 s4");

    /* The count that PEFT prints for this recipe. */
    const struct source *source = source_load(WORDS("llama-3.1-8b", .targets = "all-linear"));
    assert_int_equal(adapter_totals(&source->adapter).parameters, 41943040);
    assert_int_equal(adapter_totals(&source->adapter).bytes, 4 * 41943040);
    assert_near(adapter_arithmetic_share(&source->adapter, &source->model), 41943040 / 7504658432.0,
                1e-12);

    source = source_load(WORDS(CONFIG("mixtral"), .targets = "0.w1"));
    assert_true(source->adapter.modules[0].count == 4 &&
                source->adapter.modules[0].role == ROLE_EXPERT);
    assert_near(source->adapter.modules[0].per_token, 2, 0);
    assert_string_equal(source->model.layers[source->adapter.modules[0].layer].module,
                        source->adapter.modules[0].module);

    source_assert_refused(WORDS(TINY_LLAMA, .targets = "q_proj,v_prj"), "--targets",
                          "matches v_prj;");
    source_assert_refused(WORDS(TINY_LLAMA, .targets = ","), "--targets", "no module is named");
    source_assert_refused(WORDS(.targets = "q_proj"), "--targets", "add --model");
    source_assert_refused(WORDS(TINY_LLAMA, "x", .targets = "q_proj"), "--targets", "keep one");
    assert_int_equal(source_load(WORDS("", "", .targets = ""))->model.layer_count, 0);
}

TEST(a_rank_or_an_alpha_overrides_the_adapter)
{
    const char *const folder = MODEL_DATA "/written/rank-pattern";
    const struct source *source =
        source_load(WORDS(.adapter = folder, .rank = 16, .alpha = 8, .rslora = true));
    assert_string_equal(source->groups,
                        "3 q_proj 64x64 r16 s2, 3 v_proj 64x32 r16 s2, 3 up_proj 64x160 r16 s2");
    assert_false(source->adapter.has_tensors);
    assert_contains(source->adapter.assumed, "rank 16 in place of the adapter's own");
    source = source_load(WORDS(.adapter = MODEL_DATA "/written/dora", .rank = 3, .alpha = 3));
    assert_string_equal(source->groups, "3 o_proj 64x64 r3 s1 dora");
    assert_true(source->adapter.has_tensors);
    source_assert_refused(WORDS(.adapter = folder, .rslora = true), "--rslora", "add --alpha");
}

TREE_TEST(saved_adapters_give_peft_s_answers_with_and_without_tensors)
{
    assert_peft_agrees(MODEL_DATA, "written/", NULL);
    assert_peft_agrees(MODEL_DATA, "written/", tree->root.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(targets_are_matched_as_peft_matches_them),
        tree_test(each_architecture_has_its_usual_targets_and_other_names),
        tree_test(what_is_assumed_or_left_out_is_said),
        tree_test(what_peft_cannot_merge_has_a_reason),
        tree_test(a_model_that_fuses_the_targets_is_neither_suggested_nor_taken),
        tree_test(generated_configs_give_peft_s_answers),
        tree_test(bad_configs_are_named),
        cmocka_unit_test(targets_describe_an_untrained_adapter),
        cmocka_unit_test(a_rank_or_an_alpha_overrides_the_adapter),
        tree_test(saved_adapters_give_peft_s_answers_with_and_without_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
