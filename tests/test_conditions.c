/* What spans gather, and which of it counts as a disturbance. */
#include "base/arena.h"
#include "base/sizes.h"
#include "base/text.h"
#include "machine/usage.h"
#include "support/tree.h"

#define CPUS "sys/devices/system/cpu/"
#define PACKAGE_INPUT "sys/class/hwmon/hwmon3/temp1_input"

static void begin_on(struct tree *tree, const char *machine)
{
    if (machine)
        tree_unpack(tree, machine);
    tree_open(tree, NULL);
    monitor_begin_span(tree->monitor, 0);
}

static struct conditions end_after(struct tree *tree, int64_t ms)
{
    tree->now_ns += ms * NS_PER_MS;
    return monitor_end_span(tree->monitor, 0);
}

static void assert_disturbed(struct conditions conditions, unsigned disturbances, const char *words)
{
    char text[512];
    conditions_describe(&conditions, text, sizeof text);
    assert_string_equal(text, words);
    assert_int_equal(conditions.disturbances, disturbances);
}

/* The list ends with 0. */
static struct conditions run_at(struct tree *tree, const int *mhz)
{
    begin_on(tree, "intel_laptop");
    for (; *mhz; mhz++) {
        tree_print(tree, CPUS "cpu0/cpufreq/scaling_cur_freq", "%d000", *mhz);
        tree_tick(tree);
    }
    return end_after(tree, 0);
}

static void write_times(struct tree *tree, int busy, int stolen)
{
    tree_print(tree, "proc/stat",
               "cpu  %d 0 0 %d 0 0 0 %d 0 0\ncpu1 %d 0 0 0 0 0 0 %d 0 0\ncpu10 0 0 0 9 0 0 0 0 0 0",
               busy, 63 * busy, stolen, busy, stolen);
}

static struct conditions steal(struct tree *tree, int busy, int stolen)
{
    tree->cpu = 1;
    write_times(tree, 0, 0);
    begin_on(tree, NULL);
    write_times(tree, busy, stolen);
    return end_after(tree, 0);
}

static void write_status(struct tree *tree, const char *file, int peak_mib, int mib)
{
    tree_print(tree, file, "VmPeak:\t9999999 kB\nVmHWM:\t%8d kB\nVmRSS:\t%8d kB", peak_mib * 1024,
               mib * 1024);
}

TREE_TEST(ticks_reach_the_listener_but_not_the_readings)
{
    begin_on(tree, "intel_laptop");
    assert_int_equal(tree->sensors_count, 1);
    tree_write(tree, PACKAGE_INPUT, "84000");
    tree_write(tree, CPUS "cpu0/cpufreq/scaling_cur_freq", "800000");
    assert_near(tree_tick(tree).celsius, 67, 0);
    assert_near(tree->sensors.mhz, 800, 0);
    const struct machine_readings readings = tree_poll(tree);
    assert_near(tree->sensors.celsius, 84, 0);
    assert_int_equal(tree->sensors_count, 3);
    assert_int_equal(readings.polls, 2);
    assert_int_equal(readings.frequency.history_count, 2);
    assert_disturbed(end_after(tree, 0), DISTURBED_BY_HEAT,
                     "the temperature reached 84.0 C, with a standard deviation of 9.8 C");
}

TREE_TEST(the_clock_is_that_of_the_followed_cpu)
{
    tree_unpack(tree, "android_big_little");
    tree->cpu = 7;
    struct machine_readings readings = tree_open(tree, NULL);
    assert_near(readings.frequency.value, 2227.2, 1e-9);
    assert_near(readings.policy.max_mhz, 3187.2, 1e-9);
    assert_int_equal(readings.policy.boost, BOOST_UNKNOWN);

    tree_unpack(tree, "intel_laptop");
    readings = tree_open(tree, NULL);
    assert_string_equal(readings.frequency.source, "cpufreq of CPU 0");
    assert_string_equal(readings.policy.governor, "powersave");
    assert_string_equal(readings.policy.driver, "intel_pstate");
    assert_int_equal(readings.policy.boost, BOOST_ON);
    tree_write(tree, CPUS "intel_pstate/no_turbo", "1");
    assert_int_equal(tree_poll(tree).policy.boost, BOOST_OFF);

    tree_unpack(tree, "bogus_values");
    readings = tree_open(tree, NULL);
    assert_no_reading(&readings.frequency, "no valid reading");
}

