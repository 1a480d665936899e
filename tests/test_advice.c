#include "base/sizes.h"
#include "engine/variant_selection.h"
#include "features/fusion/decision.h"
#include "features/run/batching.h"
#include "report/wording.h"
#include "support/check.h"
#include "workloads/catalog.h"

enum { OPENBLAS, BASE, SEPARATE, FUSED, ADAPTER, MERGE };

static const struct estimate faster = {1.1, 1.08, 1.12}, same = {1, 0.99, 1.01},
                             unsettled = {1.04, 1, 1.08};

static struct estimate about(double value)
{
    return (struct estimate){value, 0.9 * value, 1.1 * value};
}

/* A 1,000 ns layer. Fused, the adapter adds 100 ns, and separate 200; alone it takes 90. */
static struct case_result *layer_result(struct estimate fused_over_separate)
{
    static struct case_result result;
    struct case_spec spec = {.workload = &layer_workload};
    selection_apply(
        &(struct variant_selection){{"base", "separate", "fused"}, 3, .with_probes = true}, &spec);
    result_init(&result, &spec);
    result.rounds = 50;
    for (size_t i = 0; i < result.variant_count; i++)
        result.variants[i].samples = 100;
    result.variants[BASE].ns.round = about(1000);
    result.variants[SEPARATE].overhead = about(0.2);
    result.variants[FUSED].overhead = about(0.1);
    result.variants[FUSED].versus[VERSUS_UNFUSED].speedup = fused_over_separate;
    result.variants[ADAPTER].ns.round = about(90);
    result.variants[MERGE].ns.repeats = about(50000);
    return &result;
}

static struct decision decide(const struct case_result *result, uint64_t calls, enum choice choice,
                              const char *headline)
{
    struct decision decision;
    decision_make(result, calls, &decision);
    assert_int_equal(decision.choice, choice);
    assert_contains(decision.headline, headline);
    return decision;
}

TEST(fusing_wins_beyond_the_margin)
{
    const struct decision decision =
        decide(layer_result(faster), 10, CHOICE_FUSE, "FUSE at 10 calls per adapter");
    assert_near(decision.benefit.value, 1 - 1 / 1.1, 1e-9);
    assert_near(decision.total_ns[CHOICE_FUSE], 11000, 1e-6);
    assert_near(decision.total_ns[CHOICE_SEPARATE], 12100, 1e-6);
    assert_near(decision.total_ns[CHOICE_MERGE], 60000, 1e-6);
}

TEST(within_the_margin_the_simpler_code_wins)
{
    const struct decision decision =
        decide(layer_result(same), 1, CHOICE_SEPARATE, "KEEP SEPARATE at 1 call per");
    assert_near(decision.break_even.value, 250, 1e-6);
    decide(layer_result(unsettled), 10, CHOICE_UNDECIDED, "DO NOT MERGE");
}

TEST(merging_wins_only_past_the_whole_interval_and_the_practical_margin)
{
    const struct case_result *const result = layer_result(faster);
    decide(result, 370, CHOICE_FUSE, "FUSE");
    decide(result, 460, CHOICE_UNDECIDED, "TOO CLOSE TO CALL");
    decide(result, 611, CHOICE_UNDECIDED, "TOO CLOSE TO CALL");
    const struct decision decision = decide(result, 612, CHOICE_MERGE, "MERGE at 612");
    assert_contains(decision.reasons[0], "saves 1.7% (0.0 to 3.3) of the total time");
    assert_contains(decision.reasons[1], "about 500 calls (409 to 612)");
    assert_false(decision.saving_is_estimate);
}

TEST(a_sure_gain_under_one_percent_makes_no_practical_difference)
{
    struct case_result *const result = layer_result(same);
    result->variants[SEPARATE].overhead = about(0.008);
    const struct decision decision =
        decide(result, 1000000000, CHOICE_SEPARATE, "NO PRACTICAL DIFFERENCE");
    assert_contains(decision.reasons[0], "saves under 1% of the total time");
    result->variants[SEPARATE].overhead = about(0.012);
    decide(result, 1000000000, CHOICE_MERGE, "MERGE");
}

