#include <stdatomic.h>

#include "base/text.h"
#include "base/thread.h"
#include "support/tree.h"

#define PACKAGE_INPUT "sys/class/hwmon/hwmon3/temp1_input"

static void open_laptop(struct tree *tree)
{
    tree_unpack(tree, "intel_laptop");
    tree_open(tree, NULL);
}

static void write_cpu_file(struct tree *tree, int cpu, const char *name, int value)
{
    char path[128];
    text_format(path, sizeof path, "sys/devices/system/cpu/cpu%d/%s", cpu, name);
    tree_print(tree, path, "%d", value);
}

static void assert_conditions(struct conditions conditions, double highest, const char *thermal)
{
    assert_near(conditions.temp_c, highest, 0);
    assert_string_equal(thermal_name(conditions.thermal), thermal);
}

static struct conditions span_between(struct tree *tree, const char *first, const char *last)
{
    tree_write(tree, PACKAGE_INPUT, first);
    monitor_begin_span(tree->monitor, 0);
    tree_write(tree, PACKAGE_INPUT, last);
    return monitor_end_span(tree->monitor, 0);
}

TEST(a_sysroot_must_be_a_folder)
{
    struct monitor_config config = {.sysroot = SOURCE_DIR "/LICENSE", .clock = &system_clock};
    struct error error;
    assert_null(monitor_open(&config, &error));
    assert_contains(error.message, "LICENSE' is not a folder");
}

TREE_TEST(a_span_is_invalid_when_unsteady_or_hot)
{
    open_laptop(tree);
    assert_conditions(span_between(tree, "60000", "62750"), 62.75, "valid");
    assert_conditions(span_between(tree, "63000", "60000"), 63, "invalid");
    assert_conditions(span_between(tree, "80000", "80000"), 80, "valid");
    assert_conditions(span_between(tree, "80000", "80500"), 80.5, "invalid");
    assert_conditions(span_between(tree, "50000", "50000"), 50, "valid");
}

TREE_TEST(polls_reach_the_open_spans_only)
{
    open_laptop(tree);
    monitor_begin_span(tree->monitor, 0);
    assert_conditions(monitor_peek_span(tree->monitor, 0), 67, "valid");
    tree_write(tree, PACKAGE_INPUT, "85000");
    assert_int_equal(tree_poll(tree).band, BAND_HOT);
    tree_write(tree, PACKAGE_INPUT, "67000");
    monitor_begin_span(tree->monitor, 1);
    tree_poll(tree);
    assert_int_equal(monitor_peek_span(tree->monitor, 2).thermal, THERMAL_UNKNOWN);
    assert_conditions(monitor_end_span(tree->monitor, 0), 85, "invalid");
    assert_conditions(monitor_end_span(tree->monitor, 1), 67, "valid");
}

TREE_TEST(a_span_without_readings_is_unknown_unless_it_was_throttled)
{
    write_cpu_file(tree, 0, "thermal_throttle/package_throttle_count", 57);
    tree_open(tree, NULL);
    monitor_begin_span(tree->monitor, 0);
    monitor_begin_span(tree->monitor, 1);
    const struct conditions quiet = monitor_end_span(tree->monitor, 0);
    assert_true(isnan(quiet.temp_c));
    assert_string_equal(thermal_name(quiet.thermal), "unknown");
    write_cpu_file(tree, 0, "thermal_throttle/package_throttle_count", 58);
    assert_int_equal(monitor_end_span(tree->monitor, 1).thermal, THERMAL_INVALID);
}

static bool is_throttled_by(struct tree *tree, int cpu, const char *counter, int count)
{
    monitor_begin_span(tree->monitor, 0);
    write_cpu_file(tree, cpu, counter, count);
    return monitor_end_span(tree->monitor, 0).disturbances == DISTURBED_BY_THROTTLING;
}

TREE_TEST(throttling_counts_on_any_package_and_on_nearby_cores)
{
    for (int cpu = 0; cpu < 200; cpu++) {
        write_cpu_file(tree, cpu, "topology/physical_package_id", cpu / 100);
        write_cpu_file(tree, cpu, "thermal_throttle/core_throttle_count", 3);
        write_cpu_file(tree, cpu, "thermal_throttle/package_throttle_count", 9);
    }
    tree_remove(tree, "sys/devices/system/cpu/cpu41");
    tree->cpu = 40;
    assert_near(tree_open(tree, NULL).throttlings_before, 21, 0);

    assert_false(is_throttled_by(tree, 41, "thermal_throttle/core_throttle_count", 3));
    assert_false(is_throttled_by(tree, 150, "thermal_throttle/core_throttle_count", 4));
    assert_true(is_throttled_by(tree, 40, "thermal_throttle/core_throttle_count", 4));
    assert_true(is_throttled_by(tree, 100, "thermal_throttle/package_throttle_count", 11));
    assert_near(tree_poll(tree).throttlings.value, 3, 0);
}

