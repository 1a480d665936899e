/* How `compare` judges the mean and the percentiles. */
#include "support/diff_runs.h"

/* Gives a row the figures of samples of which `share` take `slow_ns`, and the rest the median. */
static void mix(struct saved_row *row, double share, double slow_ns)
{
    struct latency *const ns = &row->ns;
    ns->mean = ns->median + share * (slow_ns - ns->median);
    ns->stddev = sqrt(share * (1 - share)) * (slow_ns - ns->median);
    ns->p95 = share > 0.05 ? slow_ns : ns->median;
    ns->p99 = share > 0.01 ? slow_ns : ns->median;
    ns->p999 = share > 0.001 ? slow_ns : ns->median;
    ns->max = slow_ns;
    row->preempted_pct = 0;
}

/* Both rows' typical calls take 10 us. */
static struct run spiky_run(double share, double slow_ns)
{
    struct run run = run_of(10e3, 10e3);
    mix(&run.baseline, 0, 10e3);
    mix(&run.tuned, share, slow_ns);
    return run;
}

static struct run calm_run(void)
{
    return spiky_run(0, 10e3);
}

static void assert_regressed(struct run old, struct run new, const char *statistics)
{
    assert_string_equal(change_regressed(compare(old, new)).text, statistics);
    assert_int_equal(diff_has_regression(&diff), *statistics != '\0');
}

TEST(slow_calls_fail_by_the_statistics_that_they_move)
{
    assert_regressed(calm_run(), spiky_run(0.02, 100e3), "mean p99");
    assert_near(change_of_statistic(change_of("tuned"), STATISTIC_MEAN).value, 0.18, 1e-5);
    assert_near(change_deciding_statistic(change_of("tuned")).slowdown.value, 9, 1e-4);
    assert_near(change_deciding_statistic(change_of("tuned")).ns[NEW], 100e3, 0);
    assert_regressed(calm_run(), spiky_run(0.005, 500e3), "mean");
    assert_regressed(calm_run(), spiky_run(0.02, 25e3), "p99");
    assert_regressed(calm_run(), spiky_run(0.055, 24e3), "p95 p99");
    assert_regressed(calm_run(), spiky_run(0.06, 19e3), ""); /* as on a shared core */
    assert_regressed(spiky_run(0.02, 100e3), calm_run(), "");
}

TEST(a_faster_typical_call_does_not_excuse_a_tail)
{
    struct run new = run_of(10e3, 7e3);
    mix(&new.baseline, 0, 10e3);
    mix(&new.tuned, 0.02, 100e3);
    assert_regressed(calm_run(), new, "p99");
}

TEST(tails_are_judged_on_every_basis)
{
    struct run new = spiky_run(0.02, 100e3);
    new.tuned.speedup = UNKNOWN_ESTIMATE;
    assert_regressed(calm_run(), new, "mean p99");
    assert_string_equal(change_basis(change_of("tuned")), "medians");
    SET_TEXT(new, cpu, "Xeon");
    SET_TEXT(new, flags, "steal");
    assert_regressed(calm_run(), new, "mean p99");
    assert_string_equal(change_basis(change_of("tuned")), "time");
}

TEST(a_tail_is_judged_without_the_baselines_row)
{
    const struct run both[] = {calm_run(), spiky_run(0.02, 100e3)};
    for (enum age age = 0; age < AGE_COUNT; age++)
        require(export_rows_add(&diff.lists[age], &both[age].tuned, &error));
    require(finish(usual));
    assert_string_equal(change_regressed(change_of("tuned")).text, "p99");
}

TEST(p95_stands_in_where_there_is_no_p99)
{
    struct run new = spiky_run(0.1, 100e3);
    new.tuned.samples = new.baseline.samples = 99;
    new.tuned.ns.p99 = new.tuned.ns.p999 = new.baseline.ns.p99 = new.baseline.ns.p999 = NAN;
    assert_regressed(calm_run(), new, "mean p95");
    compare(calm_run(), run_of(10e3, 10e3));
    assert_noted("The tail of 1 row was not judged");
}