TEST(a_merge_must_beat_fusing_even_where_that_gains_little)
{
    struct case_result *const result = layer_result((struct estimate){1.02, 1.015, 1.025});
    result->variants[SEPARATE].overhead = about(0.122);
    decide(result, 520, CHOICE_UNDECIDED, "TOO CLOSE TO CALL");
    const struct decision decision = decide(result, 612, CHOICE_MERGE, "MERGE");
    assert_true(decision.total_ns[CHOICE_MERGE] < decision.total_ns[CHOICE_FUSE]);
}

TEST(a_noisier_pairing_is_never_more_confident)
{
    struct case_result *const result = layer_result(faster);
    struct estimate last = {NAN, INFINITY, 0};
    for (int step = 1; step <= 20; step++) {
        result->variants[FUSED].overhead =
            (struct estimate){0.1, 0.1 - 0.01 * step, 0.1 + 0.01 * step};
        struct decision decision;
        decision_make(result, 1000, &decision);
        assert_true(decision.break_even.low <= last.low && decision.break_even.high >= last.high);
        assert_true((decision.choice == CHOICE_MERGE) == (step < 5));
        assert_near(decision.costs.saving_ns.value, step < 4 ? 100 : 90, 1e-9);
        assert_int_equal(decision.saving_is_estimate, step >= 4);
        last = decision.break_even;
    }
}

TEST(pairs_that_contradict_the_estimate_overrule_it)
{
    struct case_result *const result = layer_result(faster);
    result->variants[FUSED].overhead = (struct estimate){0.005, -0.01, 0.02};
    struct decision decision = decide(result, 1000000, CHOICE_UNDECIDED, "TOO CLOSE TO CALL");
    assert_false(decision.saving_is_estimate);
    assert_contains(decision.reasons[1], "may never");

    result->variants[FUSED].overhead = (struct estimate){-0.02, -0.03, -0.015};
    decision = decide(result, 1000000000000, CHOICE_FUSE, "FUSE");
    assert_true(isinf(decision.break_even.low));
    assert_contains(decision.reasons[0], "saves no time");
}

TEST(the_advice_names_the_way_that_keeps_the_adapter)
{
    struct case_result *const result = layer_result(faster);
    result->problem.dtype = DTYPE_Q4_0;
    result->merge_loss.worst = (struct merge_outcome){0.19, 0.6, 0.001, 0.997, 0.05};
    struct decision decision = decide(result, 5000, CHOICE_MERGE, "MERGE, THEN QUANTISE");
    assert_contains(decision.reasons[2], "that keeps 99.7%");
    assert_contains(decision.reasons[3], "keeps only 19%");
    result->merge_loss.worst.survival_merge_first = 0.1;
    decide(result, 5000, CHOICE_MERGE, "MERGE IN F32, THEN QUANTISE");
    result->problem.dtype = DTYPE_BF16;
    decide(result, 5000, CHOICE_FUSE, "DO NOT MERGE (LOSSY)");

    result->problem.dtype = DTYPE_F32;
    result->merge_loss.cannot_merge = "it has a reason";
    decision = decide(result, 5000, CHOICE_FUSE, "FUSE");
    assert_string_equal(decision.reasons[0], "This adapter cannot be merged: it has a reason.");
    assert_true(isnan(decision.break_even.value) && isnan(decision.total_ns[CHOICE_MERGE]));
}

TEST(a_change_that_may_be_zero_is_marked)
{
    assert_string_equal(change_text((struct estimate){-0.026, -0.06, 0.01}).text, "-2.6%?");
    assert_string_equal(change_text((struct estimate){0.026, NAN, NAN}).text, "+2.6%?");
    assert_string_equal(change_text((struct estimate){0.026, 0.01, 0.04}).text, "+2.6%");
    assert_string_equal(change_with_interval((struct estimate){0.004, -0.002, 0.01}).text,
                        "+0.4% (-0.2 to +1.0, so it may be noise)");
}

