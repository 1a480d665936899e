/* Each CPU's load, the load of other programs, and their names, on described machines. */
#include "base/text.h"
#include "machine/usage.h"
#include "support/tree.h"

enum { SELF = 500, CHILD = 501, HOG = 900 };

/* In ticks. CPU 1 measures. */
static void write_cpus(struct tree *tree, int second, int busy_0, int busy_1)
{
    const int all = 100 * second;
    tree_print(
        tree, "proc/stat", "cpu  %d 0 0 %d 0 0 0 0\ncpu0 %d 0 0 %d 0 0 0 0\ncpu1 %d 0 0 %d 0 0 0 0",
        busy_0 + busy_1, 2 * all - busy_0 - busy_1, busy_0, all - busy_0, busy_1, all - busy_1);
}

static void write_hog(struct tree *tree, const char *name, int ticks, int cpu)
{
    tree_write_process(tree, "proc/900",
                       (struct tree_process){HOG, name, 'R', .ticks = ticks, .cpu = cpu});
}

static void write_own(struct tree *tree, int ticks, int child_ticks)
{
    const struct tree_process self = {SELF, "loraprof", 'R', .ticks = ticks};
    tree_write_process(tree, "proc/self", self);
    tree_write_process(tree, "proc/500", self);
    tree_write(tree, "proc/self/task/500/children", "");
    tree_write(tree, "proc/self/task/502/children", "501 ");
    tree_write_process(tree, "proc/501",
                       (struct tree_process){CHILD, "loraprof", 'R', SELF, child_ticks, .cpu = 1});
}

static void begin(struct tree *tree)
{
    tree->cpu = 1;
    write_cpus(tree, 0, 0, 0);
    write_own(tree, 0, 0);
    tree_open(tree, NULL);
    monitor_begin_span(tree->monitor, 0);
}

/* As the engine words it for a case that lost half of its time. */
static const char *described(struct conditions conditions)
{
    static char text[512];
    usage_note(&conditions, (struct usage){NS_PER_S / 2, .involuntary_switches = 99}, NS_PER_S);
    conditions_describe(&conditions, text, sizeof text);
    return text;
}

TREE_TEST(each_of_many_cpus_has_its_load_and_an_offline_one_none)
{
    static char text[16384];
    struct machine_readings readings;
    for (int second = 0; second < 2; second++) {
        text_copy(text, sizeof text, "cpu  0 0 0 0 0 0 0 0\n");
        for (int cpu = 0; cpu < 256; cpu++)
            if (cpu != 7)
                text_append(text, sizeof text, "cpu%d %d 0 0 %d 0 0 0 0\n", cpu, second * cpu,
                            second * (255 - cpu));
        text_append(text, sizeof text, "cpu99999 1 0 0 0 0 0 0 0\n");
        file_write(tree->root.text, "proc/stat", text);
        readings = second ? tree_poll(tree) : tree_open(tree, NULL);
        assert_int_equal(readings.cpus.count, 256);
        assert_true(isnan(readings.cpus.busy[7]));
        assert_int_equal(isnan(readings.cpus.busy[8]) != 0, second == 0);
    }
    assert_near(readings.cpus.busy[51], 0.2, 1e-6);
    assert_near(readings.cpus.busy[255], 1, 0);
}

TREE_TEST(our_own_load_and_our_children_s_are_not_laid_to_others)
{
    begin(tree);
    write_cpus(tree, 1, 2, 100);
    write_own(tree, 2, 100);
    struct machine_readings readings = tree_poll(tree);
    assert_near(readings.other_load.value, 0, 1e-9);
    assert_near(readings.own_cpus, 1.02, 1e-9);

    /* The child ends, and its time passes to us. */
    write_cpus(tree, 2, 4, 150);
    tree_remove(tree, "proc/501");
    tree_write(tree, "proc/self/task/502/children", "");
    tree_write_process(
        tree, "proc/self",
        (struct tree_process){SELF, "loraprof", 'R', .ticks = 4, .children_ticks = 150});
    assert_near(tree_poll(tree).other_load.value, 0, 1e-9);

    write_cpus(tree, 3, 4, 250);
    tree_remove(tree, "proc/self/task");
    readings = tree_poll(tree);
    assert_no_reading(&readings.other_load, "own load is unknown");
}

/* For two seconds it takes half of the case's CPU, or all of the other one. */
static struct machine_readings run_beside(struct tree *tree, const char *name, int cpu)
{
    struct machine_readings readings;
    begin(tree);
    for (int second = 1; second <= 2; second++) {
        write_cpus(tree, second, cpu ? 0 : 100 * second, 100 * second);
        write_own(tree, 0, (cpu ? 50 : 100) * second);
        write_hog(tree, name, 7000 + (cpu ? 50 : 100) * second, cpu);
        readings = tree_poll(tree);
    }
    return readings;
}

TREE_TEST(a_neighbour_is_named_and_blamed_only_on_the_case_s_cpu)
{
    struct machine_readings readings = run_beside(tree, "ffmpeg", 1);
    assert_int_equal(readings.neighbour_count, 1);
    assert_near(readings.neighbours[0].cpus, 0.5, 1e-9);
    assert_string_equal(described(monitor_end_span(tree->monitor, 0)),
                        "other tasks had its CPU for 50% of the time, among them ffmpeg (pid 900)");

    readings = run_beside(tree, "loraprof", 0);
    assert_string_equal(readings.neighbours[0].name, "another loraprof");
    assert_int_equal(readings.neighbours[0].pid, HOG);
    assert_int_equal(monitor_end_span(tree->monitor, 0).intruder.pid, 0);
}