TREE_TEST(only_a_lasting_fall_of_the_clock_disturbs)
{
    const struct conditions rising = run_at(tree, (int[]){800, 800, 800, 4000, 4000, 4000, 0});
    assert_disturbed(rising, 0, "");
    assert_near(rising.mean_mhz, 2400, 1e-9);
    assert_near(rising.least_mhz, 800, 0);
    assert_disturbed(run_at(tree, (int[]){4000, 4000, 4000, 900, 900, 4000, 0}), 0, "");
    assert_disturbed(run_at(tree, (int[]){4700, 4700, 3000, 3000, 3000, 3000, 0}), 0, "");
    assert_disturbed(run_at(tree, (int[]){4000, 4000, 4000, 3700, 3700, 3700, 0}), 0, "");
    assert_disturbed(run_at(tree, (int[]){4000, 4000, 4000, 3000, 3100, 3000, 4000, 0}),
                     DISTURBED_BY_CLOCK, "the clock fell from 4000 to 3100 MHz");
    assert_near(run_at(tree, (int[]){0}).mean_mhz, 3104.211, 1e-9);
}

TREE_TEST(steal_is_read_for_the_case_s_cpu_and_a_few_ticks_are_ignored)
{
    assert_disturbed(steal(tree, 86, 14), DISTURBED_BY_STEAL,
                     "the hypervisor took 14% of the time, for work that cannot be seen from here");
    assert_disturbed(steal(tree, 960, 40), 0, "");
    assert_disturbed(steal(tree, 7, 3), 0, "");
    assert_true(isnan(steal(tree, 1, 1).steal));
}

