/* How `compare` pools repeats, and limits false alarms over many rows. */
#include "base/random.h"
#include "support/diff_runs.h"

TEST(critical_values_agree_with_the_tables)
{
    assert_near(welch_critical_t(0.05, 1), 12.706, 1e-3);
    assert_near(welch_critical_t(0.05, 10), 2.228, 1e-3);
    assert_near(welch_critical_t(0.001, 100), 3.390, 1e-3);
}

TEST(a_trimmed_mean_survives_a_wild_value)
{
    const struct uncertain mean = welch_trimmed_mean((double[]){3, 100, 1, 4, 2}, 5);
    assert_near(mean.value, 3, 1e-12);
    assert_near(mean.variance, 4.0 / 6, 1e-12);
    assert_near(mean.degrees_of_freedom, 2, 0);
}

TEST(one_failure_among_repeats_is_a_regression)
{
    struct run failed = run_of(200, 100);
    failed.tuned.stop = STOP_ERROR;
    add(OLD, run_of(200, 100));
    add(NEW, run_of(200, 100));
    add(NEW, failed);
    require(finish(usual));
    assert_int_equal(change_of("tuned")->outcome, OUTCOME_BROKEN);
    assert_noted("new failed 1 of 2 times");
}

TEST(repeats_that_agree_narrow_the_interval)
{
    for (int i = 0; i < 6; i++) {
        add(OLD, run_of(200, 100 + i % 2));
        add(NEW, run_of(200, 109 + i % 2));
    }
    struct run hot = run_of(200, 500);
    hot.tuned.thermal = THERMAL_INVALID;
    add(NEW, hot);
    require(finish(usual));
    assert_int_equal(change_of("tuned")->outcome, OUTCOME_REGRESSION);
    assert_int_equal(change_of("tuned")->sides[NEW].used, 6);
    assert_noted("left out for better repeats");
}

TEST(repeats_that_scatter_widen_it_for_a_single_run_too)
{
    for (int i = 0; i < 12; i++)
        add(OLD, run_of(200, i % 2 ? 92 : 108));
    add(NEW, run_of(200, 115));
    require(finish(usual));
    assert_int_equal(change_of("tuned")->outcome, OUTCOME_UNCLEAR);
}

TEST(exact_copies_do_not_count_as_repeats)
{
    const struct run old = run_of(200, 100), new = run_of(200, 109);
    const struct estimate once = compare(old, new)->slowdown;
    diff_free(&diff);
    for (int i = 0; i < 3; i++) {
        add(OLD, old);
        add(NEW, new);
    }
    require(finish(usual));
    assert_near(change_of("tuned")->slowdown.low, once.low, 0);
}

static double normal(struct random *random)
{
    return sqrt(-2 * log1p(-random_unit(random))) * cos(2 * M_PI * random_unit(random));
}

/* The rows' own intervals know nothing of this noise. */
static void compare_sweeps(struct random *random, size_t cases, double noise, double first_slowdown)
{
    diff_free(&diff);
    for (size_t i = 0; i < cases; i++) {
        for (enum age age = 0; age < AGE_COUNT; age++) {
            const double slowdown = i == 0 && age == NEW ? first_slowdown : 0;
            struct run run = run_of(200, 100 * (1 + slowdown) * exp(noise * normal(random)));
            run.baseline.in = run.tuned.in = (double)(i + 1);
            add(age, run);
        }
    }
    require(finish(usual));
}

TEST(many_noisy_rows_do_not_multiply_false_alarms)
{
    struct random random = {1};
    unsigned alarms = 0;
    for (int trial = 0; trial < 20; trial++) {
        compare_sweeps(&random, 500, 0.03, 0);
        alarms += diff_has_regression(&diff);
    }
    assert_in_range(alarms, 0, 1);
    assert_noted("taken for noise");
}

TEST(one_slow_row_among_many_is_found_and_comes_first)
{
    compare_sweeps(&(struct random){1}, 5000, 0.005, 0.15);
    assert_int_equal(diff.counts[OUTCOME_REGRESSION], 1);
    assert_int_equal(change_row(&diff.changes[0])->shape[SHAPE_IN], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(critical_values_agree_with_the_tables, clear),
        cmocka_unit_test_teardown(a_trimmed_mean_survives_a_wild_value, clear),
        cmocka_unit_test_teardown(one_failure_among_repeats_is_a_regression, clear),
        cmocka_unit_test_teardown(repeats_that_agree_narrow_the_interval, clear),
        cmocka_unit_test_teardown(repeats_that_scatter_widen_it_for_a_single_run_too, clear),
        cmocka_unit_test_teardown(exact_copies_do_not_count_as_repeats, clear),
        cmocka_unit_test_teardown(many_noisy_rows_do_not_multiply_false_alarms, clear),
        cmocka_unit_test_teardown(one_slow_row_among_many_is_found_and_comes_first, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