TREE_TEST(a_name_cannot_shift_the_fields_or_reach_the_terminal)
{
    const struct machine_readings readings = run_beside(tree, "a) R 1 (\033[2J\n\x9b", 1);
    assert_string_equal(readings.neighbours[0].name, "a) R 1 (?[2J??");
    assert_near(readings.neighbours[0].cpus, 0.5, 1e-9);
}

TREE_TEST(a_short_case_looks_as_it_ends_but_only_if_it_was_preempted)
{
    for (int is_preempted = 0; is_preempted < 2; is_preempted++) {
        begin(tree);
        write_hog(tree, "make", 5, 1);
        tree_write(tree, "proc/77/stat", "77 (cut short) R 1");
        tree_write(tree, "proc/78/stat", "78 ) R (");
        monitor_note_preemption(tree->monitor, 0, is_preempted);
        assert_int_equal(monitor_end_span(tree->monitor, 0).intruder.pid, is_preempted ? HOG : 0);
    }
}

TREE_TEST(a_process_is_found_by_a_thread_on_the_case_s_cpu)
{
    begin(tree);
    monitor_note_preemption(tree->monitor, 0, true);
    tree_write_process(tree, "proc/900/task/907",
                       (struct tree_process){907, "pool", 'R', .cpu = 1});
    for (int second = 1; second <= 2; second++) {
        tree_write_process(
            tree, "proc/900",
            (struct tree_process){HOG, "python3", 'S', .ticks = 20 * second, .other_threads = 8});
        tree_poll(tree);
    }
    assert_contains(described(monitor_end_span(tree->monitor, 0)), "python3 (pid 900)");
}

TREE_TEST(load_from_outside_a_container_is_said_to_be_unseen)
{
    begin(tree);
    monitor_note_preemption(tree->monitor, 0, true);
    for (int second = 1; second <= 2; second++) {
        write_cpus(tree, second, 0, 100 * second);
        write_own(tree, 0, 50 * second);
        assert_int_equal(tree_poll(tree).are_neighbours_unseen, second == 2);
    }
    assert_contains(described(monitor_end_span(tree->monitor, 0)), "outside this container");
}

/* A thousand processes take four seconds of the budget to read. */
TREE_TEST(many_processes_are_read_seldom_and_a_known_neighbour_needs_no_scan)
{
    for (int pid = 1000; pid < 2000; pid++) {
        char folder[32];
        text_format(folder, sizeof folder, "proc/%d", pid);
        tree_write_process(tree, folder, (struct tree_process){pid, "sleep", 'S', .ticks = 9});
    }
    begin(tree);
    int named_at = 0;
    for (int second = 1; second <= 14; second++) {
        /* At first the load is another's, who cannot be seen. */
        write_cpus(tree, second, 100 * second, 0);
        if (second > 2)
            write_hog(tree, "late", 100 * second, 0);
        if (second > 6)
            tree_write_process(tree, "proc/901",
                               (struct tree_process){901, "small", 'R', .ticks = 10 * second});
        const size_t count = tree_poll(tree).neighbour_count;
        assert_true(count <= 1);
        named_at = named_at == 0 && count == 1 ? second : named_at;
    }
    assert_int_equal(named_at, 7);
}

TREE_TEST(a_rolling_span_forgets_its_disturbances_with_the_tenth_slice)
{
    tree_write(tree, "sys/class/hwmon/hwmon0/name", "k10temp");
    tree_write(tree, "sys/class/hwmon/hwmon0/temp1_input", "90000");
    run_beside(tree, "ffmpeg", 1);
    tree_write(tree, "proc/stat", "cpu  200 0 0 200 0 0 0 300\ncpu1 200 0 0 0 0 0 0 300");
    tree_remove(tree, "proc/900");
    tree_poll(tree);
    tree_write(tree, "sys/class/hwmon/hwmon0/temp1_input", "50000");
    for (int slice = 1; slice <= ROLLING_SLICES; slice++) {
        const struct conditions before = monitor_peek_span(tree->monitor, 0);
        assert_int_equal(before.disturbances, DISTURBED_BY_HEAT | DISTURBED_BY_STEAL);
        assert_int_equal(before.intruder.pid, HOG);
        monitor_roll_span(tree->monitor, 0);
        tree_print(tree, "proc/stat", "cpu  200 0 0 200 0 0 0 300\ncpu1 200 0 0 %d 0 0 0 300",
                   100 * slice);
        tree_poll(tree);
    }
    const struct conditions after = monitor_end_span(tree->monitor, 0);
    assert_int_equal(after.disturbances, 0);
    assert_int_equal(after.intruder.pid, 0);
    assert_near(after.temp_c, 50, 0);
    assert_near(after.steal, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(each_of_many_cpus_has_its_load_and_an_offline_one_none),
        tree_test(our_own_load_and_our_children_s_are_not_laid_to_others),
        tree_test(a_neighbour_is_named_and_blamed_only_on_the_case_s_cpu),
        tree_test(a_name_cannot_shift_the_fields_or_reach_the_terminal),
        tree_test(a_short_case_looks_as_it_ends_but_only_if_it_was_preempted),
        tree_test(a_process_is_found_by_a_thread_on_the_case_s_cpu),
        tree_test(load_from_outside_a_container_is_said_to_be_unseen),
        tree_test(many_processes_are_read_seldom_and_a_known_neighbour_needs_no_scan),
        tree_test(a_rolling_span_forgets_its_disturbances_with_the_tenth_slice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
