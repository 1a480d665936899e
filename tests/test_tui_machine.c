#include "base/sizes.h"
#include "base/text.h"
#include "support/screen.h"
#include "support/tree.h"
#include "tui/input.h"

#define PACKAGE_TEMPERATURE "sys/class/hwmon/hwmon3/temp1_input"

static struct case_result *running(struct stage *stage)
{
    return &stage->ui.measuring->snapshot.result;
}

static void tell(struct stage *stage)
{
    machine_log_update(&stage->ui.machine_log, running(stage), 0, stage->ui.machine.polls);
}

static void measure(struct stage *stage)
{
    stage_measure(stage);
    struct case_result *const result = running(stage);
    for (size_t i = 0; i < result->row_count; i++) {
        const double batch = (double)result->problem.batch;
        result->variants[i].gflops = fmin(8 * batch, 80) / (1 + (double)i / 4);
        result->variants[i].roof = (struct roof){BOUND_MEMORY, "RAM", 0.8, 100, 20, batch / 2};
    }
    tell(stage);
}

static struct stage *open_on(struct tree *tree, const char *machine)
{
    struct stage *const stage = stage_open("--dim 1024");
    static const struct topology topology = {
        "Test CPU", .level_bytes = {48 * KIB, 1280 * KIB, 24 * MIB}, .cpu_count = 6};
    tree_unpack(tree, machine);
    stage->ui.machine = tree_open(tree, NULL);
    machine_log_begin(&stage->ui.machine_log, &topology, tree->root.text);
    measure(stage);
    assert_false(stage_press(stage, '6'));
    return stage;
}

/* A second in which row N took (1 + N) times so long. */
static void pass_second(struct stage *stage, struct tree *tree, float ns, unsigned marks)
{
    struct case_result *const result = running(stage);
    struct period *const period = &result->timeline.periods[result->timeline.count++];
    stage->ui.machine = tree_poll(tree);
    result->elapsed_ns += NS_PER_S;
    *period = (struct period){.seconds = (float)result->elapsed_ns / 1e9F, .marks = marks};
    for (size_t i = 0; i < result->row_count; i++)
        period->ns[i] = (struct period_latency){0, ns * (float)(1 + i), 2 * ns * (float)(1 + i),
                                                3 * ns * (float)(1 + i)};
    tell(stage);
}

static void assert_lacks(struct stage *stage, const char *text)
{
    if (strstr(stage_draw(stage, 200, 55, false), text))
        fail_msg("\"%s\" is in:\n%s", text, stage->text);
}

static int count_dots(struct canvas canvas, unsigned style)
{
    int count = 0;
    for (int i = 0; i < canvas.width * canvas.height; i++)
        count += canvas.cells[i].glyph > 0x2800 && canvas.cells[i].style == style;
    return count;
}

TREE_TEST(a_laptop_shows_its_sensors_and_findings)
{
    struct stage *const stage = open_on(tree, "intel_laptop");
    tree_write(tree, "sys/class/powercap/intel-rapl:0/energy_uj", "21671150");
    pass_second(stage, tree, 1e6F, 0);
    assert_int_equal(stage->ui.measuring->queue.running, 1);
    stage_assert_shows(stage, "CPU temperature 67°C normal");
    stage_assert_shows(stage, "CPU clock 3.10 GHz");
    stage_assert_shows(stage, "Power 25.0 W");
    stage_assert_shows(stage, "L1 48K, L2 1.25M, L3 24M");
    stage_assert_shows(stage, "OpenBLAS 0.3.21, Haswell");
    stage_assert_shows(stage, "Plug in the charger");
    stage_draw(stage, 80, 24, false);
    assert_int_equal(count_dots(stage->canvas, STYLE_BAD), 0);
    assert_null(strstr(stage->text, "no_turbo"));
    stage_press(stage, INPUT_END);
    stage_assert_shows(stage, "echo 1 | sudo tee /sys/devices/system/cpu/intel_pstate/no_turbo");

    tree_write(tree, PACKAGE_TEMPERATURE, "88000");
    pass_second(stage, tree, 1e6F, 0);
    stage_assert_shows(stage, "88°C hot");
    stage_draw(stage, 80, 24, false);
    assert_true(count_dots(stage->canvas, STYLE_BAD) > 0);
    stage_close(stage);
}

TREE_TEST(a_sensor_that_vanishes_keeps_its_plot_and_says_why)
{
    struct stage *const stage = open_on(tree, "raspberry_pi");
    tree_remove(tree, "sys");
    pass_second(stage, tree, 1e6F, 0);
    stage_assert_shows(stage, "CPU temperature unknown");
    assert_contains(stage->text, "the sensor stopped answering");
    stage_close(stage);
}

