#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "support/tree.h"

#define HWMON "sys/class/hwmon/"
#define ZONE "sys/class/thermal/thermal_zone"

static void assert_reads(struct machine_readings readings, double celsius, const char *source)
{
    assert_string_equal(readings.temperature.source, source);
    if (isnan(celsius))
        assert_true(isnan(readings.temperature.value) && readings.band == BAND_UNKNOWN);
    else
        assert_near(readings.temperature.value, celsius, 1e-9);
}

static void assert_unknown(struct machine_readings readings, const char *reason)
{
    assert_reads(readings, (double)NAN, reason);
}

TREE_TEST(mock_machines_read_as_expected)
{
    char *const table = file_read(SOURCE_DIR "/tests/data/machines/expected.tsv");
    char *lines = table;
    size_t machines = 0;
    for (strsep(&lines, "\n"); lines && *lines; machines++) {
        char *cells = strsep(&lines, "\n");
        tree_unpack(tree, strsep(&cells, "\t"));
        const char *const expected = strsep(&cells, "\t"), *const file = strsep(&cells, "\t");
        const double celsius = tree_open(tree, NULL).temperature.value;
        if (strcmp(expected, "none") == 0) {
            assert_true(isnan(celsius));
            continue;
        }
        assert_near(celsius, strtod(expected, NULL), 1e-9);
        tree_write(tree, file, "91500");
        assert_near(tree_poll(tree).temperature.value, 91.5, 0);
    }
    assert_int_equal(machines, 9);
    free(table);
}

TREE_TEST(intel_falls_back_to_cores_then_zones_but_never_to_acpi)
{
    tree_unpack(tree, "intel_laptop");
    tree_write(tree, HWMON "hwmon3/temp10_input", "69000");
    tree_write(tree, ZONE "9/type", "BigCore0-thermal");
    tree_write(tree, ZONE "9/temp", "90000");
    assert_reads(tree_open(tree, NULL), 67, "coretemp Package id 0");
    tree_write(tree, HWMON "hwmon3/temp1_fault", "1");
    assert_reads(tree_poll(tree), 69, "coretemp Core 8");
    tree_remove(tree, HWMON "hwmon3");
    assert_reads(tree_poll(tree), 66, "x86_pkg_temp");
    tree_remove(tree, ZONE "3");
    assert_reads(tree_poll(tree), 90, "BigCore0-thermal");
    tree_remove(tree, ZONE "9");
    assert_unknown(tree_poll(tree), "the sensor stopped answering");
}

TREE_TEST(amd_prefers_tdie_then_tctl_then_unlabelled_then_chiplets)
{
    tree_unpack(tree, "ryzen_tccd");
    tree_write(tree, HWMON "hwmon3/name", "zenpower");
    tree_write(tree, HWMON "hwmon3/temp11_input", "41250");
    tree_write(tree, HWMON "hwmon3/temp11_label", "Tdie");
    tree_write(tree, HWMON "hwmon3/temp12_input", "50000");
    assert_reads(tree_open(tree, NULL), 41.25, "zenpower Tdie");
    tree_write(tree, HWMON "hwmon3/temp11_input", "150001");
    assert_reads(tree_poll(tree), 61.25, "zenpower Tctl");
    tree_write(tree, HWMON "hwmon3/temp1_input", "61.25");
    assert_reads(tree_poll(tree), 50, "zenpower");
    tree_write(tree, HWMON "hwmon3/temp12_input", "0");
    assert_reads(tree_poll(tree), 63.5, "zenpower Tccd1");
}

TREE_TEST(an_old_driver_is_found_through_its_link)
{
    tree_write(tree, "sys/devices/coretemp.0/device/name", "coretemp");
    tree_write(tree, "sys/devices/coretemp.0/device/temp1_input", "54000");
    tree_write(tree, "sys/devices/coretemp.0/device/temp1_label", "Physical id 0");
    tree_write(tree, "sys/devices/coretemp.0/device/temp2_input", "58000");
    tree_write(tree, HWMON "hwmon0/name", "AC");
    const struct path link = path_join(tree->root.text, HWMON "hwmon17");
    assert_int_equal(symlink("../../devices/coretemp.0", link.text), 0);
    assert_reads(tree_open(tree, NULL), 54, "coretemp Physical id 0");
}

TREE_TEST(each_missing_reading_has_its_reason)
{
    tree_unpack(tree, "bogus_values");
    assert_unknown(tree_open(tree, NULL), "the sensor gives no valid reading");
    tree_unpack(tree, "disk_only");
    assert_unknown(tree_open(tree, NULL), "no CPU temperature sensor");
    tree_write(tree, ZONE "0/type", "cpu-thermal");
    assert_int_equal(mkfifo(path_join(tree->root.text, ZONE "0/temp").text, 0600), 0);
    assert_unknown(tree_poll(tree), "the sensor gives no valid reading");
}

