#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "features/compare/diff_notes.h"
#include "report/import/saved_columns.h"
#include "support/check.h"

static const struct change_limits usual = {.warn = 0.02, .fail = 0.05, .placement = 0.03};
static struct diff diff;
static struct error error;
static size_t runs;

#define WRITE(array, text) text_copy(array, sizeof(array), text)

/* A case's two rows. */
struct run {
    struct saved_row baseline, tuned;
};

static struct saved_row timed_row(const char *impl, double ns)
{
    struct saved_row row;
    saved_row_clear(&row);
    WRITE(row.workload, "forward");
    WRITE(row.baseline, "openblas");
    WRITE(row.cpu, "Zen");
    WRITE(row.blas, "OpenBLAS 1");
    WRITE(row.impl, impl);
    text_format(row.time_utc, sizeof row.time_utc, "%zu", runs);
    row.in = row.out = row.rank = row.batch = row.threads = 1;
    row.ns.median = ns;
    row.ns.min = 0.8 * ns;
    row.cv = 0.1;
    row.rounds = 30;
    row.samples = 100000;
    return row;
}

static struct run run_of(double baseline_ns, double tuned_ns)
{
    runs++;
    struct run run = {timed_row("openblas", baseline_ns), timed_row("tuned", tuned_ns)};
    const double speedup = baseline_ns / tuned_ns;
    run.tuned.speedup = (struct estimate){speedup, speedup / 1.02, speedup * 1.02};
    return run;
}

#define SET_TEXT(run, member, text)                                                                \
    (WRITE((run).baseline.member, text), WRITE((run).tuned.member, text))

static void add(enum age age, struct run run)
{
    require(timing_list_add(&diff.lists[age], &run.baseline, &error));
    require(timing_list_add(&diff.lists[age], &run.tuned, &error));
}

static bool finish(struct change_limits rules)
{
    timing_list_finish(&diff.lists[OLD]);
    timing_list_finish(&diff.lists[NEW]);
    return diff_compare(&diff, rules, &error);
}

static const struct change *change_of(const char *impl)
{
    size_t i = 0;
    while (i < diff.count &&
           strcmp(change_row(&diff.changes[i])->labels->of[LABEL_IMPL], impl) != 0)
        i++;
    require(i < diff.count);
    return &diff.changes[i];
}

static bool is_judged(struct run old, struct run new)
{
    diff_free(&diff);
    add(OLD, old);
    add(NEW, new);
    return finish(usual);
}

static const struct change *compare(struct run old, struct run new)
{
    require(is_judged(old, new));
    return change_of("tuned");
}

static void assert_not_judged(struct run old, struct run new, enum outcome outcome,
                              const char *cause)
{
    assert_false(is_judged(old, new));
    assert_int_equal(change_of("tuned")->outcome, outcome);
    assert_contains(error.message, cause);
}

static void assert_noted(const char *part)
{
    struct diff_note notes[DIFF_NOTE_COUNT];
    char all[sizeof notes] = "";
    diff_notes(&diff, notes);
    for (size_t i = 0; i < DIFF_NOTE_COUNT; i++)
        text_append(all, sizeof all, "%s\n", notes[i].text);
    for (size_t i = 0; i < diff.count; i++)
        text_append(all, sizeof all, "%s\n", change_note(&diff.changes[i]).text);
    assert_contains(all, part);
}

static int clear(void **state)
{
    (void)state;
    diff_free(&diff);
    return 0;
}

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

TEST(only_a_change_that_is_clear_of_a_line_crosses_it)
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
    assert_true(change->outcome == OUTCOME_REGRESSION && change->measure == MEASURE_TIME);
    /* Each file's 100,000 samples count as its 30 rounds. */
    assert_near(change->log_slowdown.degrees_of_freedom, 58, 1e-3);
    assert_noted("Drift is not cancelled in 2 rows");
    assert_noted("BLAS: was OpenBLAS 1; is OpenBLAS 2.");

    SET_TEXT(new, flags, "remeasured steal");
    assert_not_judged(run_of(200, 100), new, OUTCOME_WARNING, "was disturbed");
    assert_noted("may be the disturbance; new: steal");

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
    assert_true(change->outcome == OUTCOME_PASS && change->measure == MEASURE_TIME);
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

TEST(medians_stand_in_for_a_spoilt_speedup_and_check_a_sound_one)
{
    struct run new = run_of(200, 120);
    new.tuned.speedup = (struct estimate){2.2, 0.8, 3.1};
    SET_TEXT(new, flags, "preempted");
    const struct change *const change = compare(run_of(200, 100), new);
    assert_true(change->outcome == OUTCOME_REGRESSION && change->measure == MEASURE_MEDIANS);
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
    assert_noted("give way to sounder repeats");
}

