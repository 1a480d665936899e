/* The decoder on a model's own files, against the losses that transformers and PEFT give. */
#include "base/sizes.h"
#include "decoder/real_quality.h"
#include "support/checks.h"
#include "support/tree.h"

#define DECODERS WHOLE_DATA "/decoders"

static struct path changed_model(const struct tree *tree, const char *name, const char *changes)
{
    const struct path source = path_join(DECODERS, name);
    if (strstr(name, ".gguf"))
        return source;
    const struct path copy = copy_folder(source.text, tree->root.text, "model");
    change_json(copy.text, "config.json", changes);
    return copy;
}

static void check_case(const struct tree *tree, char *line)
{
    const char *const name = strsep(&line, "\t"), *const model = strsep(&line, "\t");
    const struct path adapter = path_join(DECODERS, strsep(&line, "\t"));
    const double base = strtod(line, &line), adapted = strtod(line, &line);
    const double divergence = strtod(line, &line);
    const struct path folder = changed_model(tree, model, line);
    print_message("%s\n", name);
    const struct model_scores *const scores =
        check_of((struct check_request){{.model = folder.text, .adapter = adapter.text},
                                        .token_ids = TOKEN_IDS})
            ->scores;
    assert_near(scores[CHECKED_BASE].loss, base, 2e-5);
    assert_near(scores[CHECKED_ADAPTED].loss, adapted, 2e-5);
    assert_near(scores[CHECKED_BASE].divergence / divergence, 1, 1e-3);
}

TREE_TEST(losses_and_divergences_agree_with_transformers)
{
    char *const table = file_read(DECODERS "/expected.tsv"), *rest = table;
    size_t count = 0;
    strsep(&rest, "\n");
    for (; rest && *rest; count++)
        check_case(tree, strsep(&rest, "\n"));
    free(table);
    assert_true(count > 30);
}

static void assert_not_run(const char *model, const char *adapter, const char *reason)
{
    struct check_request request = {{.model = model, .adapter = adapter}, .tokens = TOKENS_BY_SIZE};
    struct error error;
    const struct adapter_check *const check = check_of(request);
    assert_true(adapter_check_passes(check) && isnan(check->scores[CHECKED_ADAPTED].loss));
    assert_contains(check->not_run.message, reason);
    request.tokens = 16;
    assert_null(check_try(request, &error));
    assert_contains(error.message, reason);
}