TREE_TEST(a_virtual_machine_gives_the_room_to_what_it_has)
{
    struct stage *const stage = open_on(tree, "bare_vm");
    for (int second = 1; second <= 2; second++) {
        tree_print(tree, "proc/stat", "cpu  %d 0 0 %d 0 0 0 %d 0 0", 10 * second, 170 * second,
                   20 * second);
        pass_second(stage, tree, 1e6F, 0);
    }
    stage_assert_shows(stage, "Steal time 10.0%");
    stage_assert_shows(stage, "The hypervisor takes 10% of the time");
    stage_assert_shows(stage,
                       "Not read: temperature (no CPU temperature sensor), clock (no cpufreq");
    assert_lacks(stage, "CPU clock");
    assert_lacks(stage, "°C");
    stage_close(stage);
}

TREE_TEST(a_card_goes_before_the_cpu)
{
    struct stage *const stage = open_on(tree, "intel_laptop");
    struct gpu_readings *const gpu = &stage->ui.machine.gpu;
    text_copy(gpu->name, sizeof gpu->name, "Test card");
    gpu->temperature.value = 61;
    gpu->power.value = 350;
    gpu->slowed_by_power.value = 1;
    stage->ui.machine.power.value = 350;
    readings_record(&stage->ui.machine);
    stage_assert_shows(stage, "GPU temperature 61°C");
    stage_assert_shows(stage, "GPU power 350 W");
    stage_assert_shows(stage, "Test card");
    stage_assert_shows(stage, "slowed by power");
    assert_lacks(stage, "Power 350");
    stage_close(stage);
}

static const char *exported(struct stage *stage, const struct tree *tree, char *buffer, size_t size)
{
    const struct export_kind *const kind = &stage->ui.shown->view->own_export;
    const struct path path = path_join(tree->root.text, "out.csv");
    struct error error;
    struct exporter *const exporter = exporter_open(path.text, EXPORT_CSV, true, &error);
    require(exporter && kind->write(stage->ui.shown, exporter, &error));
    require(exporter_close(exporter, &error));
    char *const content = file_read(path.text);
    text_copy(buffer, size, content);
    free(content);
    return buffer;
}

TREE_TEST(latency_keeps_its_place_in_time_through_a_pause)
{
    struct stage *const stage = open_on(tree, "intel_laptop");
    stage_assert_shows(stage, "after its first second");
    pass_second(stage, tree, 1e6F, 0);
    tree_write(tree, PACKAGE_TEMPERATURE, "90000");
    stage->ui.machine = tree_poll(tree);
    tell(stage);
    running(stage)->elapsed_ns += NS_PER_S;
    pass_second(stage, tree, 2e6F, PERIOD_COOLED);
    stage_assert_shows(stage, "fused p50 10.0 ms p99 20.0 ms");
    stage_type(stage, "vv");
    stage_assert_shows(stage, "openblas p50 2.00 ms");

    char text[4096];
    assert_contains(exported(stage, tree, text, sizeof text), "seconds,temp_c,");
    assert_contains(text, ",openblas,1000000,2000000,1\r\n-1,90,");
    assert_contains(text, ",,,,,1\r\n0,90,");
    assert_contains(text, "warm\",openblas,2000000,4000000,1\r\n");

    running(stage)->variants[0].failed = true;
    tell(stage);
    assert_lacks(stage, "p50");
    stage_close(stage);
}

static void assert_each_says(struct stage *stage, const char *text)
{
    ui_log_problems(&stage->ui, running(stage));
    for (const char *key = "16!"; *key; key++) {
        stage_press(stage, *key);
        stage_assert_shows(stage, text);
    }
    stage_press(stage, INPUT_ESCAPE);
}

TREE_TEST(live_the_warnings_and_the_findings_agree_on_a_neighbour)
{
    struct stage *const stage = open_on(tree, "disk_only");
    struct conditions *const conditions = &running(stage)->conditions;
    running(stage)->window_ns = 10 * NS_PER_S;

    /* On another CPU it spoils nothing. */
    stage->ui.machine.other_load.value = 1;
    stage->ui.machine.neighbour_count = 1;
    stage->ui.machine.neighbours[0] = (struct neighbour){77, "gzip", 1};
    ui_log_problems(&stage->ui, running(stage));
    stage_assert_shows(stage, "Other programs keep 1.0 CPUs busy: gzip (pid 77) 1.0");
    stage_assert_shows(stage, "nothing checked spoils");
    assert_int_equal(stage->ui.log.added, 0);

    /* It had the case's CPU, and has ended since. */
    stage->ui.machine.other_load.value = 0;
    stage->ui.machine.neighbour_count = 0;
    conditions->disturbances = DISTURBED_BY_PREEMPTION;
    conditions->intruder = stage->ui.machine.neighbours[0];
    conditions->preempted = 0.48;
    assert_each_says(stage, "77)");
    conditions->preempted = 0.21;
    assert_each_says(stage, "77)");
    stage_assert_shows(stage, "1 thing spoils");
    assert_contains(stage->text, "in the last 10 s: other tasks had its CPU for 21%");
    assert_contains(log_at(&stage->ui.log, 0)->text,
                    "in the last 10 s: other tasks had its CPU for 21%");

    *conditions = conditions_unknown();
    ui_log_problems(&stage->ui, running(stage));
    stage_assert_shows(stage, "nothing checked spoils");
    assert_int_equal(stage->ui.log.added, 1);
    assert_contains(log_at(&stage->ui.log, 0)->text,
                    "48% of the time, among them gzip (pid 77). That has passed");
    stage_press(stage, '1');
    assert_lacks(stage, "Disturbed");
    stage_close(stage);
}

