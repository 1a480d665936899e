/* The verdicts on adapters and merges that are spoilt in one way, and on unusual layouts. */
#include "base/sizes.h"
#include "support/checks.h"
#include "support/tree.h"

#define BASE WHOLE_DATA "/merges/base"
#define ADAPTER WHOLE_DATA "/merges/adapter"
#define MERGED WHOLE_DATA "/merges/merged"
#define BASE_WEIGHTS BASE "/model.safetensors"

enum { MODULES = 14, NAN_BYTE = 0xff };

/* The file that holds or lists a copy's tensors. */
static struct path copy_of(const struct tree *tree, const char *folder, const char *file)
{
    return path_join(copy_folder(folder, tree->root.text, "copy").text, file);
}

static const struct adapter_check *check_merge(const char *merged)
{
    return check_of((struct check_request){{.model = BASE, .adapter = ADAPTER}, .merged = merged});
}

TEST(a_merge_at_another_scale_is_too_weak_or_too_strong)
{
    static const struct {
        double survival;
        enum merge_verdict verdict;
    } cases[] = {{0.25, MERGE_TOO_WEAK},
                 {0.8, MERGE_TOO_WEAK},
                 {1, MERGE_MERGED},
                 {1.25, MERGE_TOO_STRONG},
                 {16, MERGE_TOO_STRONG}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct adapter_check *const check = check_of((struct check_request){
            {BASE, ADAPTER, .alpha = 8 / cases[i].survival}, .merged = MERGED});
        assert_near(check_row_survival(&check->total) / cases[i].survival, 1, 1e-3);
        assert_int_equal(check->total.verdict, cases[i].verdict);
        assert_int_equal(check->total.verdicts[cases[i].verdict], MODULES);
    }
}

TREE_TEST(one_skipped_module_spoils_a_merge)
{
    const struct path merged = copy_of(tree, MERGED, "model.safetensors.index.json");
    restore_tensors(merged.text, "1.self_attn.k_proj", BASE_WEIGHTS);
    const struct adapter_check *const check = check_merge(merged.text);
    assert_true(check_row_survival(&check->total) > 0.9);
    assert_int_equal(check->total.verdict, MERGE_TOO_WEAK);
    for (size_t i = 0; i < MODULES; i++)
        assert_int_equal(check->modules[i].verdict,
                         strstr(check->modules[i].name, "1.self_attn.k_proj") ? MERGE_NOT_MERGED
                                                                              : MERGE_MERGED);
}

TREE_TEST(other_norms_or_nan_weights_mean_another_base)
{
    const struct path merged = copy_of(tree, MERGED, "model.safetensors.index.json");
    fill_tensors(merged.text, "0.input_layernorm", 0x3f);
    assert_int_equal(check_merge(merged.text)->total.verdict, MERGE_OTHER_BASE);
    restore_tensors(merged.text, "layernorm", BASE_WEIGHTS);
    assert_int_equal(check_merge(merged.text)->total.verdict, MERGE_MERGED);
    fill_tensors(merged.text, "0.mlp.up_proj", NAN_BYTE);
    assert_int_equal(check_merge(merged.text)->total.verdict, MERGE_OTHER_BASE);
}