TREE_TEST(contention_comes_from_the_last_interval_alone)
{
    tree_unpack(tree, "bare_vm");
    struct machine_readings readings = tree_open(tree, NULL);
    assert_no_reading(&readings.steal, "waiting");
    assert_no_reading(&readings.pressure, "waiting");

    tree_write(tree, "proc/stat", "cpu  52100 40 9120 610050 300 0 210 7430 70 0\ncpu0 1 2 3");
    tree_write(tree, "proc/pressure/cpu", "some avg10=9.00 total=48461930\nfull total=7");
    tree->now_ns += NS_PER_S;
    readings = tree_poll(tree);
    assert_near(readings.steal.value, 0.15, 1e-12);
    assert_near(readings.busy.value, 0.6, 1e-12);
    assert_near(readings.pressure.value, 0.125, 1e-12);

    readings = tree_poll(tree);
    assert_no_reading(&readings.steal, "stands still");
    assert_near(readings.pressure.value, 0, 0);
}

TREE_TEST(broken_counters_give_no_share)
{
    tree_unpack(tree, "bare_vm");
    tree_open(tree, NULL);
    tree_write(tree, "proc/stat", "cpu  53000 40 9100 610000 300 0 210");
    tree_write(tree, "proc/pressure/cpu", "some total=5");
    struct machine_readings readings = tree_poll(tree);
    assert_no_reading(&readings.steal, "not reported");
    assert_no_reading(&readings.pressure, "backwards");

    tree_write(tree, "proc/stat", "cpu  54000 40 9100 610000 300 0 210 9000 0 0");
    tree_remove(tree, "proc/pressure");
    readings = tree_poll(tree);
    assert_no_reading(&readings.steal, "waiting");
    assert_no_reading(&readings.pressure, "not reported");
}

TREE_TEST(history_keeps_the_newest_values)
{
    open_laptop(tree);
    struct machine_readings readings;
    for (int second = 1; second <= 300; second++) {
        tree_print(tree, PACKAGE_INPUT, "%d", second * 250);
        readings = tree_poll(tree);
    }
    assert_int_equal(readings.polls, 301);
    assert_int_equal(readings.temperature.history_count, MONITOR_HISTORY);
    assert_near((double)readings.temperature.history[0], 15.25, 0);
    assert_near((double)readings.temperature.history[MONITOR_HISTORY - 1], 75, 0);
}

struct worker {
    pthread_t thread;
    struct monitor *monitor;
    size_t span;
    bool all_valid;
};

/* Runs cases until the monitor's own thread has polled. */
static void *run_cases(void *argument)
{
    struct worker *const worker = argument;
    struct machine_readings readings;
    do {
        monitor_begin_span(worker->monitor, worker->span);
        clock_sleep(NS_PER_MS);
        worker->all_valid &= monitor_peek_span(worker->monitor, worker->span).temp_c == 67;
        worker->all_valid &=
            monitor_end_span(worker->monitor, worker->span).thermal == THERMAL_VALID;
        monitor_read(worker->monitor, &readings);
    } while (readings.polls < 2);
    return NULL;
}

TREE_TEST(workers_share_a_monitor_that_polls_by_itself)
{
    struct worker workers[TREE_SPANS];
    open_laptop(tree);
    require(monitor_start(tree->monitor, &tree->error));
    for (size_t i = 0; i < TREE_SPANS; i++) {
        workers[i] = (struct worker){.monitor = tree->monitor, .span = i, .all_valid = true};
        require(thread_start(&workers[i].thread, "test", run_cases, &workers[i], &tree->error));
    }
    for (size_t i = 0; i < TREE_SPANS; i++) {
        pthread_join(workers[i].thread, NULL);
        assert_true(workers[i].all_valid);
    }
}

static void count_call(void *calls, const struct sensor_snapshot *sensors)
{
    (void)sensors;
    atomic_fetch_add((atomic_uint *)calls, 1);
}

TREE_TEST(an_idle_monitor_polls_but_does_not_tick)
{
    atomic_uint calls = 0;
    const struct monitor_config config = {.sysroot = tree->root.text,
                                          .clock = &system_clock,
                                          .listen = count_call,
                                          .context = &calls};
    struct monitor *const monitor = monitor_open(&config, &tree->error);
    require(monitor && monitor_start(monitor, &tree->error));
    while (atomic_load(&calls) < 2)
        clock_sleep(NS_PER_MS);
    struct machine_readings readings;
    monitor_read(monitor, &readings);
    monitor_close(monitor);
    assert_true(readings.polls >= 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sysroot_must_be_a_folder),
        tree_test(a_span_is_invalid_when_unsteady_or_hot),
        tree_test(polls_reach_the_open_spans_only),
        tree_test(a_span_without_readings_is_unknown_unless_it_was_throttled),
        tree_test(throttling_counts_on_any_package_and_on_nearby_cores),
        tree_test(contention_comes_from_the_last_interval_alone),
        tree_test(broken_counters_give_no_share),
        tree_test(history_keeps_the_newest_values),
        tree_test(workers_share_a_monitor_that_polls_by_itself),
        tree_test(an_idle_monitor_polls_but_does_not_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
