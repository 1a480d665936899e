/* Adapters that do less than they seem to. What PEFT loads or refuses is as in PEFT 0.20. */
#include <stdio.h>

#include "base/sizes.h"
#include "support/sources.h"
#include "support/tree.h"

#define PREFIX "base_model.model."
#define NAMED(module, ending) module ".lora_A." ending " 2,64 " module ".lora_B." ending " 64,2 "
#define PAIR(module) NAMED(module, "weight")
#define Q(block) "model.layers." #block ".self_attn.q_proj"
#define FIRST_TWO PAIR(PREFIX Q(0)) PAIR(PREFIX Q(1))
#define ALL FIRST_TWO PAIR(PREFIX Q(2))
#define CONFIG(more) "{\"r\": 2, \"target_modules\": [\"q_proj\"]" more "}"
#define TASK(name) CONFIG(", \"task_type\": \"" name "\"")

static struct path weights;

static void set_value(long from_end, float value)
{
    FILE *const file = fopen(weights.text, "r+");
    require(file);
    assert_int_equal(fseek(file, -from_end * (long)sizeof value, SEEK_END), 0);
    assert_int_equal(fwrite(&value, sizeof value, 1, file), 1);
    assert_int_equal(fclose(file), 0);
}

/* Its values are all zeros. */
static struct model_words saved(const struct tree *tree, const char *config, const char *list)
{
    tree_write(tree, "adapter_config.json", config);
    weights = source_write_tensors(tree->root.text, "adapter_model.safetensors", list);
    return WORDS(TINY_LLAMA, .adapter = tree->root.text);
}

TREE_TEST(keys_that_peft_skips_are_named_with_their_fix)
{
    static const char *const cases[][4] = {
        {CONFIG(""), PAIR(PREFIX PREFIX Q(0)), "loads none", "keep only one 'base_model.model.'"},
        {CONFIG(""), NAMED(PREFIX Q(0), "default.weight"), "lora_A.default.weight",
         "name, '.default'"},
        {CONFIG(""), NAMED(PREFIX Q(0), "sql.weight"), "loads none", "name, '.sql'"},
        {CONFIG(""), PAIR(Q(0)), "loads none", "start the keys with"},
        {CONFIG(""), PAIR("module." PREFIX Q(0)), "loads none", "remove 'module.'"},
        {CONFIG(""), PAIR(PREFIX "_orig_mod." Q(0)), "loads none", "remove '_orig_mod.'"},
        {CONFIG(""),
         FIRST_TWO PAIR(PREFIX "model.layers.2._checkpoint_wrapped_module.self_attn.q_proj"),
         "1 of the adapter's 3", "remove '_checkpoint_wrapped_module.'"},
        {CONFIG(""), PAIR(PREFIX "model." Q(0)), "loads none", "calls that module " Q(0)},
        {TASK("CAUSAL_LM"), PAIR(PREFIX "layers.0.self_attn.q_proj"), "loads none",
         "calls that module " Q(0)},
        {CONFIG(""), Q(0) ".lora_down.weight 2,64 " Q(0) ".lora_up.weight 64,2", "loads none",
         "kohya's naming"},
        {CONFIG(""), ALL PAIR(PREFIX "model.layers.0.self_attn.o_proj"), "1 of the adapter's 4",
         "target_modules"},
        {CONFIG(", \"layers_to_transform\": 0"), ALL, "2 of the adapter's 3",
         "layers_to_transform"},
        {CONFIG(""), FIRST_TWO, "targets 3 modules", "only 2 have tensors"},
        {CONFIG(", \"use_dora\": true"), ALL, "no magnitudes", "set use_dora to false"},
        {CONFIG(""), ALL PREFIX Q(0) ".lora_magnitude_vector 64", "skips DoRA's",
         "set use_dora to true"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *const warning =
            source_load(saved(tree, cases[i][0], cases[i][1]))->adapter.warning;
        assert_contains(warning, cases[i][2]);
        assert_contains(warning, cases[i][3]);
    }
}

TREE_TEST(valid_adapters_get_no_warning)
{
    static const char *const written[] = {"dora",
                                          "rank-pattern",
                                          "regex-lookahead",
                                          "all-linear-bf16",
                                          "all-linear-bf16.gguf",
                                          "all-linear-bf16-kohya.safetensors"};
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        const struct path path = path_join(MODEL_DATA "/written", written[i]);
        assert_string_equal(source_load(WORDS(TINY_LLAMA, .adapter = path.text))->adapter.warning,
                            "");
    }
    static const char *const bare[] = {CONFIG(""), TASK("FEATURE_EXTRACTION")};
    for (size_t i = 0; i < COUNT_OF(bare); i++)
        assert_null(
            strstr(source_load(saved(tree, bare[i], PAIR(PREFIX "layers.0.self_attn.q_proj")))
                       ->adapter.warning,
                   "See "));
}

TREE_TEST(what_peft_refuses_is_refused)
{
    static const char *const cases[][2] = {
        {CONFIG(", \"r\": 16"), "has rank 2, but the config's r is 16"},
        {CONFIG(", \"rank_pattern\": {\"1.self_attn.q_proj\": 4}"),
         Q(1) " has rank 2, but the config's rank_pattern is 4"},
        {CONFIG(", \"modules_to_save\": [\"lm_head\"]"), "no tensor lm_head.weight"},
        {CONFIG(", \"target_modules\": [\"c_attn\"]"), "PEFT refuses its config"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        source_assert_refused(saved(tree, cases[i][0], ALL), "adapter_model.safetensors",
                              cases[i][1]);
}

TREE_TEST(zeros_are_found_to_the_last_value)
{
    /* B takes 256 KiB, which is a hole where the file system has them. */
    enum { B_VALUES = 2 * 32768 };
    static const char list[] =
        PREFIX "q_proj.lora_A.weight 2,4 " PREFIX "q_proj.lora_B.weight 32768,2";
    const struct model_words words = WORDS(.adapter = saved(tree, CONFIG(""), list).adapter);
    set_value(B_VALUES + 1, 1);
    set_value(B_VALUES / 2, -0.0F);
    assert_contains(source_load(words)->adapter.warning,
                    "B is all zeros, so the adapter changes nothing");
    set_value(1, 1e-30F);
    assert_string_equal(source_load(words)->adapter.warning, "");
    tree_write(tree, "adapter_config.json", CONFIG(", \"lora_alpha\": 0"));
    assert_contains(source_load(words)->adapter.warning, "the scale is 0");
    tree_write(tree, "adapter_config.json", CONFIG(""));
    set_value(B_VALUES + 1, 0);
    assert_contains(source_load(words)->adapter.warning, "A is all zeros");
}

TREE_TEST(some_modules_may_have_a_zero_update)
{
    const struct model_words words = saved(tree, CONFIG(""), ALL);
    set_value(1, 1);
    set_value(2 * 64 + 1, 1);
    assert_contains(source_load(words)->adapter.warning,
                    "2 of the adapter's 3 modules change nothing");
    assert_contains(
        source_load(saved(tree, CONFIG(""), ALL PREFIX "lm_head.weight 96,64"))->adapter.warning,
        "only the adapter's other tensors can act");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(keys_that_peft_skips_are_named_with_their_fix),
        tree_test(valid_adapters_get_no_warning),
        tree_test(what_peft_refuses_is_refused),
        tree_test(zeros_are_found_to_the_last_value),
        tree_test(some_modules_may_have_a_zero_update),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
