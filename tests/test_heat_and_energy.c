#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/check.h"
#include "support/simulation.h"

#define CALL_NS 100e3
#define TICK_NS 100e6

/* A chip that heats while it works and cools while it waits, with a meter that ticks. */
static struct chip {
    double celsius, heating, cooling; /* degrees, and degrees a second */
    double watts[2], idle_watts, joules;
    double battery_watts;
    double vanishes_ns, ticked_ns;
    double hottest_at_work;
    int64_t least_left_ns;
} chip;

static struct simulation machine;

static void pass(double ns, double degrees_per_s, double watts)
{
    chip.celsius += degrees_per_s * ns / 1e9;
    chip.joules += watts * ns / 1e9;
    if (machine.now_ns - chip.ticked_ns < TICK_NS)
        return;
    chip.ticked_ns = machine.now_ns;
    const bool is_gone = chip.vanishes_ns > 0 && machine.now_ns > chip.vanishes_ns;
    seqlock_write(&machine.control.seqlock,
                  &(struct sensor_snapshot){.at_ns = (int64_t)machine.now_ns,
                                            .celsius = is_gone ? (double)NAN : chip.celsius,
                                            .mhz = 3000,
                                            .joules = is_gone ? (double)NAN : chip.joules,
                                            .battery_watts = chip.battery_watts,
                                            .battery_wh = 60,
                                            .source = is_gone ? ENERGY_NONE : ENERGY_RAPL});
}

static double work(struct simulation *simulation, size_t variant)
{
    (void)simulation;
    const double ns = CALL_NS * (double)(1 + variant);
    pass(ns, chip.heating, chip.watts[variant]);
    chip.hottest_at_work = fmax(chip.hottest_at_work, chip.celsius);
    return ns;
}

static void rest(struct simulation *simulation, int64_t ns)
{
    (void)simulation;
    pass((double)ns, -chip.cooling, chip.idle_watts);
}

static void watch_countdown(struct simulation *simulation)
{
    const struct case_result *const result = &simulation->snapshot.result;
    if (result->phase == PHASE_COOLING && result->cooling.left_ns < chip.least_left_ns)
        chip.least_left_ns = result->cooling.left_ns;
}

static void set_up(double celsius, double heating, double cooling)
{
    chip = (struct chip){
        celsius, heating, cooling, {20, 30}, 4, .battery_watts = NAN, .least_left_ns = INT64_MAX};
    simulation_init(&machine, 1, work);
    machine.on_wait = rest;
    machine.on_publish = watch_countdown;
    machine.spec.rules.guard = (struct guard_rules){80, 70, 60 * NS_PER_S};
    machine.spec.rules.min_ns = machine.spec.rules.max_ns = 4 * NS_PER_S;
}

TEST(a_hot_chip_gets_a_pause_that_is_not_counted_as_sampling)
{
    set_up(60, 6, 2);
    const struct case_result *const result = simulation_run(&machine);
    assert_int_equal(result->cooling.pauses, 1);
    assert_false(result->cooling.gave_up);
    assert_true(chip.hottest_at_work < 81.5);
    assert_near((double)result->cooling.total_ns / 1e9, 5.3, 0.5);
    assert_near((double)chip.least_left_ns / 1e9, 60 - 5.3, 0.6);
    assert_near((double)result->sampled_ns / 1e9, 4, 0.05);
    assert_near(result->variants[0].ns.max, CALL_NS, 100);
    unsigned marks = 0;
    for (size_t i = 0; i < result->timeline.count; i++)
        marks += (result->timeline.periods[i].marks & PERIOD_COOLED) != 0;
    assert_int_equal(marks, 1);
}

TEST(a_chip_that_never_cools_is_waited_for_once_and_flagged)
{
    set_up(85, 0, 0);
    const struct case_result *const result = simulation_run(&machine);
    assert_true(result->cooling.gave_up);
    assert_int_equal(result->cooling.pauses, 1);
    assert_near((double)result->cooling.total_ns / 1e9, 60, 0.1);

    simulation_run(&machine);
    assert_true(result->cooling.gave_up);
    assert_int_equal(result->cooling.pauses, 0);
}