TEST(slow_calls_that_the_baseline_has_too_are_the_machines)
{
    struct run new = spiky_run(0.02, 100e3);
    mix(&new.baseline, 0.02, 100e3);
    assert_regressed(calm_run(), new, "");

    /* A call that is five times as long meets five times as many waits. */
    struct run both[] = {run_of(2e3, 10e3), run_of(2e3, 10e3)};
    for (enum age age = 0; age < AGE_COUNT; age++) {
        mix(&both[age].baseline, age == NEW ? 0.004 : 0, 92e3);
        mix(&both[age].tuned, age == NEW ? 0.02 : 0, 100e3);
    }
    assert_regressed(both[OLD], both[NEW], "");
}

TEST(a_few_long_calls_fail_only_if_no_time_was_lost)
{
    struct run both[] = {run_of(4e6, 4e6), run_of(4e6, 4e6)};
    for (enum age age = 0; age < AGE_COUNT; age++) {
        both[age].baseline.samples = both[age].tuned.samples = 400;
        mix(&both[age].baseline, 0, 4e6);
        mix(&both[age].tuned, 0.02, age == NEW ? 40e6 : 4e6);
    }
    assert_regressed(both[OLD], both[NEW], "p99");
    both[NEW].tuned.preempted_pct = 8;
    assert_regressed(both[OLD], both[NEW], "");
}

TEST(preemptions_that_missed_the_baseline_are_not_a_regression)
{
    struct run both[] = {run_of(100e3, 100e3), run_of(100e3, 100e3)};
    for (enum age age = 0; age < AGE_COUNT; age++) {
        both[age].baseline.samples = both[age].tuned.samples = 700;
        mix(&both[age].baseline, 0, 100e3);
        mix(&both[age].tuned, 0.012, age == NEW ? 1e6 : 100e3);
    }
    assert_regressed(both[OLD], both[NEW], "p99");
    both[NEW].tuned.preempted_pct = 20;
    assert_regressed(both[OLD], both[NEW], "");
}

TEST(slow_calls_that_straddle_a_percentile_are_no_change)
{
    assert_regressed(spiky_run(0.0099, 100e3), spiky_run(0.0101, 100e3), "");
    assert_regressed(spiky_run(0.049, 30e3), spiky_run(0.051, 30e3), "");
}

TEST(samples_of_fewer_calls_do_not_make_a_tail)
{
    struct run old = spiky_run(0.04, 35e3);
    old.tuned.calls_per_sample = 4;
    assert_regressed(old, spiky_run(0.011, 101e3), "");
}

TEST(one_spiky_repeat_in_five_is_noise_and_five_are_not)
{
    for (int spiky = 1; spiky <= 5; spiky += 4) {
        diff_free(&diff);
        for (int i = 0; i < 5; i++) {
            add(OLD, calm_run());
            add(NEW, i < spiky ? spiky_run(0.02, 100e3) : calm_run());
        }
        require(finish(usual));
        assert_int_equal(diff_has_regression(&diff), spiky == 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(slow_calls_fail_by_the_statistics_that_they_move, clear),
        cmocka_unit_test_teardown(a_faster_typical_call_does_not_excuse_a_tail, clear),
        cmocka_unit_test_teardown(tails_are_judged_on_every_basis, clear),
        cmocka_unit_test_teardown(a_tail_is_judged_without_the_baselines_row, clear),
        cmocka_unit_test_teardown(p95_stands_in_where_there_is_no_p99, clear),
        cmocka_unit_test_teardown(slow_calls_that_the_baseline_has_too_are_the_machines, clear),
        cmocka_unit_test_teardown(a_few_long_calls_fail_only_if_no_time_was_lost, clear),
        cmocka_unit_test_teardown(preemptions_that_missed_the_baseline_are_not_a_regression, clear),
        cmocka_unit_test_teardown(slow_calls_that_straddle_a_percentile_are_no_change, clear),
        cmocka_unit_test_teardown(samples_of_fewer_calls_do_not_make_a_tail, clear),
        cmocka_unit_test_teardown(one_spiky_repeat_in_five_is_noise_and_five_are_not, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
