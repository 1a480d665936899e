#include "features/run/answer.h"
#include "support/check.h"
#include "support/screen.h"

static struct stage *stage;

static struct case_result *measured(const char *arguments)
{
    if (stage)
        stage_close(stage);
    stage = stage_open(arguments);
    stage_measure(stage);
    return &stage->ui.shown->snapshot.result;
}

static int close_stage(void **state)
{
    (void)state;
    stage_close(stage);
    return 0;
}

static void assert_answers(const struct case_result *result, uint64_t calls, const char *text)
{
    const struct answer answer = case_answer(result, calls);
    assert_contains(answer.text, text);
}

TEST(it_gives_the_cost_the_advice_and_the_trust)
{
    const struct answer answer = case_answer(measured(""), 1000);
    assert_string_equal(answer.text,
                        "The adapter adds 4.3% (3.9 to 4.7) on loraprof's fused kernel, so merge "
                        "it into the weights; you can trust this figure.");
    assert_string_equal(answer.text + answer.trust_from, "you can trust this figure.");
    struct case_result *const watched = measured("--watch");
    watched->window_ns = 10 * NS_PER_S;
    assert_answers(watched, 1000, "Over the last 10 s, the adapter adds");
}

TEST(the_advice_follows_the_calls_and_what_a_merge_keeps)
{
    assert_answers(measured(""), 1, "merging does not pay for 1 call;");
    assert_answers(measured("--dtype q4_0"), 1000, "the 16-bit weights, then quantise");
    struct case_result *const result = measured("--dtype bf16");
    result->merge_loss.worst.survival = 0.1;
    assert_answers(result, 1000, "do not merge it, as bf16 would lose");
    result->merge_loss.cannot_merge = "it is aLoRA";
    assert_answers(result, 1000, "cannot be merged");
}

TEST(it_is_about_separate_passes_only_where_they_are_surely_faster)
{
    struct case_result *const result = measured("");
    struct comparison *const unfused = &result->variants[4].versus[VERSUS_UNFUSED];
    *unfused = (struct comparison){true, 3, .speedup = {0.95, 0.9, 1.01}};
    assert_answers(result, 1000, "fused kernel");
    unfused->speedup.high = 0.99;
    assert_answers(result, 1000, "separate kernel");
}

TEST(trust_follows_the_rounds_and_the_machine)
{
    struct case_result *const result = measured("");
    result->variants[4].versus[VERSUS_BASE].rounds.low = 0.8;
    assert_int_equal(case_answer(result, 1000).trust, TRUST_NOT_YET);
    result->stop = STOP_TIME;
    assert_answers(result, 1000, "did not settle");
    result->conditions.disturbances = 1;
    assert_answers(result, 1000, "fused kernel; do not trust it: disturbed by");
    result->rounds = PAIRED_MIN_ROUNDS - 1;
    assert_answers(result, 1000, "There is no answer");
    result_fail(result, &(struct error){"no memory"});
    assert_answers(result, 1000, "could not be measured");
}

TEST(a_case_without_an_overhead_answers_with_a_verdict)
{
    assert_answers(measured("--workload merge"), 1000,
                   "The row tuned is faster than openblas, at 1.10x");
    assert_answers(measured("--workload null"), 1000, "takes 2.00 ms a call");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_the_cost_the_advice_and_the_trust),
        cmocka_unit_test(the_advice_follows_the_calls_and_what_a_merge_keeps),
        cmocka_unit_test(it_is_about_separate_passes_only_where_they_are_surely_faster),
        cmocka_unit_test(trust_follows_the_rounds_and_the_machine),
        cmocka_unit_test(a_case_without_an_overhead_answers_with_a_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, close_stage);
}
