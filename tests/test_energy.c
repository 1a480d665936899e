#include <sys/stat.h>
#include <unistd.h>

#include "support/tree.h"

#define POWERCAP "sys/class/powercap/"
#define PACKAGE_0 POWERCAP "intel-rapl:0/energy_uj"
#define PACKAGE_1 POWERCAP "intel-rapl:1/energy_uj"
#define BATTERY "sys/class/power_supply/BAT0/"

static void assert_joules(struct sensor_snapshot sensors, double joules, enum energy_source source)
{
    assert_near(sensors.joules, joules, 1e-6);
    assert_int_equal(sensors.source, source);
}

static void assert_no_joules(struct sensor_snapshot sensors)
{
    assert_true(isnan(sensors.joules));
    assert_int_equal(sensors.source, ENERGY_NONE);
}

static struct machine_readings open_machine(struct tree *tree, const char *name)
{
    tree_unpack(tree, name);
    return tree_open(tree, NULL);
}

static struct machine_readings open_laptop_without_rapl(struct tree *tree)
{
    tree_unpack(tree, "intel_laptop");
    tree_remove(tree, POWERCAP);
    return tree_open(tree, NULL);
}

TREE_TEST(only_packages_count_and_each_wraps_at_its_own_range)
{
    open_machine(tree, "intel_laptop");
    assert_joules(tree->sensors, 0, ENERGY_RAPL);
    tree_write(tree, PACKAGE_0, "262142000000");
    tree_write(tree, POWERCAP "intel-rapl:0:0/energy_uj", "90501000000");
    tree_write(tree, POWERCAP "intel-rapl:1/energy_uj", "51209000000");
    tree_write(tree, POWERCAP "intel-rapl-mmio:0/energy_uj", "262142000000");
    assert_joules(tree_tick(tree), 2, ENERGY_RAPL);
    assert_int_equal(tree->sensors.at_ns, tree->now_ns);

    tree_write(tree, PACKAGE_0, "18671150");
    const struct machine_readings readings = tree_poll(tree);
    assert_near(readings.energy.value, 22, 1e-6);
    assert_near(readings.power.value, 20, 1e-6);
    assert_string_equal(energy_source_name(tree->sensors.source), "rapl");
}

TREE_TEST(a_package_that_vanishes_and_returns_makes_no_jump)
{
    open_machine(tree, "xeon_dual_socket");
    tree_write(tree, PACKAGE_0, "118010000000");
    tree_write(tree, PACKAGE_1, "203020000000");
    assert_near(tree_poll(tree).power.value, 30, 1e-6);

    tree_remove(tree, POWERCAP "intel-rapl:1");
    assert_no_joules(tree_tick(tree));
    tree_write(tree, PACKAGE_0, "118011000000");
    tree_write(tree, PACKAGE_1, "7");
    assert_joules(tree_tick(tree), 30, ENERGY_RAPL);
    struct machine_readings readings = tree_poll(tree);
    assert_no_reading(&readings.power, "waiting");

    tree_write(tree, PACKAGE_1, "5000007");
    readings = tree_poll(tree);
    assert_near(readings.energy.value, 35, 1e-6);
    assert_near(readings.power.value, 5, 1e-6);
}

TREE_TEST(a_reset_is_no_wrap_and_the_battery_fills_no_gap)
{
    tree_unpack(tree, "intel_laptop");
    tree_write(tree, PACKAGE_0, "100000000000");
    tree_open(tree, NULL);
    tree_write(tree, PACKAGE_0, "1000000");
    assert_no_joules(tree_tick(tree));
    assert_joules(tree_tick(tree), 0, ENERGY_RAPL);
    tree_remove(tree, POWERCAP);
    const struct machine_readings readings = tree_poll(tree);
    assert_no_reading(&readings.energy, "RAPL counter gives no valid reading");
    assert_near(readings.battery.power.value, 14.25, 1e-9);
}

