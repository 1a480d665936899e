#include "support/check.h"
#include "support/screen.h"

static struct stage *measured(const char *arguments)
{
    struct stage *const stage = stage_open(arguments);
    stage_measure(stage);
    return stage;
}

static struct case_result *result_of(const struct stage *stage)
{
    return &stage->ui.measuring->snapshot.result;
}

static struct gauge reading(float value)
{
    return (struct gauge){(double)value, "test", .history_count = 1, .history = {value}};
}

TEST(every_view_counts_a_cool_down_down)
{
    static const char *const arguments[] = {"", "--rank 1,2"};
    for (size_t i = 0; i < 2; i++) {
        struct stage *const stage = measured(arguments[i]);
        result_of(stage)->phase = PHASE_COOLING;
        result_of(stage)->cooling = (struct cooling){.left_ns = 42 * NS_PER_S, .celsius = 83};
        stage_assert_shows(stage, "COOLING  from 83 C to 70, 00:42 at most");
        stage_type(stage, "6");
        stage_assert_shows(stage, "COOLING  from 83 C to 70, 00:42 at most");
        stage_close(stage);
    }
}

TEST(a_disturbed_case_names_its_cause)
{
    struct stage *const stage = measured("");
    result_of(stage)->first_disturbances = DISTURBED_BY_HEAT;
    stage_assert_shows(stage, "second try");
    stage_assert_shows(stage, "heat");
    result_of(stage)->first_disturbances = 0;
    result_of(stage)->conditions.disturbances = DISTURBED_BY_PREEMPTION;
    result_of(stage)->conditions.preempted = 0.37;
    stage_assert_shows(stage, "Disturbed: other tasks");
    assert_contains(stage->text, "37%");
    stage_close(stage);
}

TEST(the_clock_power_and_throttling_show_where_they_are_read)
{
    struct stage *const stage = measured("");
    assert_null(strstr(stage_draw(stage, 200, 55, false), "throttle"));
    stage->ui.machine.frequency = reading(3900);
    stage->ui.machine.power = reading(25);
    stage->ui.machine.throttlings = reading(2);
    stage_assert_shows(stage, "3.90 GHz");
    stage_assert_shows(stage, "25.0 W");
    assert_contains(stage->text, "slowed by heat (throttled) 2 times");
    stage_close(stage);
}

TEST(energy_and_counters_show_once_they_are_known)
{
    struct stage *const stage = measured("--workload forward --energy");
    stage_assert_shows(stage, "Energy is measured after sampling.");
    assert_null(strstr(stage->text, "IPC"));
    struct case_result *const result = result_of(stage);
    result->phase = PHASE_METERING;
    stage_assert_shows(stage, "each row runs alone for 1.00 s");
    result->variants[1].energy = (struct energy){22.5, 0.0409, NAN};
    result->variants[1].instructions_per_cycle = 2.71;
    result->idle.watts = 7;
    result->energy_source = ENERGY_RAPL;
    stage_assert_shows(stage, "22.5");
    stage_assert_shows(stage, "40.9 mJ");
    stage_assert_shows(stage, "7.00 W that it reads when idle");
    assert_contains(stage->text, "2.71");
    stage_close(stage);
}

TEST(rows_say_what_they_ran_on)
{
    struct stage *const stage = measured("--workload forward");
    result_of(stage)->variants[1].variant.is_tuned = true;
    stage_assert_shows(stage, "tuned settings");
    result_of(stage)->variants[1].facts.has_real_adapter = true;
    stage_assert_shows(stage, "tuned, your adapter");
    stage_close(stage);
}

TEST(budgets_show_their_outcome_and_what_to_do)
{
    struct stage *stage = stage_open("--workload forward --budget median<1.5ms");
    stage_assert_shows(stage, "median < 1.50 ms: not measured yet");
    stage_measure(stage);
    stage_assert_shows(stage, "median < 1.50 ms: failed, at 1.82 ms");
    stage_assert_shows(stage, "of the RAM limit");
    stage_close(stage);
    stage = measured("--workload forward --rank 2");
    stage_assert_shows(stage, "median < 1.00 ms (default): failed");
    stage_close(stage);
}

TEST(what_a_merge_loses_is_in_sight_at_every_size)
{
    struct stage *const stage = measured("--dtype q4_0");
    struct case_result *const result = result_of(stage);
    result->merge_loss.worst = (struct merge_outcome){0.2, 0.65, 0.0015, 0.997, 0.05};
    stage_assert_shows(stage, "16-bit weights");
    stage_type(stage, "f");
    stage_assert_shows(stage, "Keeps 99.7% merged at 16 bits, 20% into q4_0.");
    stage_close(stage);
}