TREE_TEST(a_sensor_vanishes_and_returns_under_another_number)
{
    tree_unpack(tree, "ryzen_tdie_offset");
    tree_open(tree, NULL);
    const struct path away = path_join(tree->root.text, "away");
    assert_int_equal(rename(path_join(tree->root.text, HWMON "hwmon0").text, away.text), 0);
    assert_unknown(tree_poll(tree), "the sensor stopped answering");
    assert_unknown(tree_poll(tree), "the sensor stopped answering");
    assert_int_equal(rename(away.text, path_join(tree->root.text, HWMON "hwmon5").text), 0);
    const struct machine_readings readings = tree_poll(tree);
    assert_reads(readings, 64.625, "k10temp Tdie");
    assert_int_equal(readings.temperature.history_count, 4);
    assert_true(isnan(readings.temperature.history[1]));
}

TREE_TEST(bands_follow_a_believable_limit)
{
    static const struct {
        const char *limit, *reading, *band;
    } cases[] = {
        {"", "69999", "normal"},
        {"", "70000", "warm"},
        {"", "80000", "warm"},
        {"", "80001", "hot"},
        {"", "94999", "hot"},
        {"", "95000", "critical"},
        {"105000", "99999", "hot"},
        {"105000", "100000", "critical"},
        {"80000", "75000", "critical"},
        {"20800", "50000", "normal"},
        {"255000", "96000", "critical"},
        {"100000", "", "unknown"},
    };
    tree_unpack(tree, "ryzen_tccd");
    tree_remove(tree, HWMON "hwmon3");
    tree_write(tree, HWMON "hwmon3/name", "k10temp");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tree_write(tree, HWMON "hwmon3/temp1_crit", cases[i].limit);
        tree_write(tree, HWMON "hwmon3/temp1_input", cases[i].reading);
        assert_string_equal(temperature_band_name(tree_open(tree, NULL).band), cases[i].band);
    }
    tree_unpack(tree, "xeon_dual_socket");
    assert_near(tree_open(tree, NULL).critical_c, 93, 0);
}

TREE_TEST(the_user_names_a_chip_an_input_a_zone_or_a_file)
{
    tree_unpack(tree, "ryzen_tdie_offset");
    tree_write(tree, ZONE "4/type", "soc\033-thermal");
    tree_write(tree, ZONE "4/temp", "33000");
    assert_reads(tree_open(tree, "k10temp"), 64.625, "k10temp Tdie");
    assert_reads(tree_open(tree, "K10TEMP/tctl"), 84.625, "k10temp Tctl");
    assert_reads(tree_open(tree, "it8686"), 64, "it8686");
    assert_reads(tree_open(tree, "it8686/temp1"), 36, "it8686");
    assert_reads(tree_open(tree, "soc\033-thermal"), 33, "soc?-thermal");
    assert_reads(tree_open(tree, "/" HWMON "hwmon1/temp1_input"), 36, "hwmon1 temp1_input");
    assert_reads(tree_open(tree, path_join(tree->root.text, ZONE "4/temp").text), 33,
                 "thermal_zone4 temp");
    assert_unknown(tree_open(tree, "it8686/temp2"), "the sensor gives no valid reading");
}

TREE_TEST(an_unknown_name_lists_what_there_is)
{
    assert_false(tree_try_open(tree, "k10temp"));
    assert_contains(tree->error.message, "this machine has none");
    tree_unpack(tree, "raspberry_pi");
    assert_false(tree_try_open(tree, ""));
    assert_false(tree_try_open(tree, "cpu"));
    assert_string_equal(tree->error.message, "unknown sensor 'cpu'; choose from cpu_thermal/temp1, "
                                             "cpu-thermal, or give a file's path");
    for (int input = 2; input < 200; input++) {
        char name[64];
        text_format(name, sizeof name, HWMON "hwmon0/temp%d_input", input);
        tree_write(tree, name, "40000");
    }
    assert_false(tree_try_open(tree, "cpu"));
    assert_contains(tree->error.message, "from cpu_thermal, cpu-thermal, or");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(mock_machines_read_as_expected),
        tree_test(intel_falls_back_to_cores_then_zones_but_never_to_acpi),
        tree_test(amd_prefers_tdie_then_tctl_then_unlabelled_then_chiplets),
        tree_test(an_old_driver_is_found_through_its_link),
        tree_test(each_missing_reading_has_its_reason),
        tree_test(a_sensor_vanishes_and_returns_under_another_number),
        tree_test(bands_follow_a_believable_limit),
        tree_test(the_user_names_a_chip_an_input_a_zone_or_a_file),
        tree_test(an_unknown_name_lists_what_there_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
