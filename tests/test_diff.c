/* How `compare` matches rows, and judges their typical calls. */
#include "support/diff_runs.h"

TEST(a_limit_is_crossed_only_by_the_whole_interval)
{
    static const struct {
        double ns;
        enum outcome outcome;
    } changes[] = {
        {100, OUTCOME_PASS},    {104, OUTCOME_PASS},       {106, OUTCOME_UNCLEAR},
        {109, OUTCOME_WARNING}, {115, OUTCOME_REGRESSION}, {90, OUTCOME_FASTER},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const struct change *const change = compare(run_of(200, 100), run_of(200, changes[i].ns));
        assert_int_equal(change->outcome, changes[i].outcome);
        assert_near(change->slowdown.value, changes[i].ns / 100 - 1, 1e-6);
        assert_string_equal(change_basis(change), "speedup");
        assert_int_equal(diff_has_regression(&diff), changes[i].outcome == OUTCOME_REGRESSION);
    }
}

TEST(drift_is_cancelled_and_reported)
{
    assert_int_equal(compare(run_of(200, 100), run_of(260, 130))->outcome, OUTCOME_PASS);
    assert_int_equal(change_of("openblas")->outcome, OUTCOME_DRIFT);
    assert_near(change_drift(change_of("tuned")), 0.3, 1e-5);
    assert_noted("changed by +30.0%");
    assert_int_equal(compare(run_of(200, 100), run_of(260, 150))->outcome, OUTCOME_REGRESSION);
    assert_int_equal(compare(run_of(200, 100), run_of(160, 92))->outcome, OUTCOME_REGRESSION);
}

TEST(other_machines_are_compared_by_time)
{
    struct run new = run_of(260, 130);
    SET_TEXT(new, blas, "OpenBLAS 2");
    const struct change *const change = compare(run_of(200, 100), new);
    assert_true(change->outcome == OUTCOME_REGRESSION && change->basis == BASIS_TIME);
    /* Each file's 100,000 samples count as its 30 rounds. */
    assert_near(change->log_slowdown.degrees_of_freedom, 58, 1e-3);
    assert_noted("Drift is not cancelled in 2 rows");
    assert_noted("BLAS: was OpenBLAS 1; is OpenBLAS 2.");

    SET_TEXT(new, flags, "remeasured steal");
    assert_not_judged(run_of(200, 100), new, OUTCOME_WARNING, "was disturbed");
    assert_noted("the disturbance may explain it; new: steal");

    SET_TEXT(new, blas, "");
    assert_int_equal(compare(run_of(200, 100), new)->outcome, OUTCOME_PASS);
    assert_noted("BLAS: was OpenBLAS 1; is unknown.");
}

TEST(another_baseline_cannot_cancel_drift)
{
    struct run new = run_of(110, 100);
    SET_TEXT(new, baseline, "base");
    WRITE(new.baseline.impl, "base");
    const struct change *const change = compare(run_of(200, 100), new);
    assert_true(change->outcome == OUTCOME_PASS && change->basis == BASIS_TIME);
    assert_noted("baseline was openblas");
}

TEST(a_baseline_of_our_own_fails_only_beyond_any_drift)
{
    static const double slowdowns[] = {1, 1.3, 2};
    static const enum outcome outcomes[] = {OUTCOME_DRIFT, OUTCOME_WARNING, OUTCOME_REGRESSION};
    for (size_t i = 0; i < 3; i++) {
        struct run both[] = {run_of(200, 100), run_of(200 * slowdowns[i], 100 * slowdowns[i])};
        for (enum age age = 0; age < AGE_COUNT; age++) {
            SET_TEXT(both[age], baseline, "scalar");
            WRITE(both[age].baseline.impl, "scalar");
        }
        compare(both[OLD], both[NEW]);
        assert_int_equal(change_of("scalar")->outcome, outcomes[i]);
    }
}

TEST(the_same_library_code_only_warns)
{
    struct run old = run_of(200, 100), new = run_of(200, 130);
    WRITE(old.tuned.impl, "dense");
    WRITE(new.tuned.impl, "dense");
    add(OLD, old);
    add(NEW, new);
    assert_false(finish(usual));
    assert_contains(error.message, "no row under test was judged");
    assert_int_equal(change_of("dense")->outcome, OUTCOME_WARNING);
}

TEST(medians_replace_a_noisy_speedup_and_confirm_a_precise_one)
{
    struct run new = run_of(200, 120);
    new.tuned.speedup = (struct estimate){2.2, 0.8, 3.1};
    SET_TEXT(new, flags, "preempted");
    const struct change *const change = compare(run_of(200, 100), new);
    assert_true(change->outcome == OUTCOME_REGRESSION && change->basis == BASIS_MEDIANS);
    assert_near(change->slowdown.value, 0.2, 1e-5);

    new = run_of(200, 120);
    new.tuned.ns = run_of(200, 100).tuned.ns;
    assert_int_equal(compare(run_of(200, 100), new)->outcome, OUTCOME_WARNING);
    assert_noted("the medians do not show it");
}

