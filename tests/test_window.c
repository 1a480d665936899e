/* A watched case's rolling window, and the progress of a slow start, on the simulated machine. */
#include "report/remarks.h"
#include "support/check.h"
#include "support/simulation.h"

#define CALL_NS 100e3

static struct simulation machine;
static struct case_result *const result = &machine.snapshot.result;

/* What happens when, in seconds since the first round. 0 for never. */
static struct script {
    double watch_s, unwatch_s, pause_s, cancel_s;
} script;

static bool has_come(double seconds)
{
    return seconds > 0 && (double)result->elapsed_ns >= seconds * NS_PER_S;
}

static void play(struct simulation *simulation)
{
    atomic_store(&simulation->control.watching,
                 (script.watch_s == 0 || has_come(script.watch_s)) && !has_come(script.unwatch_s));
    atomic_store(&simulation->control.cancelled, has_come(script.cancel_s));
    if (has_come(script.pause_s)) {
        atomic_store(&simulation->control.paused, true);
        script.pause_s = 0;
    }
}

static void resume_after_a_minute(struct simulation *simulation, int64_t ns)
{
    (void)ns;
    simulation->now_ns += 60e9;
    atomic_store(&simulation->control.paused, false);
}

static void prepare(double (*call_ns)(struct simulation *, size_t), struct script events)
{
    simulation_init(&machine, 1, call_ns);
    machine.on_publish = play;
    machine.on_wait = resume_after_a_minute;
    script = events;
}

static void watch(double (*call_ns)(struct simulation *, size_t), struct script events)
{
    prepare(call_ns, events);
    simulation_run(&machine);
}

static double steady(struct simulation *simulation, size_t variant)
{
    (void)variant;
    return CALL_NS * simulation_noise(simulation, 0.02);
}

/* For the first 16 s, a neighbour stalls one call in twenty, and the second variant is slower. */
static double with_a_neighbour(struct simulation *simulation, size_t variant)
{
    const bool is_there = simulation->now_ns < 16e9;
    return steady(simulation, variant) * (is_there && variant ? 2 : 1) *
           (is_there && random_below(&simulation->random, 20) == 0 ? 4 : 1);
}

static enum verdict verdict(void)
{
    return result->variants[1].versus[VERSUS_BASELINE].verdict;
}

TEST(ten_seconds_after_a_neighbour_no_figure_shows_it)
{
    watch(with_a_neighbour, (struct script){.cancel_s = 18});
    assert_true(result->variants[0].ns.p99 > 3 * CALL_NS);
    assert_int_equal(verdict(), VERDICT_SLOWER);

    watch(with_a_neighbour, (struct script){.cancel_s = 26});
    assert_int_equal(result->window_ns, 10 * NS_PER_S);
    assert_int_equal(verdict(), VERDICT_SAME);
    assert_in_range(result->usage_ns, 89 * NS_PER_S / 10, 10 * NS_PER_S);
    assert_true(result->sampled_ns > 25 * NS_PER_S);
    for (size_t i = 0; i < 2; i++) {
        const struct variant_result *const row = &result->variants[i];
        const struct histogram_digest *const histogram = &machine.snapshot.plots[i].histogram;
        assert_true(row->ns.max < 1.03 * CALL_NS && row->outliers == 0);
        assert_near(row->ns.p99, result->timeline.periods[result->timeline.count - 1].ns[i].p99,
                    0.005 * CALL_NS);
        assert_near(row->ns.mean / CALL_NS, 1, 0.001);
        assert_near(row->cv, 0.02 / sqrt(3), 0.0005);
        uint64_t samples = 0;
        for (size_t bin = 0; bin < histogram->count; bin++)
            samples += histogram->bins[bin].samples;
        assert_int_equal(samples, row->samples);
        assert_int_equal(samples % result->rounds, 0);
    }
}

static double a_second_each(struct simulation *simulation, size_t variant)
{
    return 1e4 * steady(simulation, variant);
}

TEST(slow_calls_stretch_the_window_to_a_verdict_and_keep_a_tail)
{
    watch(a_second_each, (struct script){.cancel_s = 600});
    assert_int_equal(result->rounds, 9);
    assert_near(result->window_ns, result->usage_ns + NS_PER_S / 2, 0.5e9);
    assert_true(result->variants[1].versus[VERSUS_BASELINE].speedup.low > 0.9);
    const struct period_latency last = result->timeline.periods[result->timeline.count - 1].ns[0];
    assert_true(isnan(last.p99) && isnan(result->variants[0].ns.p99));
    assert_near(period_tail(last), 1e9, 0.03e9);
    assert_true(last.max >= last.mean);
}