TREE_TEST(a_model_that_cannot_be_run_exactly_is_not_run)
{
    static const char *const cases[][2] = {
        {"{\"hidden_act\": \"gelu\"}", "'gelu'"},
        {"{\"is_causal\": false}", "later tokens"},
        {"{\"attention_bias\": false}", "q_proj.bias"},
        {"{\"mlp_bias\": null}", "gate_proj.bias"},
        {"{\"rope_scaling\": {\"type\": \"spiral\"}}", "'spiral'"},
        {"{\"rope_scaling\": {\"type\": \"linear\"}}", "lacks a number"},
        {"{\"rope_scaling\": {\"type\": \"longrope\", \"short_factor\": [1]}}", "lacks a number"},
        {"{\"rope_scaling\": {\"type\": \"linear\", \"factor\": 2}, \"partial_rotary_factor\": "
         "0.5}",
         "a part of each head"},
        {"{\"rope_parameters\": {\"full_attention\": {\"rope_theta\": 9}}}", "each kind of block"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct path model = changed_model(tree, "llama", cases[i][0]);
        assert_not_run(model.text, DECODERS "/plain", cases[i][1]);
    }
    const struct path model = changed_model(tree, "qwen3", "{\"model_type\": \"llama\"}");
    assert_not_run(model.text, DECODERS "/dora", "q_norm.weight");
    assert_not_run(WHOLE_DATA "/layouts/gpt2/base", WHOLE_DATA "/layouts/gpt2/adapter", "gpt2");
}

TREE_TEST(an_adapter_that_cannot_be_run_exactly_is_not_run)
{
    static const char *const cases[][2] = {
        {"{\"init_lora_weights\": \"pissa\"}", "changes the base's weights"},
        {"{\"alora_invocation_tokens\": [5]}", "invocation tokens"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct path adapter = copy_folder(DECODERS "/plain", tree->root.text, "adapter");
        change_json(adapter.text, "adapter_config.json", cases[i][0]);
        assert_not_run(DECODERS "/llama", adapter.text, cases[i][1]);
    }
}

TEST(sampled_text_follows_from_the_seed)
{
    struct check_request request = {
        {.model = DECODERS "/qwen3", .adapter = DECODERS "/dora"}, .tokens = 64, .seed = 1};
    const struct model_scores first = check_of(request)->scores[CHECKED_BASE];
    assert_near(check_of(request)->scores[CHECKED_BASE].loss, first.loss, 0);
    assert_true(first.divergence > 0);
    request.seed = 2;
    const struct adapter_check *const other = check_of(request);
    assert_true(other->is_text_sampled && other->scores[CHECKED_BASE].loss != first.loss);
    assert_int_equal(other->predicted_tokens, 56);
}

struct stopper {
    const struct adapter_check *check; /* NULL never to stop */
    enum check_stage stage;
    atomic_bool is_cancelled;
};

static void stop_at_stage(void *context, double fraction)
{
    struct stopper *const stopper = context;
    (void)fraction;
    if (stopper->check && stopper->check->stage == stopper->stage)
        stopper->is_cancelled = true;
}

TEST(a_check_stops_without_an_error_at_any_stage)
{
    const struct check_request request = {
        {.model = DECODERS "/llama", .adapter = DECODERS "/plain"}, .tokens = 4};
    for (enum check_stage stage = CHECK_READING; stage <= CHECK_SCORING; stage++) {
        static struct adapter_check check;
        struct stopper stopper = {&check, .stage = stage};
        const struct progress_hook hook = {stop_at_stage, &stopper, &stopper.is_cancelled};
        struct error error = {"as it was"};
        assert_false(adapter_check_run(&request, hook, &check, &error));
        assert_string_equal(error.message, "as it was");
        assert_int_equal(check.stage, stage);
        adapter_check_free(&check);
    }
}

static struct quality quality_of(const char *model, const char *adapter, enum dtype dtype)
{
    const struct decoder_threads threads = {NULL, 1,
                                            loraprof_default_settings(loraprof_isa_best())};
    struct stopper stopper = {.check = NULL};
    struct quality quality;
    struct error error;
    struct decoder_spec types;
    decoder_spec_set_dtype(&types, dtype);
    require(real_quality_measure(
        &(struct model_words){.model = model, .adapter = adapter}, &types, threads, 1,
        (struct progress_hook){stop_at_stage, &stopper, &stopper.is_cancelled}, &quality, &error));
    return quality;
}

TEST(quality_is_measured_on_the_models_own_weights)
{
    const char *const base = WHOLE_DATA "/merges/base", *const adapter =
                                                            WHOLE_DATA "/merges/adapter";
    const struct quality fine = quality_of(base, adapter, DTYPE_Q8_0);
    const struct quality coarse = quality_of(base, adapter, DTYPE_Q4_0);
    assert_true(fine.quantised > 0 && coarse.quantised > 50 * fine.quantised);
    assert_true(fine.merged > 0 && coarse.merged > 5 * fine.merged);

    /* Weights lose nothing to the type that they already have. */
    assert_near(quality_of(base, adapter, DTYPE_BF16).quantised, 0, 0);
    const struct quality alone = quality_of(WHOLE_DATA "/merges/base.gguf", NULL, DTYPE_Q4_0);
    assert_near(alone.quantised, 0, 1e-9);
    assert_true(isnan(alone.merged));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(losses_and_divergences_agree_with_transformers),
        tree_test(a_model_that_cannot_be_run_exactly_is_not_run),
        tree_test(an_adapter_that_cannot_be_run_exactly_is_not_run),
        cmocka_unit_test(sampled_text_follows_from_the_seed),
        cmocka_unit_test(a_check_stops_without_an_error_at_any_stage),
        cmocka_unit_test(quality_is_measured_on_the_models_own_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
