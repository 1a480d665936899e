#include "features/stress/stress.h"
#include "support/check.h"
#include "support/simulation.h"
#include "support/words.h"

#define CALL_NS 1e6

static const struct stress_limits limits = {0.1, 0.3, 1};
static struct simulation machine;
static double fall; /* of the clock, over the whole run */

static double throttled(struct simulation *simulation, size_t variant)
{
    (void)variant;
    const double share = simulation->now_ns / (double)simulation->spec.rules.lasts_ns;
    const double clock = 1 - fall * share;
    seqlock_write(&simulation->control.seqlock,
                  &(struct sensor_snapshot){.celsius = 50 + 40 * share, .mhz = 4000 * clock});
    return CALL_NS / clock;
}

static struct stress_verdict sustain(double clock_fall, int64_t lasts_ns)
{
    fall = clock_fall;
    simulation_init(&machine, 1, throttled);
    machine.spec.variant_count = 1;
    machine.spec.rules.lasts_ns = lasts_ns;
    return stress_judge(simulation_run(&machine), limits);
}

TEST(a_sustained_run_lasts_as_asked_and_ties_its_slowdown_to_the_clock)
{
    const struct stress_verdict verdict = sustain(0.3, 100 * NS_PER_S);
    const struct case_result *const result = &machine.snapshot.result;
    assert_near((double)result->elapsed_ns / 1e9, 100, 0.02);
    assert_int_equal(result->timeline.count, 10);
    assert_int_equal(verdict.grade, GRADE_FAILED);
    assert_near(verdict.throughput.value, 0.715 / 0.985 - 1, 0.005);
    assert_contains(verdict.cause.text, "The clock fell 27.4%");
    assert_contains(verdict.cause.text, "from 54 to 90 C");
}

TEST(a_steady_run_passes)
{
    const struct stress_verdict verdict = sustain(0.01, 10 * NS_PER_S);
    assert_int_equal(verdict.grade, GRADE_PASSED);
    assert_contains(verdict.cause.text, "The clock held");
}

TEST(a_run_too_short_for_its_calls_is_not_judged)
{
    assert_int_equal(sustain(0, 10 * NS_PER_MS).grade, GRADE_UNMEASURABLE);
}

static enum grade contest(double speedup, double p99_rise)
{
    static struct case_result result = {.stop = STOP_TIME, .rules.stressor_kind = STRESSOR_CORES};
    result.variants[0].ns.p99 = CALL_NS;
    result.variants[1].ns.p99 = CALL_NS * (1 + p99_rise);
    result.variants[1].versus[VERSUS_BASELINE].speedup =
        (struct estimate){speedup, speedup - 0.005, speedup + 0.005};
    return stress_judge(&result, limits).grade;
}

TEST(either_limit_fails_a_contested_test)
{
    assert_int_equal(contest(0.71, 0.99), GRADE_PASSED);
    assert_int_equal(contest(0.69, 0), GRADE_FAILED);
    assert_int_equal(contest(0.699, 0), GRADE_UNMEASURABLE);
    assert_int_equal(contest(1, 1.01), GRADE_FAILED);
    assert_int_equal(contest(1, NAN), GRADE_UNMEASURABLE);
    assert_int_equal(contest(NAN, 0), GRADE_UNMEASURABLE);
    assert_int_equal(contest(0.5, NAN), GRADE_FAILED);
}

TEST(each_test_takes_the_subject_alone_and_never_pauses)
{
    struct options options = words_parse("--rank 2,4");
    struct stress stress = {&options.plan, &options.stress_tests, 60 * NS_PER_S, limits};
    const struct case_source cases = stress_cases(&stress);
    struct case_spec spec;
    assert_int_equal(cases.count(cases.context), 6);
    case_source_get(&cases, 3, &spec);
    assert_true(spec.variant_count == 1 && spec.problem.rank == 4);
    assert_true(spec.rules.lasts_ns == 60 * NS_PER_S && spec.rules.guard.patience_ns == 0);
    case_source_get(&cases, 1, &spec);
    assert_int_equal(spec.rules.stressor_kind, STRESSOR_MEMORY);
    assert_string_equal(spec.variants[1].name, "fused#2");
    assert_true(spec.variants[1].is_subject && spec.rules.limits.p99_ns > 0);
    assert_near(spec.rules.limits.least_speedup, 0.7, 1e-9);
    assert_true(!spec.variants[0].is_stressed && spec.variants[1].is_stressed);
    options_free(&options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sustained_run_lasts_as_asked_and_ties_its_slowdown_to_the_clock),
        cmocka_unit_test(a_steady_run_passes),
        cmocka_unit_test(a_run_too_short_for_its_calls_is_not_judged),
        cmocka_unit_test(either_limit_fails_a_contested_test),
        cmocka_unit_test(each_test_takes_the_subject_alone_and_never_pauses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
