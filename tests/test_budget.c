#include "features/run/recommend.h"
#include "support/check.h"
#include "support/words.h"

static struct case_result result;
static struct check checks[MAX_CHECKS];
static struct budgets budgets;

/* Row i takes i + 1 ms, and its p99 twice that. Returns the last subject. */
static size_t measure(const char *words)
{
    struct options options = words_parse(words);
    struct case_spec spec;
    size_t subject = 0;
    plan_case(&options.plan, 0, &spec);
    result_init(&result, &spec);
    budgets = options.budgets;
    options_free(&options);
    for (size_t i = 0; i < result.row_count; i++) {
        struct variant_result *const row = &result.variants[i];
        row->samples = 1000;
        row->calls_per_sample = 1;
        row->ns.median = 1e6 * (double)(i + 1);
        row->ns.p99 = 2 * row->ns.median;
        row->memory_bytes = row->facts.weight_bytes = 0x1p26;
        row->facts.flops = row->facts.parameters = 1;
        subject = row->variant.is_subject ? i : subject;
    }
    return subject;
}

static enum grade grade_of(const char *words)
{
    const size_t row = measure(words);
    return checks_grade(checks, budgets_check_row(&budgets, &result, row, checks));
}

TEST(each_budget_passes_fails_or_cannot_be_measured)
{
    assert_int_equal(grade_of("--impl fused"), GRADE_NONE);
    assert_int_equal(grade_of("--impl fused --budget median<2.1ms,p99<=4100us,memory<65MiB"),
                     GRADE_PASSED);
    assert_int_equal(grade_of("--impl fused --budget P99~<~3.9~ms --budget real-time"),
                     GRADE_FAILED);
    assert_int_equal(grade_of("--impl fused --budget memory<65MB"), GRADE_FAILED);
    assert_int_equal(grade_of("--impl fused --budget energy,median<1s"), GRADE_UNMEASURABLE);
    assert_int_equal(budgets.count, 4);
}

TEST(only_our_kernel_is_judged_unless_rows_are_named)
{
    assert_string_equal(result.variants[measure("--budget p99<1s")].variant.name, "fused");
    assert_int_equal(budgets_check_row(&budgets, &result, 0, checks), 0);
    measure("--impl openblas,merged --budget p99<1s");
    assert_int_equal(budgets_check_row(&budgets, &result, 0, checks), 1);
}

TEST(a_default_is_shown_and_fails_only_on_request)
{
    assert_int_equal(grade_of("--workload forward --dim 768 --rank 2"), GRADE_NONE);
    assert_string_equal(check_describe(&checks[0]).text,
                        "median < 500 us (default): failed, at 2.00 ms");
    assert_int_equal(grade_of("--workload ewc --rank 2 --budget default"), GRADE_FAILED);
    assert_int_equal(grade_of("--workload ewc --rank 4 --budget default"), GRADE_UNMEASURABLE);
}

TEST(group_means_prove_no_p99_that_a_slow_call_could_break)
{
    const size_t row = measure("--impl fused");
    result.variants[row].calls_per_sample = 10;
    assert_int_equal(budget_check_row((struct budget){METRIC_P99, 5e6}, &result, row).grade,
                     GRADE_UNMEASURABLE);
    assert_int_equal(budget_check_row((struct budget){METRIC_P99, 5e7}, &result, row).grade,
                     GRADE_PASSED);
}

static struct remark advice_on(enum metric metric, double limit)
{
    const struct check check = budget_check_row((struct budget){metric, limit}, &result, 1);
    return recommend(&result, 1, &check);
}

TEST(recommendations_cite_their_figures)
{
    measure("--impl fused");
    result.variants[1].roof = (struct roof){BOUND_MEMORY, "RAM", .share = 0.4};
    assert_string_equal(advice_on(METRIC_MEDIAN, 3e6).text, "");
    assert_contains(advice_on(METRIC_MEDIAN, 1.5e6).text, "openblas meets the budget, at 1.00 ms");
    assert_contains(advice_on(METRIC_MEDIAN, 0.9e6).text, "800 us at best: `loraprof tune`");
    assert_contains(advice_on(METRIC_MEDIAN, 0.5e6).text, "narrower --dtype");
    assert_contains(advice_on(METRIC_MEMORY, 1e6).text, "take 64.0 MiB");
    result.conditions.disturbances = DISTURBED_BY_STEAL;
    result.conditions.steal = 0.25;
    assert_contains(advice_on(METRIC_MEDIAN, 0.5e6).text, "25");
}

TEST(steps_fall_into_latency_classes)
{
    assert_string_equal(latency_class_name(16e6), "real-time");
    assert_string_equal(latency_class_name(17e6), "interactive");
    assert_string_equal(latency_class_name(2e9), "slower than batch");
    assert_null(latency_class_name(NAN));
}

TEST(bad_budgets_and_guards_are_refused_with_the_fix)
{
    words_assert_refused("--budget p99", "in quotes");
    words_assert_refused("--budget p98<1ms", "p99");
    words_assert_refused("--budget p99<2", "'p99<2ms'");
    words_assert_refused("--budget p99>2ms", "'p99<2ms'");
    words_assert_refused("--budget memory<nanGiB", "above zero");
    words_assert_refused("--budget calls_per_joule<5", "'calls-per-joule>1000'");
    words_assert_refused("--budget watts<5 --workers 2", "drop --workers");
    words_assert_refused("--resume-below 90", "80 or less");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_budget_passes_fails_or_cannot_be_measured),
        cmocka_unit_test(only_our_kernel_is_judged_unless_rows_are_named),
        cmocka_unit_test(a_default_is_shown_and_fails_only_on_request),
        cmocka_unit_test(group_means_prove_no_p99_that_a_slow_call_could_break),
        cmocka_unit_test(recommendations_cite_their_figures),
        cmocka_unit_test(steps_fall_into_latency_classes),
        cmocka_unit_test(bad_budgets_and_guards_are_refused_with_the_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