TREE_TEST(two_cpus_or_hundreds_show_their_load_and_which_measures)
{
    struct stage *const stage = open_on(tree, "disk_only");
    struct cpu_loads *const loads = &stage->ui.machine.cpus;
    stage->ui.machine_log.topology.cpus[0].number = 1;
    *loads = (struct cpu_loads){2, {0.37F, 1}};
    for (const char *key = "16"; *key; key++) {
        stage_press(stage, *key);
        loads->count = 2;
        stage_assert_shows(stage, "1◆■■■");
        stage_assert_shows(stage, "┈ 37%");
        loads->count = 256;
        loads->busy[255] = 1;
        stage_assert_shows(stage, "–255");
        stage_assert_shows(stage, "▁▁█");
        assert_contains(stage->text, "◆▁▁");
    }
    stage_close(stage);
}

static void measure_with(struct stage *stage, const char *name, const char *text)
{
    struct error error;
    stage_press(stage, '1');
    require(ui_set_option(stage->ui.shown, name, text, &error));
    stage_press(stage, '1');
    measure(stage);
    stage_press(stage, '6');
}

TREE_TEST(the_roofline_gathers_the_cases_of_one_thread_count)
{
    struct stage *const stage = open_on(tree, "bare_vm");
    const size_t rows = running(stage)->row_count;
    tell(stage);
    assert_int_equal(stage->ui.machine_log.roofs.count, rows);
    measure_with(stage, "--batch", "64");
    assert_int_equal(stage->ui.machine_log.roofs.count, 2 * rows);
    stage_assert_shows(stage, "f32 peak 100");
    stage_assert_shows(stage, "FLOP/B");
    assert_contains(stage->text, "RAM 20.0 GB/s");
    assert_contains(stage->text, "● fused");
    assert_contains(stage->text, "separate  80% RAM");
    assert_contains(stage->text, "◇ batch 1");
    measure_with(stage, "--threads", "2");
    assert_lacks(stage, "◇");
    assert_contains(stage_draw(stage, 80, 24, false), "2 threads");

    for (size_t rank = 1; rank < ROOF_POINTS; rank++) {
        running(stage)->problem.rank = rank;
        tell(stage);
    }
    assert_int_equal(stage->ui.machine_log.roofs.count, ROOF_POINTS);
    assert_int_equal(stage->ui.machine_log.roofs.newest, ROOF_POINTS - rows);
    stage_close(stage);
}

static bool overlap(struct rect a, struct rect b)
{
    return !rect_is_empty(a) && !rect_is_empty(b) && a.x < b.x + b.width && b.x < a.x + a.width &&
           a.y < b.y + b.height && b.y < a.y + a.height;
}

static void assert_tiles(const struct pane *pane, int width, int height)
{
    struct rect places[MAX_PANELS] = {{0}};
    pane->view->lay_out(pane, (struct rect){0, 0, width, height}, places);
    int area = 0;
    for (size_t i = 0; panel_exists(&pane->view->panels[i]); i++) {
        const struct rect place = places[i];
        require(place.x + place.width <= width && place.y + place.height <= height);
        require(!rect_is_empty(place) || width < 80 || height < 22);
        area += place.width * place.height;
        for (size_t j = 0; j < i; j++)
            require(!overlap(place, places[j]));
    }
    assert_int_equal(area, width * height);
}

TREE_TEST(every_size_is_tiled_and_drawn)
{
    struct stage *const stage = open_on(tree, "intel_laptop");
    for (int second = 0; second < 40; second++)
        pass_second(stage, tree, 1e6F * (float)(1 + second % 7), second % 9 ? 0 : PERIOD_PAUSED);
    stage->ui.machine.cpus.count = 48;
    for (int width = 1; width <= 300; width++)
        for (int height = 1; height <= 100; height++)
            assert_tiles(stage->ui.shown, width, height);
    for (int zooms = 0; zooms < 6; zooms++, stage_press(stage, 'z')) {
        for (int width = 1; width <= 300; width += 1 + width / 8) {
            for (int height = 1; height <= 100; height += 1 + height / 3) {
                const char *text = stage_draw(stage, width, height, true);
                for (; *text; text++)
                    require(*text > 0 && (*text != '?' || text[1] == ' ' || width < 5));
            }
        }
    }
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(a_laptop_shows_its_sensors_and_findings),
        tree_test(a_sensor_that_vanishes_keeps_its_plot_and_says_why),
        tree_test(a_virtual_machine_gives_the_room_to_what_it_has),
        tree_test(a_card_goes_before_the_cpu),
        tree_test(latency_keeps_its_place_in_time_through_a_pause),
        tree_test(live_the_warnings_and_the_findings_agree_on_a_neighbour),
        tree_test(two_cpus_or_hundreds_show_their_load_and_which_measures),
        tree_test(the_roofline_gathers_the_cases_of_one_thread_count),
        tree_test(every_size_is_tiled_and_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