TEST(without_evidence_nothing_is_decided)
{
    struct case_result *const result = layer_result(faster);
    assert_true(decision_applies(result));
    result->rounds = PAIRED_MIN_ROUNDS - 1;
    struct decision decision = decide(result, 10, CHOICE_UNDECIDED, "UNDECIDED");
    assert_contains(decision.reasons[0], "takes 8 rounds");

    result->rounds = 50;
    result->variants[MERGE].failed = true;
    result->variants[MERGE].samples = 0;
    error_format(&result->variants[MERGE].error, "wrong output");
    decision = decide(result, 10, CHOICE_UNDECIDED, "UNDECIDED");
    assert_contains(decision.reasons[0], "'merge', which was not timed: wrong output");
    assert_true(isnan(decision.break_even.value) && isnan(decision.total_ns[CHOICE_MERGE]));

    result->variant_count = result->row_count;
    assert_false(decision_applies(result));
}

struct point {
    size_t rank, batch;
    double rows_per_s, memory_bytes;
    uint64_t rounds;
};

static struct batching batching_of(const struct point *points, size_t count)
{
    struct batching batching = {0};
    struct error error;
    for (size_t i = 0; i < count; i++) {
        struct case_result *const result = layer_result(faster);
        result->problem = (struct problem){.rank = points[i].rank, .batch = points[i].batch};
        result->rounds = points[i].rounds;
        result->variants[FUSED].rows_per_s = points[i].rows_per_s;
        result->variants[FUSED].memory_bytes = points[i].memory_bytes;
        assert_true(batching_add(&batching, result, &error));
    }
    return batching;
}

TEST(batch_sizes_are_advised_for_each_group)
{
    static const struct point points[] = {
        {8, 64, 300, 40, 50}, {16, 1, 50, 10, 50}, {8, 1, 100, 10, 50}, {4, 1, 999, 10, 50},
        {8, 16, 400, 20, 50}, {8, 4, 330, 11, 50}, {16, 2, 40, 10, 50}};
    struct batching batching = batching_of(points, COUNT_OF(points));
    struct batch_advice advice;
    assert_true(batching_next(&batching, &advice));
    assert_string_equal(advice.implementation, "fused");
    assert_int_equal(advice.problem.rank, 8);
    assert_int_equal(advice.fastest.batch, 16);
    assert_int_equal(advice.most_per_byte.batch, 4);
    assert_near(advice.scaling, 3, 1e-12);
    assert_true(batching_next(&batching, &advice));
    assert_int_equal(advice.problem.rank, 16);
    assert_near(advice.scaling, 0.8, 1e-12);
    assert_false(batching_next(&batching, &advice));
    batching_free(&batching);
}

TEST(failed_and_barely_begun_cases_give_no_advice)
{
    static const struct point points[] = {
        {8, 1, 100, 10, 50}, {8, 2, NAN, 10, 50}, {8, 4, 900, 10, 1}};
    struct batching batching = batching_of(points, COUNT_OF(points));
    struct batch_advice advice;
    assert_false(batching_next(&batching, &advice));
    batching_free(&batching);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fusing_wins_beyond_the_margin),
        cmocka_unit_test(within_the_margin_the_simpler_code_wins),
        cmocka_unit_test(merging_wins_only_past_the_whole_interval_and_the_practical_margin),
        cmocka_unit_test(a_sure_gain_under_one_percent_makes_no_practical_difference),
        cmocka_unit_test(the_advice_names_the_way_that_keeps_the_adapter),
        cmocka_unit_test(a_change_that_may_be_zero_is_marked),
        cmocka_unit_test(a_merge_must_beat_fusing_even_where_that_gains_little),
        cmocka_unit_test(a_noisier_pairing_is_never_more_confident),
        cmocka_unit_test(pairs_that_contradict_the_estimate_overrule_it),
        cmocka_unit_test(without_evidence_nothing_is_decided),
        cmocka_unit_test(batch_sizes_are_advised_for_each_group),
        cmocka_unit_test(failed_and_barely_begun_cases_give_no_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
