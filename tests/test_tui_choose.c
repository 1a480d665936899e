#include <stdlib.h>

#include "support/check.h"
#include "support/screen.h"
#include "tui/views/choose/choose.h"

static const struct chooser *chooser_of(const struct stage *stage)
{
    return &choose_state_of(stage->ui.choose_pane)->chooser;
}

/* A weight takes 1 ns a row, and an adapter's parameter 3 ns. */
static void run_cases(struct stage *stage)
{
    do {
        struct case_result *const result = &stage->ui.measuring->snapshot.result;
        const struct problem *const problem = &result->problem;
        const double base = (double)(size_max(problem->in, 1) * problem->out * problem->batch);
        const double adapter = 3 * (double)(problem_parameters(problem) * problem->batch);
        stage_fill(result, base);
        for (size_t i = 0; i < result->variant_count; i++) {
            struct variant_result *const row = &result->variants[i];
            const double ns = row->variant.implementation->role == RUNS_ADAPTER ? adapter : base;
            row->samples = 100;
            row->ns.round = row->ns.repeats = (struct estimate){ns, ns, ns};
            row->overhead = estimate_times((struct estimate){1, 0.9, 1.1}, adapter / base);
        }
    } while (stage_finish(stage));
}

TEST(each_set_gets_its_own_overhead_and_its_largest_rank)
{
    struct stage *const stage = stage_open("--model Qwen2.5-0.5B --choose");
    stage_assert_shows(stage, "Timing each rank");
    run_cases(stage);
    const struct chooser *const chooser = chooser_of(stage);
    const double weights = model_weights(chooser->request.model);
    assert_int_equal(chooser->count, 18);
    for (size_t i = 0; i < chooser->count; i++) {
        const struct adapter_choice *const choice = &chooser->choices[i];
        const double overhead = 3 * choice->parameters / weights;
        assert_near(choice->serving.overhead.value, overhead, 1e-9);
        assert_int_equal(choice->is_largest,
                         overhead < 0.05 && (2 * overhead > 0.05 || choice->rank == 128));
    }
    /* As PEFT counts them. */
    assert_near(chooser->choices[1].parameters, 540672, 0);
    assert_near(chooser->choices[14].parameters, 8798208, 0);
    stage_assert_shows(stage, "The largest choice for overhead < 5.0% is rank 8 on all linear");
    stage_close(stage);
}

TEST(the_memory_is_there_before_any_case_has_run)
{
    struct stage *const stage =
        stage_open("--model Llama-3.1-8B --train --dtype nf4 --memory 14GiB --tokens 512");
    const struct adapter_choice *const best = chooser_best(chooser_of(stage));
    require(best);
    assert_true(best->peak_bytes < 14.0 * GIB && best[1].peak_bytes > 14.0 * GIB);
    stage_assert_shows(stage, "LoraConfig(r=");
    assert_contains(stage->text, "train memory");
    stage_type(stage, "K");
    assert_int_equal(chooser_best(chooser_of(stage))->rank, 128);
    run_cases(stage);
    stage_draw(stage, 200, 50, false);
    assert_contains(stage->text, "frozen weights, forward");
    stage_type(stage, "B");
    stage_assert_shows(stage, "unsaved cases of Choose");
    stage_type(stage, "B");
    assert_false(chooser_of(stage)->request.training->trains);
    stage_close(stage);
}

TEST(adapters_are_counted_beside_the_weights_and_the_kv_cache)
{
    struct stage *const stage = stage_open(
        "--model Llama-3.1-8B --memory 24GiB --dtype bf16 --batch 8 --tokens 4096 --rank 16");
    const struct chooser *const chooser = chooser_of(stage);
    /* Llama 3.1 8B has 8,030,261,248 weights with its norms, and caches 128 KiB for a token. */
    assert_near(chooser->memory.weight_bytes / (2 * 8030261248.0), 1, 1e-4);
    assert_near(chooser->memory.cache_bytes, 4.0 * GIB, 0);
    assert_near(chooser->choices[2].served_adapters, 32, 0);
    stage_close(stage);
}

/* Five of its 34 blocks attend to every token, and each caches 4 KiB for one. */
TEST(a_sliding_window_bounds_the_kv_cache)
{
    struct stage *const stage =
        stage_open("--model Gemma-3-4B --memory 24GiB --tokens 131072 --rank 8");
    assert_near(chooser_of(stage)->memory.cache_bytes, 4096.0 * (5 * 131072 + 29 * 1024), 0);
    assert_string_equal(chooser_of(stage)->sets.list->targets,
                        ".*language_model.*[.](q_proj|v_proj)");
    stage_close(stage);
}

static void assert_config(const char *arguments, size_t row, const char *expected)
{
    struct stage *const stage = stage_open(arguments);
    char *const config = choice_config(chooser_of(stage), &chooser_of(stage)->choices[row]);
    assert_string_equal(config, expected);
    free(config);
    stage_close(stage);
}

TEST(the_config_names_only_the_chosen_layers)
{
    assert_config("--model GPT2 --choose --rank 8", 1,
                  "LoraConfig(r=8, lora_alpha=16, target_modules=[\"c_attn\", \"attn.c_proj\"], "
                  "task_type=\"CAUSAL_LM\")");
    assert_config("--model GPT2 --choose --rank 8 --alpha 4 --rslora --targets .*\\.c_fc|\"", 0,
                  "LoraConfig(r=8, lora_alpha=4, use_rslora=True, "
                  "target_modules=\".*\\\\.c_fc|\\\"\", task_type=\"CAUSAL_LM\")");
}

TEST(the_model_view_opens_it_and_keeps_its_table)
{
    struct stage *const stage = stage_open("--model GPT2 --targets c_attn --rank 2 --batch 4");
    stage_type(stage, "5R");
    assert_contains(stage_command(stage), "loraprof model --model GPT2 --batch 4 --choose");
    run_cases(stage);
    stage_type(stage, "\033");
    assert_string_equal(stage->ui.shown->view->name, "Model");
    stage_type(stage, "R");
    assert_true(chooser_of(stage)->is_measured);
    const struct adapter_choice *const best = choose_selected(stage->ui.shown);
    stage_type(stage, "j");
    assert_ptr_equal(choose_selected(stage->ui.shown), best + 1);
    for (int size = 0; size < 60; size++)
        stage_draw(stage, 20 + 3 * size, 5 + size % 40, size % 2);
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_set_gets_its_own_overhead_and_its_largest_rank),
        cmocka_unit_test(the_memory_is_there_before_any_case_has_run),
        cmocka_unit_test(adapters_are_counted_beside_the_weights_and_the_kv_cache),
        cmocka_unit_test(a_sliding_window_bounds_the_kv_cache),
        cmocka_unit_test(the_config_names_only_the_chosen_layers),
        cmocka_unit_test(the_model_view_opens_it_and_keeps_its_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