TEST(flawed_rows_are_named)
{
    struct run new = run_of(200, 130);
    new.tuned.thermal = THERMAL_INVALID;
    assert_not_judged(run_of(200, 100), new, OUTCOME_WARNING, "let the machine cool");
    assert_noted("new: thermally invalid");
    assert_not_judged(new, run_of(200, 130), OUTCOME_PASS, "let the machine cool");
    assert_int_equal(compare(run_of(200, 130), new)->outcome, OUTCOME_PASS);

    new.tuned.thermal = THERMAL_VALID;
    new.tuned.stop = STOP_INTERRUPTED;
    assert_int_equal(compare(run_of(200, 100), new)->outcome, OUTCOME_REGRESSION);
    assert_noted("new: unfinished");

    new.tuned.rounds = 3;
    assert_not_judged(run_of(200, 100), new, OUTCOME_UNJUDGED, "lacks times from 8 rounds");

    new.tuned.stop = STOP_ERROR;
    WRITE(new.tuned.error.message, "wrong output");
    assert_int_equal(compare(run_of(200, 100), new)->outcome, OUTCOME_BROKEN);
    assert_true(diff_has_regression(&diff));
    assert_noted("new failed: wrong output");
    assert_not_judged(new, run_of(200, 100), OUTCOME_MENDED, "failed in the old file");
    assert_not_judged(new, new, OUTCOME_UNJUDGED, "fails in both files");
}

TEST(each_machine_is_compared_with_itself)
{
    struct run slow_machine = run_of(900, 800), third = run_of(50, 50);
    SET_TEXT(slow_machine, cpu, "Atom");
    SET_TEXT(third, cpu, "Xeon");
    add(OLD, run_of(200, 100));
    add(OLD, slow_machine);
    add(NEW, slow_machine);
    add(NEW, third);
    add(NEW, run_of(200, 100));
    require(finish(usual));
    assert_string_equal(diff_headline(&diff).text,
                        "No regression found in the 2 rows judged: 2 pass. 4 rows not judged: 2 "
                        "only_new, 2 baselines.");
    assert_noted("CPU: was Atom, Zen; is Atom, Xeon, Zen.");
}

TEST(every_part_of_a_case_tells_it_apart)
{
    struct run others[6];
    for (size_t i = 0; i < 6; i++)
        others[i] = run_of(200, 100);
    SET_TEXT(others[0], flags, "skewed");
    SET_TEXT(others[1], flags, "unpinned dx");
    SET_TEXT(others[2], device, "cuda");
    SET_TEXT(others[3], launch, "graph");
    others[4].baseline.adapters = others[4].tuned.adapters = 8;
    others[5].baseline.cache = others[5].tuned.cache = CACHE_COLD;
    for (size_t i = 0; i < 6; i++) {
        diff_free(&diff);
        add(OLD, run_of(200, 100));
        add(NEW, others[i]);
        assert_false(finish(usual));
        assert_contains(error.message, "no row matches");
    }
}

TEST(the_interval_of_the_rounds_is_used_where_a_file_has_it)
{
    struct run both[] = {run_of(200, 100), run_of(200, 115)};
    const struct estimate narrow = compare(both[OLD], both[NEW])->slowdown;
    for (enum age age = 0; age < AGE_COUNT; age++) {
        struct saved_row *const row = &both[age].tuned;
        row->speedup_rounds_low = row->speedup.low;
        row->speedup_rounds_high = row->speedup.high;
        row->speedup.low /= 1.07;
        row->speedup.high *= 1.07;
    }
    assert_near(compare(both[OLD], both[NEW])->slowdown.low, narrow.low, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_limit_is_crossed_only_by_the_whole_interval, clear),
        cmocka_unit_test_teardown(drift_is_cancelled_and_reported, clear),
        cmocka_unit_test_teardown(other_machines_are_compared_by_time, clear),
        cmocka_unit_test_teardown(another_baseline_cannot_cancel_drift, clear),
        cmocka_unit_test_teardown(a_baseline_of_our_own_fails_only_beyond_any_drift, clear),
        cmocka_unit_test_teardown(the_same_library_code_only_warns, clear),
        cmocka_unit_test_teardown(medians_replace_a_noisy_speedup_and_confirm_a_precise_one, clear),
        cmocka_unit_test_teardown(flawed_rows_are_named, clear),
        cmocka_unit_test_teardown(each_machine_is_compared_with_itself, clear),
        cmocka_unit_test_teardown(every_part_of_a_case_tells_it_apart, clear),
        cmocka_unit_test_teardown(the_interval_of_the_rounds_is_used_where_a_file_has_it, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