TEST(repeats_that_scatter_widen_it_for_a_single_run_too)
{
    for (int i = 0; i < 12; i++)
        add(OLD, run_of(200, i % 2 ? 92 : 108));
    add(NEW, run_of(200, 115));
    require(finish(usual));
    assert_int_equal(change_of("tuned")->outcome, OUTCOME_UNCLEAR);
}

TEST(copies_are_no_repeats)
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

TEST(each_machine_of_a_stack_meets_itself)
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

static void assert_regressed(struct run old, struct run new, const char *figures)
{
    assert_string_equal(change_regressed(compare(old, new)).text, figures);
    assert_int_equal(diff_has_regression(&diff), *figures != '\0');
}

TEST(slow_calls_fail_by_the_figures_that_they_move)
{
    assert_regressed(calm_run(), spiky_run(0.02, 100e3), "mean p99");
    assert_near(change_of_figure(change_of("tuned"), STATISTIC_MEAN).value, 0.18, 1e-5);
    assert_near(change_finding(change_of("tuned")).slowdown.value, 9, 1e-4);
    assert_near(change_finding(change_of("tuned")).ns[NEW], 100e3, 0);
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
        require(timing_list_add(&diff.lists[age], &both[age].tuned, &error));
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

TEST(time_slices_that_the_baseline_escaped_are_no_tail)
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
    assert_int_equal(change_row(&diff.changes[0])->shape[EXTENT_IN], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(critical_values_agree_with_the_tables, clear),
        cmocka_unit_test_teardown(a_trimmed_mean_survives_a_wild_value, clear),
        cmocka_unit_test_teardown(only_a_change_that_is_clear_of_a_line_crosses_it, clear),
        cmocka_unit_test_teardown(drift_is_cancelled_and_reported, clear),
        cmocka_unit_test_teardown(other_machines_are_compared_by_time, clear),
        cmocka_unit_test_teardown(another_baseline_cannot_cancel_drift, clear),
        cmocka_unit_test_teardown(a_baseline_of_our_own_fails_only_beyond_any_drift, clear),
        cmocka_unit_test_teardown(the_same_library_code_only_warns, clear),
        cmocka_unit_test_teardown(medians_stand_in_for_a_spoilt_speedup_and_check_a_sound_one,
                                  clear),
        cmocka_unit_test_teardown(flawed_rows_are_named, clear),
        cmocka_unit_test_teardown(one_failure_among_repeats_is_a_regression, clear),
        cmocka_unit_test_teardown(repeats_that_agree_narrow_the_interval, clear),
        cmocka_unit_test_teardown(repeats_that_scatter_widen_it_for_a_single_run_too, clear),
        cmocka_unit_test_teardown(copies_are_no_repeats, clear),
        cmocka_unit_test_teardown(each_machine_of_a_stack_meets_itself, clear),
        cmocka_unit_test_teardown(every_part_of_a_case_tells_it_apart, clear),
        cmocka_unit_test_teardown(the_interval_of_the_rounds_is_used_where_a_file_has_it, clear),
        cmocka_unit_test_teardown(slow_calls_fail_by_the_figures_that_they_move, clear),
        cmocka_unit_test_teardown(a_faster_typical_call_does_not_excuse_a_tail, clear),
        cmocka_unit_test_teardown(tails_are_judged_on_every_basis, clear),
        cmocka_unit_test_teardown(a_tail_is_judged_without_the_baselines_row, clear),
        cmocka_unit_test_teardown(p95_stands_in_where_there_is_no_p99, clear),
        cmocka_unit_test_teardown(slow_calls_that_the_baseline_has_too_are_the_machines, clear),
        cmocka_unit_test_teardown(a_few_long_calls_fail_only_if_no_time_was_lost, clear),
        cmocka_unit_test_teardown(time_slices_that_the_baseline_escaped_are_no_tail, clear),
        cmocka_unit_test_teardown(slow_calls_that_straddle_a_percentile_are_no_change, clear),
        cmocka_unit_test_teardown(samples_of_fewer_calls_do_not_make_a_tail, clear),
        cmocka_unit_test_teardown(one_spiky_repeat_in_five_is_noise_and_five_are_not, clear),
        cmocka_unit_test_teardown(many_noisy_rows_do_not_multiply_false_alarms, clear),
        cmocka_unit_test_teardown(one_slow_row_among_many_is_found_and_comes_first, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