TEST(a_budget_on_the_p99_stretches_it_to_a_hundred_samples)
{
    prepare(a_second_each, (struct script){.cancel_s = 2000});
    machine.spec.rules.limits.p99_ns = 2e9;
    simulation_run(&machine);
    assert_in_range(result->variants[0].samples, P99_SAMPLES, 120);
    assert_near(result->variants[0].ns.p99, 1.02e9, 0.01e9);
}

TEST(a_watch_that_ends_leaves_its_window_unless_that_is_the_whole_case)
{
    watch(with_a_neighbour, (struct script){.unwatch_s = 30});
    assert_int_equal(result->stop, STOP_PRECISE);
    assert_int_equal(result->window_ns, 10 * NS_PER_S);
    assert_true(result->variants[0].ns.max < 1.03 * CALL_NS);

    watch(steady, (struct script){.unwatch_s = 5});
    assert_int_equal(result->window_ns, 0);
    assert_int_equal(result->usage_ns, result->sampled_ns);
}

TEST(a_late_watch_keeps_the_earlier_rounds_until_it_has_its_own)
{
    static const struct {
        double cancel_s;
        int window_s;
    } cases[] = {{4.5, 0}, {12.5, 13}, {15.5, 10}};
    for (size_t i = 0; i < 3; i++) {
        prepare(steady, (struct script){5.2, .cancel_s = cases[i].cancel_s});
        machine.spec.rules.min_ns = machine.spec.rules.max_ns = 15 * NS_PER_S;
        simulation_run(&machine);
        assert_int_equal(result->window_ns, cases[i].window_s * NS_PER_S);
        assert_int_equal(result->usage_ns == result->sampled_ns, i < 2);
    }
}

TEST(a_pause_is_no_part_of_the_span)
{
    watch(steady, (struct script){.pause_s = 20.5, .cancel_s = 83});
    assert_int_equal(result->window_ns, 10 * NS_PER_S);
    assert_true(result->sampled_ns < 24 * NS_PER_S);
}

static struct {
    size_t count;
    double least_end_ns, most_end_ns;
    char steps[8192];
} told;

static void note_progress(struct simulation *simulation)
{
    if (!result->start.is_slow)
        return;
    told.count++;
    text_append(told.steps, sizeof told.steps, "%s\n", remark_on_progress(result).text);
    if (result->start.step < START_WARMING || simulation->calls[0] == 0)
        return;
    told.least_end_ns = fmin(told.least_end_ns, simulation->now_ns + result->start.left_ns);
    told.most_end_ns = fmax(told.most_end_ns, simulation->now_ns + result->start.left_ns);
}

static void start(double (*call_ns)(struct simulation *, size_t), double verify_ns)
{
    simulation_init(&machine, 1, call_ns);
    machine.verify_ns = verify_ns;
    machine.on_publish = note_progress;
    memset(&told, 0, sizeof told);
    told.least_end_ns = told.most_end_ns = NAN;
    simulation_run(&machine);
}

static double four_seconds_each(struct simulation *simulation, size_t variant)
{
    return 4 * a_second_each(simulation, variant);
}

TEST(a_slow_start_tells_its_steps_and_when_it_will_end)
{
    start(four_seconds_each, 4e9);
    assert_contains(told.steps, "verifying second, 2 of 2; about ");
    assert_contains(told.steps, "warming up first, 1 of 2; about ");
    assert_contains(told.steps, "timing round 1 of 8; about ");
    assert_contains(told.steps, "timing round 8 of 8; about ");
    assert_contains(told.steps, "verifying again second, 2 of 2; about 00:0");
    assert_near(told.least_end_ns / machine.now_ns, 1, 0.05);
    assert_near(told.most_end_ns / machine.now_ns, 1, 0.05);
    assert_false(result->start.is_slow);
}

TEST(a_slow_check_of_a_quick_call_is_no_slow_start)
{
    start(steady, 0.3e9);
    assert_int_equal(told.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_seconds_after_a_neighbour_no_figure_shows_it),
        cmocka_unit_test(slow_calls_stretch_the_window_to_a_verdict_and_keep_a_tail),
        cmocka_unit_test(a_budget_on_the_p99_stretches_it_to_a_hundred_samples),
        cmocka_unit_test(a_watch_that_ends_leaves_its_window_unless_that_is_the_whole_case),
        cmocka_unit_test(a_late_watch_keeps_the_earlier_rounds_until_it_has_its_own),
        cmocka_unit_test(a_pause_is_no_part_of_the_span),
        cmocka_unit_test(a_slow_start_tells_its_steps_and_when_it_will_end),
        cmocka_unit_test(a_slow_check_of_a_quick_call_is_no_slow_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