TREE_TEST(the_tightest_quota_of_either_version_counts)
{
    tree_unpack(tree, "bare_vm");
    tree_write(tree, "proc/self/cgroup", "0::/pod/job");
    tree_write(tree, "sys/fs/cgroup/pod/cpu.max", "25000 50000");
    tree_write(tree, "sys/fs/cgroup/pod/cpu.stat", "nr_throttled 3\nthrottled_usec 1000");
    tree_write(tree, "sys/fs/cgroup/pod/job/cpu.max", "max 100000");
    begin_on(tree, NULL);
    tree_write(tree, "sys/fs/cgroup/pod/cpu.stat", "nr_throttled 23\nthrottled_usec 501000");
    tree_write(tree, "proc/pressure/cpu", "some total=48411930");
    struct machine_readings readings = tree_poll(tree);
    assert_near(readings.quota_cpus, 0.5, 0);
    assert_near(readings.cgroup_throttled.value, 0.5, 1e-12);
    const struct conditions conditions = end_after(tree, 1000);
    assert_near(conditions.pressure, 0.1, 1e-12);
    assert_disturbed(conditions, DISTURBED_BY_CGROUP,
                     "the cgroup's CPU quota throttled it for 25% of the time");

    tree_remove(tree, "sys/fs/cgroup");
    tree_write(tree, "proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/job");
    tree_write(tree, "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "-1");
    tree_write(tree, "sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000");
    tree_write(tree, "sys/fs/cgroup/cpu/job/cpu.stat", "throttled_time 0");
    readings = tree_open(tree, NULL);
    assert_no_reading(&readings.cgroup_throttled, "no CPU quota");
    tree_write(tree, "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "200000");
    begin_on(tree, NULL);
    tree_write(tree, "sys/fs/cgroup/cpu/job/cpu.stat", "throttled_time 20100000");
    assert_near(tree_poll(tree).cgroup_throttled.value, 0.01, 1e-4);
    assert_disturbed(end_after(tree, 0), 0, "");
}

/* A second of 100 ms periods, in some of which each of `threads` CPUs stalled for `stall_ms`. */
static double stalled_share(struct tree *tree, bool is_v2, int threads, int stall_ms, int periods)
{
    const char *const stat = is_v2 ? "sys/fs/cgroup/cpu.stat" : "sys/fs/cgroup/cpu/cpu.stat";
    const char *const key = is_v2 ? "throttled_usec" : "throttled_time";
    char text[128];
    tree_write(tree, "proc/self/cgroup", is_v2 ? "0::/" : "2:cpu,cpuacct:/");
    text_format(text, sizeof text, "%d%s", threads * (100 - stall_ms) * 1000,
                is_v2 ? " 100000" : "");
    tree_write(tree, is_v2 ? "sys/fs/cgroup/cpu.max" : "sys/fs/cgroup/cpu/cpu.cfs_quota_us", text);
    tree_write(tree, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    text_format(text, sizeof text, "nr_periods 0\nnr_throttled 0\n%s 0", key);
    tree_write(tree, stat, text);
    begin_on(tree, NULL);
    text_format(text, sizeof text, "nr_periods 10\nnr_throttled %d\n%s %d%s", periods, key,
                threads * stall_ms * periods, is_v2 ? "000" : "000000");
    tree_write(tree, stat, text);
    const double share = tree_poll(tree).cgroup_throttled.value;
    assert_near(end_after(tree, 0).cgroup_throttled, share, 1e-12);
    return share;
}

TREE_TEST(a_stall_counts_once_however_many_cpus_it_held)
{
    for (int is_v2 = 0; is_v2 < 2; is_v2++) {
        assert_near(stalled_share(tree, is_v2, 4, 25, 10), 0.25, 1e-9);
        assert_near(stalled_share(tree, is_v2, 1, 25, 10), 0.25, 1e-9);
        assert_near(stalled_share(tree, is_v2, 64, 90, 10), 0.9, 1e-9);
        assert_near(stalled_share(tree, is_v2, 8, 80, 1), 0.08, 1e-9);
    }
}

TREE_TEST(a_wider_quota_that_others_use_up_counts_too)
{
    tree_write(tree, "proc/self/cgroup", "0::/pod/job");
    tree_write(tree, "sys/fs/cgroup/pod/cpu.max", "400000 100000");
    tree_write(tree, "sys/fs/cgroup/pod/cpu.stat", "nr_throttled 0\nthrottled_usec 0");
    tree_write(tree, "sys/fs/cgroup/pod/job/cpu.max", "200000 100000");
    tree_write(tree, "sys/fs/cgroup/pod/job/cpu.stat", "nr_throttled 0\nthrottled_usec 0");
    tree_open(tree, NULL);
    tree_write(tree, "sys/fs/cgroup/pod/cpu.stat", "nr_throttled 10\nthrottled_usec 4000000");
    const struct machine_readings readings = tree_poll(tree);
    assert_near(readings.quota_cpus, 2, 0);
    assert_near(readings.cgroup_throttled.value, 0.5, 1e-9);
}

TREE_TEST(a_pause_is_left_out_and_a_new_beginning_forgets)
{
    tree_unpack(tree, "intel_laptop");
    write_times(tree, 0, 0);
    tree->cpu = 1;
    begin_on(tree, NULL);
    write_times(tree, 49, 1);
    monitor_pause_span(tree->monitor, 0, true);
    write_times(tree, 100, 500);
    tree_write(tree, PACKAGE_INPUT, "90000");
    tree_write(tree, CPUS "cpu0/thermal_throttle/package_throttle_count", "60");
    tree_poll(tree);
    tree_write(tree, PACKAGE_INPUT, "68000");
    monitor_pause_span(tree->monitor, 0, false);
    write_times(tree, 148, 502);
    tree_poll(tree);
    const struct conditions conditions = monitor_peek_span(tree->monitor, 0);
    assert_near(conditions.steal, 0.03, 1e-12);
    assert_near(conditions.temp_c, 68, 0);
    assert_disturbed(conditions, 0, "");

    tree_write(tree, PACKAGE_INPUT, "50000");
    monitor_begin_span(tree->monitor, 0);
    assert_near(end_after(tree, 0).temp_c, 50, 0);
}

TREE_TEST(resident_bytes_are_never_an_earlier_case_s)
{
    write_status(tree, "proc/self/status", 900, 10);
    begin_on(tree, NULL);
    assert_true(isnan(end_after(tree, 0).peak_resident_bytes));

    monitor_begin_span(tree->monitor, 0);
    write_status(tree, "proc/self/status", 900, 100);
    tree_tick(tree);
    write_status(tree, "proc/self/status", 900, 300);
    assert_near(tree_poll(tree).peak_resident_bytes, 900 * MIB, 0);
    assert_near(monitor_peek_span(tree->monitor, 0).peak_resident_bytes, 300 * MIB, 0);
    write_status(tree, "proc/self/status", 950, 10);
    struct conditions conditions = end_after(tree, 0);
    assert_near(conditions.mean_resident_bytes, 200 * MIB, 0);
    assert_near(conditions.peak_resident_bytes, 950 * MIB, 0);

    monitor_begin_span(tree->monitor, 0);
    monitor_follow_child(tree->monitor, 0, 42);
    write_status(tree, "proc/42/status", 70, 60);
    tree_tick(tree);
    tree_remove(tree, "proc/42");
    conditions = end_after(tree, 0);
    assert_near(conditions.mean_resident_bytes, 60 * MIB, 0);
    assert_near(conditions.peak_resident_bytes, 70 * MIB, 0);
}

static unsigned judge(int64_t wall_ms, int64_t cpu_ms, struct usage used)
{
    used.cpu_ns = cpu_ms * NS_PER_MS;
    return usage_disturbances(used, wall_ms * NS_PER_MS);
}

TEST(usage_tells_preemption_from_waiting_and_rounding)
{
    const struct usage switched = {.involuntary_switches = 20};
    assert_int_equal(judge(1000, 900, switched), DISTURBED_BY_PREEMPTION);
    assert_int_equal(judge(1000, 960, switched), 0);
    assert_int_equal(judge(40, 20, switched), 0);
    assert_int_equal(judge(1000, 500, (struct usage){0}), 0);
    assert_int_equal(
        judge(1000, 500, (struct usage){.involuntary_switches = 2, .voluntary_switches = 90}), 0);
    assert_int_equal(judge(10, 10, (struct usage){.minor_faults = 900}), 0);
    assert_int_equal(judge(1000, 1000, (struct usage){.minor_faults = 9000}), 0);
    assert_int_equal(judge(1000, 1000, (struct usage){.major_faults = 100}),
                     DISTURBED_BY_PAGE_FAULTS);
}

TEST(stolen_time_is_not_blamed_on_other_tasks_too)
{
    const struct usage used = {700 * NS_PER_MS, .involuntary_switches = 9, .minor_faults = 20000};
    struct conditions conditions = conditions_unknown();
    usage_note(&conditions, used, NS_PER_S);
    assert_disturbed(conditions, DISTURBED_BY_PREEMPTION | DISTURBED_BY_PAGE_FAULTS,
                     "other tasks had its CPU for 30% of the time; there were 20000 page faults");
    conditions = conditions_unknown();
    conditions.steal = 0.28;
    usage_note(&conditions, used, NS_PER_S);
    assert_int_equal(conditions.disturbances, DISTURBED_BY_PAGE_FAULTS);
}

TEST(usage_counts_this_thread_s_page_faults)
{
    struct arena arena = {0};
    struct error error;
    arena_take(&arena, 1, MIB);
    const struct usage before = usage_now();
    require(arena_map(&arena, &error));
    const struct usage used = usage_between(before, usage_now());
    arena_unmap(&arena);
    assert_true(used.minor_faults > 0);
    assert_int_equal(usage_sum(used, used).minor_faults, 2 * used.minor_faults);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(ticks_reach_the_listener_but_not_the_readings),
        tree_test(the_clock_is_that_of_the_followed_cpu),
        tree_test(only_a_lasting_fall_of_the_clock_disturbs),
        tree_test(steal_is_read_for_the_case_s_cpu_and_a_few_ticks_are_ignored),
        tree_test(the_tightest_quota_of_either_version_counts),
        tree_test(a_stall_counts_once_however_many_cpus_it_held),
        tree_test(a_wider_quota_that_others_use_up_counts_too),
        tree_test(a_pause_is_left_out_and_a_new_beginning_forgets),
        tree_test(resident_bytes_are_never_an_earlier_case_s),
        cmocka_unit_test(usage_tells_preemption_from_waiting_and_rounding),
        cmocka_unit_test(stolen_time_is_not_blamed_on_other_tasks_too),
        cmocka_unit_test(usage_counts_this_thread_s_page_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