TEST(a_sensor_that_vanishes_ends_the_pause)
{
    set_up(85, 0, 0);
    chip.vanishes_ns = 3e9;
    const struct case_result *const result = simulation_run(&machine);
    assert_false(result->cooling.gave_up);
    assert_true(result->cooling.total_ns < 3 * NS_PER_S && result->rounds > 0);
}

TEST(without_a_guard_nothing_pauses)
{
    set_up(85, 0, 0);
    machine.spec.rules.guard.patience_ns = 0;
    assert_int_equal(simulation_run(&machine)->cooling.pauses, 0);
}

static const struct case_result *meter(double battery_watts, double vanishes_ns)
{
    set_up(50, 0, 0);
    chip.battery_watts = battery_watts;
    chip.vanishes_ns = vanishes_ns;
    machine.spec.rules.energy_ns = NS_PER_S;
    return simulation_run(&machine);
}

TEST(each_row_gets_its_own_watts_and_joules_beside_idle_power)
{
    const struct case_result *const result = meter(NAN, 0);
    assert_int_equal(result->energy_source, ENERGY_RAPL);
    assert_near(result->variants[0].energy.watts, 20, 0.1);
    assert_near(result->variants[1].energy.watts, 30, 0.1);
    assert_near(result->variants[0].energy.joules_per_call, 2e-3, 2e-5);
    assert_near(result->variants[1].energy.joules_per_call, 6e-3, 6e-5);
    assert_near(result->idle.watts, 4, 0.1);
    assert_true(isnan(result->idle.joules_per_call) && isnan(result->idle.battery_hours));
}

TEST(battery_hours_come_from_the_whole_machine_and_not_the_package)
{
    assert_near(meter(40, 0)->variants[0].energy.battery_hours, 1.5, 1e-6);
}

TEST(a_meter_that_vanishes_leaves_the_rest_unknown)
{
    const struct case_result *const result = meter(NAN, 5.7e9);
    assert_near(result->variants[0].energy.watts, 20, 0.1);
    assert_true(isnan(result->variants[1].energy.watts) && isnan(result->idle.watts));
    assert_int_equal(result->stop, STOP_PRECISE);
}

TEST(a_counter_that_stands_still_is_not_zero_watts)
{
    set_up(50, 0, 0);
    chip.watts[0] = chip.watts[1] = 0;
    machine.spec.rules.energy_ns = NS_PER_S;
    assert_true(isnan(simulation_run(&machine)->variants[0].energy.watts));
}

/* A group's readings in a row: all counts rise by 1000 cycles, 2500 instructions, 100 and 25. */
static int open_made_up_counter(struct perf_event_attr *event, int group)
{
    (void)event;
    const int file = memfd_create("counter", MFD_CLOEXEC);
    for (uint64_t i = 0; group < 0 && i < 4096; i++) {
        const uint64_t reading[] = {4, 50 * i, 50 * i, 1000 * i, 2500 * i, 100 * i, 25 * i};
        require(write(file, reading, sizeof reading) == sizeof reading);
    }
    lseek(file, 0, SEEK_SET);
    return file;
}

TEST(hardware_counters_reach_the_rows)
{
    set_up(50, 0, 0);
    machine.spec.rules.min_ns = 0;
    machine.open_counter = open_made_up_counter;
    const struct variant_result *const row = &simulation_run(&machine)->variants[1];
    assert_near(row->instructions_per_cycle, 2.5, 1e-9);
    assert_near(row->cache_hit_rate, 0.75, 1e-9);
    assert_near(row->ns.median, 2 * CALL_NS, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hot_chip_gets_a_pause_that_is_not_counted_as_sampling),
        cmocka_unit_test(a_chip_that_never_cools_is_waited_for_once_and_flagged),
        cmocka_unit_test(a_sensor_that_vanishes_ends_the_pause),
        cmocka_unit_test(without_a_guard_nothing_pauses),
        cmocka_unit_test(each_row_gets_its_own_watts_and_joules_beside_idle_power),
        cmocka_unit_test(battery_hours_come_from_the_whole_machine_and_not_the_package),
        cmocka_unit_test(a_meter_that_vanishes_leaves_the_rest_unknown),
        cmocka_unit_test(a_counter_that_stands_still_is_not_zero_watts),
        cmocka_unit_test(hardware_counters_reach_the_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