TREE_TEST(root_only_counters_name_their_fix_and_the_fix_works_at_once)
{
    enum { NOBODY = 65534 };
    tree_unpack(tree, "ryzen_tccd");
    const struct path counter = path_join(tree->root.text, PACKAGE_0);
    require(chmod(tree->root.text, 0755) == 0 && chmod(counter.text, 0) == 0);
    const uid_t user = geteuid();
    if (user == 0 && seteuid(NOBODY) != 0)
        skip();
    const bool sees_tree = path_is_folder(path_join(tree->root.text, POWERCAP).text);
    const bool is_open = tree_try_open(tree, NULL);
    require(seteuid(user) == 0);
    if (!sees_tree)
        skip();
    require(is_open);
    struct machine_readings readings;
    monitor_read(tree->monitor, &readings);
    assert_no_reading(&readings.energy, "root-only: sudo chmod");
    assert_true(readings.rapl_is_root_only);

    require(chmod(counter.text, 0644) == 0);
    assert_false(tree_poll(tree).rapl_is_root_only);
    assert_joules(tree->sensors, 0, ENERGY_RAPL);
}

TREE_TEST(a_battery_is_a_meter_until_it_starts_to_charge)
{
    struct machine_readings readings = open_laptop_without_rapl(tree);
    assert_near(readings.battery.hours.value, 38 / 14.25, 1e-9);
    assert_near(tree->sensors.battery_wh, 52, 1e-9);
    assert_joules(tree_tick(tree), 1.425, ENERGY_BATTERY);
    assert_near(tree_poll(tree).power.value, 14.25, 1e-9);

    tree_write(tree, BATTERY "status", "Charging");
    readings = tree_poll(tree);
    assert_no_joules(tree->sensors);
    assert_false(readings.battery.is_discharging);
    assert_no_reading(&readings.energy, "unplug the charger");
    assert_no_reading(&readings.battery.hours, "not discharging");
    assert_near(readings.battery.stored.value, 38, 1e-9);

    tree_write(tree, BATTERY "status", "Discharging");
    tree_poll(tree);
    assert_joules(tree->sensors, 1.1 * 14.25, ENERGY_BATTERY);
}

TREE_TEST(a_second_battery_adds_hours_and_an_empty_bay_does_not)
{
    open_laptop_without_rapl(tree);
    tree_write(tree, "sys/class/power_supply/BAT1/type", "Battery");
    tree_write(tree, "sys/class/power_supply/BAT1/status", "Not charging");
    tree_write(tree, "sys/class/power_supply/BAT1/energy_now", "19000000");
    tree_write(tree, "sys/class/power_supply/BAT2/type", "Battery");
    tree_write(tree, "sys/class/power_supply/BAT2/present", "0");
    const struct battery_readings battery = tree_poll(tree).battery;
    assert_near(battery.hours.value, 4, 1e-9);
    assert_true(isnan(battery.full_wh));
}

TREE_TEST(a_phone_gives_current_and_charge)
{
    const struct battery_readings battery = open_machine(tree, "android_big_little").battery;
    assert_near(battery.power.value, 1.25 * 3.84, 1e-9);
    assert_near(battery.full_wh, 4.8 * 3.84, 1e-9);
    assert_near(battery.hours.value, 0.61 * 4.8 / 1.25, 1e-9);
}

TREE_TEST(no_meter_gives_no_joules)
{
    struct machine_readings readings = open_machine(tree, "bogus_values");
    assert_no_reading(&readings.energy, "no valid reading");
    assert_no_reading(&readings.battery.stored, "not reported");
    assert_true(isnan(tree->sensors.battery_wh));

    open_machine(tree, "ryzen_tccd");
    readings = tree_poll(tree);
    assert_no_reading(&readings.power, "stands still");
    assert_no_reading(&readings.energy, "stands still");

    open_machine(tree, "bare_vm");
    readings = tree_poll(tree);
    assert_no_reading(&readings.power, "no RAPL or battery");
    assert_no_joules(tree_tick(tree));

    open_laptop_without_rapl(tree);
    tree_write(tree, BATTERY "power_now", "0");
    readings = tree_poll(tree);
    assert_no_reading(&readings.energy, "reports no power");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(only_packages_count_and_each_wraps_at_its_own_range),
        tree_test(a_package_that_vanishes_and_returns_makes_no_jump),
        tree_test(a_reset_is_no_wrap_and_the_battery_fills_no_gap),
        tree_test(root_only_counters_name_their_fix_and_the_fix_works_at_once),
        tree_test(a_battery_is_a_meter_until_it_starts_to_charge),
        tree_test(a_second_battery_adds_hours_and_an_empty_bay_does_not),
        tree_test(a_phone_gives_current_and_charge),
        tree_test(no_meter_gives_no_joules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