TEST(a_model_of_other_sizes_is_another_base)
{
    static const char *const others[] = {WHOLE_DATA "/decoders/llama",
                                         WHOLE_DATA "/layouts/gpt2/base",
                                         WHOLE_DATA "/layouts/t5/merged.gguf"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(check_merge(others[i])->total.verdict, MERGE_OTHER_BASE);
}

TREE_TEST(an_adapter_is_at_fault_if_it_is_all_zeros_or_holds_nan)
{
    const struct path adapter = copy_of(tree, ADAPTER, "adapter_model.safetensors");
    const struct check_request request = {.words = {.model = BASE, .adapter = adapter.text}};
    fill_tensors(adapter.text, "q_proj.lora_B", 0);
    assert_int_equal(check_of(request)->total.flaws[FLAW_ZERO], 2);
    assert_true(adapter_check_passes(check_of(request)));
    fill_tensors(adapter.text, "lora_B", 0);
    assert_true(adapter_check_has_fault(check_of(request)));

    restore_tensors(adapter.text, "lora_B", ADAPTER "/adapter_model.safetensors");
    fill_tensors(adapter.text, "1.mlp.up_proj.lora_A", NAN_BYTE);
    assert_int_equal(check_of(request)->total.flaws[FLAW_NOT_FINITE], 1);
    assert_true(adapter_check_has_fault(check_of(request)));
}

TREE_TEST(nan_in_a_saved_head_is_a_fault_too)
{
    const struct path adapter =
        copy_of(tree, WHOLE_DATA "/decoders/saved", "adapter_model.safetensors");
    fill_tensors(adapter.text, "lm_head", NAN_BYTE);
    const struct adapter_check *const check =
        check_of((struct check_request){.words.adapter = adapter.text});
    assert_contains(check->not_finite.message, "lm_head");
    assert_true(adapter_check_has_fault(check));
}

TREE_TEST(nan_in_the_base_is_bad_input)
{
    const struct path base = copy_of(tree, BASE, "model.safetensors");
    fill_tensors(base.text, "0.mlp.up_proj", NAN_BYTE);
    assert_null(check_try((struct check_request){.words = {.model = base.text, .adapter = ADAPTER}},
                          &tree->error));
    assert_contains(tree->error.message, "model.safetensors: model.layers.0.mlp.up_proj holds NaN");
}

TREE_TEST(a_merge_on_weights_that_the_adapter_changed_is_not_judged)
{
    const struct path adapter = copy_folder(ADAPTER, tree->root.text, "adapter");
    struct check_request request = {{.model = BASE, .adapter = adapter.text}, .merged = MERGED};
    change_json(adapter.text, "adapter_config.json", "{\"init_lora_weights\": \"pissa\"}");
    assert_int_equal(check_of(request)->total.verdict, MERGE_MERGED);
    request.merged = WHOLE_DATA "/merges/other.gguf";
    assert_null(check_try(request, &tree->error));
    assert_contains(tree->error.message, "path_initial_model_for_weight_conversion");
}

TEST(a_tied_head_that_also_takes_the_embeddings_update_is_left_out)
{
    const struct adapter_check *const check = check_of((struct check_request){
        {.model = WHOLE_DATA "/decoders/qwen2", .adapter = WHOLE_DATA "/decoders/ends"},
        .merged = WHOLE_DATA "/decoders/ends-merged"});
    assert_int_equal(check->total.verdict, MERGE_MERGED);
    assert_int_equal(check->total.flaws[FLAW_NO_MERGED], 1);
}

TEST(an_exact_merge_is_found_however_its_weights_are_stored)
{
    static const struct {
        const char *folder, *merged;
        size_t unread; /* a GGUF has no tower and no projector */
    } cases[] = {{"gpt2", "merged", 0},    {"mixtral", "merged", 0},
                 {"vit", "merged", 0},     {"gpt_neox", "merged.gguf", 0},
                 {"t5", "merged.gguf", 0}, {"llava", "merged.gguf", 8}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct path folder = path_join(WHOLE_DATA "/layouts", cases[i].folder);
        const struct path base = path_join(folder.text, "base");
        const struct path adapter = path_join(folder.text, "adapter");
        const struct path merged = path_join(folder.text, cases[i].merged);
        print_message("%s\n", cases[i].folder);
        const struct adapter_check *check = check_of((struct check_request){
            {.model = base.text, .adapter = adapter.text}, .merged = merged.text});
        assert_true(adapter_check_passes(check));
        assert_int_equal(check->total.verdicts[MERGE_MERGED] + cases[i].unread,
                         check->module_count);
        assert_near(check_row_survival(&check->total), 1, 1e-5);
        assert_near(check_row_noise(&check->total), 0, 1e-3);

        check = check_of((struct check_request){{.model = merged.text, .adapter = adapter.text},
                                                .merged = base.text});
        assert_false(adapter_check_has_fault(check));
        assert_near(check_row_survival(&check->total), -1, 1e-5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_merge_at_another_scale_is_too_weak_or_too_strong),
        tree_test(one_skipped_module_spoils_a_merge),
        tree_test(other_norms_or_nan_weights_mean_another_base),
        cmocka_unit_test(a_model_of_other_sizes_is_another_base),
        tree_test(an_adapter_is_at_fault_if_it_is_all_zeros_or_holds_nan),
        tree_test(nan_in_a_saved_head_is_a_fault_too),
        tree_test(nan_in_the_base_is_bad_input),
        tree_test(a_merge_on_weights_that_the_adapter_changed_is_not_judged),
        cmocka_unit_test(a_tied_head_that_also_takes_the_embeddings_update_is_left_out),
        cmocka_unit_test(an_exact_merge_is_found_however_its_weights_are_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