static void add_period(struct stage *stage, float seconds, float p99_ns, unsigned marks)
{
    struct timeline *const timeline = &result_of(stage)->timeline;
    if (timeline->count == TIMELINE_PERIODS)
        timeline->count = 0;
    struct period *const period = &timeline->periods[timeline->count++];
    *period = (struct period){seconds, 66, NAN, .marks = marks};
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        period->ns[i] = (struct period_latency){1e6F, 1e6F, p99_ns, 5e6F};
    pane_record_snapshot(stage->ui.measuring);
}

TEST(a_watch_plots_its_percentiles_heat_and_events)
{
    struct stage *const stage = measured("--watch");
    add_period(stage, 1, 3e6F, 0);
    result_of(stage)->conditions.disturbances = DISTURBED_BY_PREEMPTION;
    add_period(stage, 2, 3e6F, PERIOD_PREEMPTED);
    result_of(stage)->phase = PHASE_COOLING;
    result_of(stage)->cooling = (struct cooling){.total_ns = 3 * NS_PER_S, .celsius = 84};
    pane_record_snapshot(stage->ui.measuring);
    stage_assert_shows(stage,
                       "newest: ● median 1.00 ms  ● p99 3.00 ms  ● 84°C  ! disturbed  ▓ cooling");
    stage_assert_shows(stage, "┈!┈");
    stage_assert_shows(stage, "▓▓");
    const char *const ascii = stage_draw(stage, 120, 36, true);
    assert_ptr_equal(strchr(ascii, '?'), strstr(ascii, "? Help"));
    for (int size = 1; size < 40; size++)
        stage_draw(stage, 3 * size, 40 - size, false);

    for (int second = 6; second < 2 * WATCH_LOG_MOMENTS; second++)
        add_period(stage, (float)second, 3e6F, 0);
    assert_null(strstr(stage_draw(stage, 120, 36, false), "▓"));
    stage_close(stage);
}

TEST(a_watch_of_slow_calls_plots_the_slowest_and_marks_the_table_s_span)
{
    struct stage *const stage = measured("--watch");
    result_of(stage)->window_ns = 10 * NS_PER_S;
    for (int second = 1; second <= 15; second++)
        add_period(stage, (float)second, NAN, second == 3 ? PERIOD_PREEMPTED : 0);
    stage_assert_shows(stage, "● median 1.00 ms  ● slowest call 5.00 ms  ● 66°C  ━ in the table");
    assert_contains(stage->text, "○ brief stall");
    assert_near(watch_log_window_start(&stage->ui.shown->watch_log, result_of(stage)), 7, 0);
    add_period(stage, 16, 3e6F, 0);
    stage_assert_shows(stage, "● p99 3.00 ms  ● slowest call  ●");
    add_period(stage, 77, 3e6F, PERIOD_PAUSED);
    assert_near(watch_log_window_start(&stage->ui.shown->watch_log, result_of(stage)), 9, 0);
    stage_close(stage);
}

TEST(a_slow_start_shows_its_step_and_the_time_left)
{
    struct stage *const stage = stage_open("--workload forward");
    result_of(stage)->phase = PHASE_WARMING;
    result_of(stage)->start = (struct start_progress){true, START_WARMING, 1, 2, 9e9, 430e9};
    stage_assert_shows(stage, "WARMING UP  2 of 2, about 07:10 left");
    assert_contains(stage->text, "warming up tuned, 2 of 2; about 07:10 to a result");
    result_of(stage)->start = (struct start_progress){true, START_ROUNDS, 0, 8, 9e9, 400e9};
    stage_assert_shows(stage, "SAMPLING  round 1 of 8, about 06:40 left");
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_view_counts_a_cool_down_down),
        cmocka_unit_test(a_disturbed_case_names_its_cause),
        cmocka_unit_test(the_clock_power_and_throttling_show_where_they_are_read),
        cmocka_unit_test(energy_and_counters_show_once_they_are_known),
        cmocka_unit_test(rows_say_what_they_ran_on),
        cmocka_unit_test(budgets_show_their_outcome_and_what_to_do),
        cmocka_unit_test(what_a_merge_loses_is_in_sight_at_every_size),
        cmocka_unit_test(a_watch_plots_its_percentiles_heat_and_events),
        cmocka_unit_test(a_watch_of_slow_calls_plots_the_slowest_and_marks_the_table_s_span),
        cmocka_unit_test(a_slow_start_shows_its_step_and_the_time_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
