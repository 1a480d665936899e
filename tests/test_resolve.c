#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "resolve/resolve.h"
#include "support/tree.h"

#define MODEL_CONFIG                                                                               \
    "{\"model_type\": \"llama\", \"hidden_size\": 64, \"intermediate_size\": 96, "                 \
    "\"num_hidden_layers\": 2, \"num_attention_heads\": 4, \"vocab_size\": 100}"
#define ADAPTER_CONFIG                                                                             \
    "{\"peft_type\": \"LORA\", \"r\": 8, \"lora_alpha\": 16, \"rank_pattern\": {\"v_proj\": 4}, "  \
    "\"target_modules\": [\"q_proj\", \"v_proj\"]}"

static struct error error;

TEST(parsing_needs_no_file_and_resolving_does)
{
    static const char *const names[] = {"--model", "--adapter"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct words words = {.operand_count = 0};
        struct options options;
        struct resolve_cache cache = {.models = {NULL}};
        line_set(&words.line, names[i], "/no/such/path");
        line_set(&words.line, "--rank", "4");
        require(options_parse(FOR_RUN, &words, &options, &error));
        assert_int_equal(options.model_words.rank, 4);
        assert_false(options_resolve(&options, &cache, &error));
        assert_contains(error.message, "/no/such/path: No such file");
        assert_null(cache.models.first);
        options_free(&options);
    }
}

static void assert_same_as_uncached(struct model_cache *cache, const struct model_words *words)
{
    struct model model;
    struct adapter cached, direct;
    if (!model_source_load(words, &model, &direct, &error))
        fail_msg("%s", error.message);
    require(model_cache_load(cache, words, &model, &cached, &error));
    assert_int_equal(cached.module_count, direct.module_count);
    assert_int_equal(cached.other_bytes, direct.other_bytes);
    assert_string_equal(cached.assumed, direct.assumed);
    assert_string_equal(cached.not_timed, direct.not_timed);
    assert_string_equal(cached.warning, direct.warning);
    for (size_t i = 0; i < direct.module_count; i++) {
        const struct adapter_module *const a = &cached.modules[i], *const b = &direct.modules[i];
        assert_string_equal(a->module, b->module);
        assert_true(a->rank == b->rank && a->count == b->count && a->bytes == b->bytes);
        assert_near(a->scale, b->scale, 0);
    }
    adapter_free(&cached);
    adapter_free(&direct);
}

TREE_TEST(a_cached_model_takes_any_rank_as_a_fresh_one_does)
{
    static const size_t ranks[] = {3, 0, 16, 64};
    const struct path adapter = path_join(tree->root.text, "adapter");
    const struct model_words sources[] = {
        {tree->root.text, .targets = "all-linear"},
        {tree->root.text, .targets = "q_proj,lm_head"},
        {tree->root.text, .adapter = adapter.text},
        {.model = "GPT2"},
    };
    struct model_cache cache = {NULL};
    tree_write(tree, "config.json", MODEL_CONFIG);
    tree_write(tree, "adapter/adapter_config.json", ADAPTER_CONFIG);
    for (size_t i = 0; i < COUNT_OF(sources) * COUNT_OF(ranks); i++) {
        struct model_words words = sources[i / COUNT_OF(ranks)];
        words.rank = ranks[i % COUNT_OF(ranks)];
        words.rslora = !words.adapter;
        assert_same_as_uncached(&cache, &words);
        words.rslora = false;
        assert_same_as_uncached(&cache, &words);
        words.alpha = 5;
        assert_same_as_uncached(&cache, &words);
    }
    model_cache_free(&cache);
}

/* The first module of what the words give, which must come without reading a file. */
static struct adapter_module first_cached(struct model_cache *cache, struct model_words words)
{
    struct model model;
    struct adapter adapter;
    if (!model_cache_load(cache, &words, &model, &adapter, &error))
        fail_msg("%s", error.message);
    const struct adapter_module first = adapter.modules[0];
    adapter_free(&adapter);
    return first;
}

TREE_TEST(other_targets_alphas_and_ranks_read_no_file_again)
{
    const struct path folder = path_join(tree->root.text, "adapter");
    struct model_words trained = {tree->root.text, .adapter = folder.text};
    struct model_words untrained = {tree->root.text, .targets = "q_proj"};
    struct model_cache cache = {NULL};
    tree_write(tree, "config.json", MODEL_CONFIG);
    tree_write(tree, "adapter/adapter_config.json", ADAPTER_CONFIG);
    assert_near(first_cached(&cache, trained).scale, 2, 0);
    assert_int_equal(first_cached(&cache, untrained).out, 64);
    tree_write(tree, "config.json", "damaged");
    tree_write(tree, "adapter/adapter_config.json", "damaged");

    untrained.targets = "up_proj";
    assert_int_equal(first_cached(&cache, untrained).out, 96);
    trained.alpha = untrained.alpha = 32;
    assert_near(first_cached(&cache, trained).scale, 4, 0);
    trained.rslora = untrained.rslora = true;
    assert_near(first_cached(&cache, untrained).scale, 8, 0);
    trained.rank = 4;
    assert_near(first_cached(&cache, trained).scale, 16, 0);

    struct model model;
    struct adapter adapter = {0};
    model_cache_forget(&cache, tree->root.text);
    assert_false(model_cache_load(&cache, &untrained, &model, &adapter, &error));
    assert_contains(error.message, "config.json");
    assert_null(cache.first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parsing_needs_no_file_and_resolving_does),
        tree_test(a_cached_model_takes_any_rank_as_a_fresh_one_does),
        tree_test(other_targets_alphas_and_ranks_read_no_file_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
