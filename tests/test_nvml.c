#include <dlfcn.h>

#include "base/sizes.h"
#include "machine/probes/nvml.h"
#include "nvml_stand_in.h"
#include "support/tree.h"

enum { NOT_SUPPORTED = 3, DRIVER_NOT_LOADED = 9, GPU_IS_LOST = 15 };

/* The card is in a laptop, whose own sensors must not be mistaken for it. */
static struct stand_in_card *plug_in(struct tree *tree)
{
    void *const library = dlopen(NVML_STAND_IN_PATH, RTLD_NOW | RTLD_NODELETE);
    require(library);
    struct stand_in_card *const card = dlsym(library, NVML_STAND_IN_CARD);
    dlclose(library);
    require(card);
    assert_int_equal(card->starts, 0);
    assert_int_equal(card->samples, 0);
    *card = (struct stand_in_card){1, 55, 312500, 1980, .millijoules = 5000000000};
    setenv(NVML_LIBRARY_VARIABLE, NVML_STAND_IN_PATH, true);
    unsetenv("CUDA_VISIBLE_DEVICES");
    tree_unpack(tree, "intel_laptop");
    tree->follows_gpu = true;
    return card;
}

static void assert_no_card(struct tree *tree, const char *reason)
{
    const struct machine_readings readings = tree_open(tree, NULL);
    assert_string_equal(readings.gpu.name, "");
    assert_no_reading(&readings.gpu.temperature, reason);
    assert_no_reading(&readings.gpu.occupancy, reason);
    assert_no_reading(&readings.energy, reason);
    assert_true(isnan(tree->sensors.celsius) && isnan(tree->sensors.mhz));
}

TREE_TEST(every_field_is_read_in_its_own_unit)
{
    struct stand_in_card *const card = plug_in(tree);
    tree_open(tree, NULL);
    for (int second = 0; second < 2; second++) {
        card->millijoules += 8000;
        tree_poll(tree);
    }
    card->millijoules += 4000;
    const struct machine_readings readings = tree_poll(tree);
    const struct gpu_readings *const gpu = &readings.gpu;
    assert_string_equal(gpu->name, "Stand-in GPU");
    assert_near(gpu->power.value, 312.5, 1e-9);
    assert_near(gpu->memory_frequency.value, 2619, 0);
    assert_near(gpu->utilisation.value, 0.97, 1e-9);
    assert_near(gpu->memory.value, 6 * GIB, 0);
    assert_near(gpu->memory_bytes, 80 * GIB, 0);
    assert_near(gpu->occupancy.value, 0.12, 1e-9);
    assert_no_reading(&gpu->tensor_use, "not supported");
    assert_near(gpu->bandwidth_use.value, 0.4, 1e-9);

    assert_near(readings.temperature.value, 67, 0);
    assert_near(readings.power.value, 4, 1e-6);
    assert_near(tree->sensors.celsius, 55, 0);
    assert_near(tree->sensors.mhz, 1980, 0);
    assert_near(tree->sensors.joules, 20, 1e-6);
    assert_int_equal(tree->sensors.source, ENERGY_NVML);
}

static const char *failure_with(const char *visible)
{
    struct nvml nvml;
    setenv("CUDA_VISIBLE_DEVICES", visible, true);
    nvml_open(&nvml);
    nvml_close(&nvml);
    return nvml.failure ? nvml.failure : "";
}

TREE_TEST(the_card_is_the_one_that_cuda_takes)
{
    struct stand_in_card *const card = plug_in(tree);
    assert_string_equal(failure_with("MIG-of-the-only-card"), "");
    card->count = 4;
    card->index = 2;
    assert_string_equal(failure_with("2,0"), "");
    assert_string_equal(failure_with(NVML_STAND_IN_UUID ",1"), "");
    assert_contains(failure_with("GPU-5e1f"), "whole UUID");
    assert_contains(failure_with("4"), "no such card");
    assert_string_not_equal(failure_with("0"), "");
    card->has_cuda = true;
    assert_string_equal(failure_with("0"), "");
}

TREE_TEST(an_old_card_lacks_some_fields_and_keeps_the_rest)
{
    struct stand_in_card *const card = plug_in(tree);
    card->energy_status = card->metrics_status = NOT_SUPPORTED;
    tree_open(tree, NULL);
    assert_near(tree_tick(tree).joules, 31.25, 1e-9);
    const struct gpu_readings gpu = tree_poll(tree).gpu;
    assert_no_reading(&gpu.occupancy, "not supported");
    assert_near(gpu.temperature.value, 55, 0);
}

TREE_TEST(only_the_gpu_s_heat_disturbs_a_span)
{
    struct stand_in_card *const card = plug_in(tree);
    tree_open(tree, NULL);
    monitor_begin_span(tree->monitor, 0);
    tree_write(tree, "sys/class/hwmon/hwmon3/temp1_input", "99000");
    tree_write(tree, "sys/devices/system/cpu/cpu0/thermal_throttle/core_throttle_count", "99");
    card->reasons = 0x1 | 0x4;
    const struct gpu_readings gpu = tree_poll(tree).gpu;
    assert_near(gpu.slowed_by_heat.value, 0, 0);
    assert_near(gpu.slowed_by_power.value, 1, 0);
    assert_int_equal(monitor_peek_span(tree->monitor, 0).thermal, THERMAL_VALID);

    card->reasons = 0x40;
    tree_tick(tree);
    card->reasons = 0;
    const struct conditions conditions = monitor_end_span(tree->monitor, 0);
    assert_int_equal(conditions.disturbances, DISTURBED_BY_THROTTLING);
    assert_near(conditions.temp_c, 55, 0);
    assert_near(conditions.mean_mhz, 1980, 0);
}

TREE_TEST(a_hardware_slowdown_or_a_power_brake_disturbs_a_span)
{
    static const unsigned reasons[] = {0x8, 0x80, 0x88};
    struct stand_in_card *const card = plug_in(tree);
    tree_open(tree, NULL);
    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++) {
        monitor_begin_span(tree->monitor, 0);
        card->reasons = reasons[i];
        const struct gpu_readings gpu = tree_poll(tree).gpu;
        assert_near(gpu.slowed_by_hardware.value, 1, 0);
        assert_near(gpu.slowed_by_power.value, reasons[i] != 0x8, 0);
        assert_near(gpu.slowed_by_heat.value, 0, 0);
        card->reasons = 0;
        const struct conditions conditions = monitor_end_span(tree->monitor, 0);
        char text[256];
        conditions_describe(&conditions, text, sizeof text);
        assert_int_equal(conditions.disturbances, DISTURBED_BY_THROTTLING);
        assert_contains(text, "hardware slowdown or power brake");
    }
}

TREE_TEST(a_card_that_is_lost_and_returns_makes_no_jump)
{
    struct stand_in_card *const card = plug_in(tree);
    tree_open(tree, NULL);
    card->millijoules += 3000;
    tree_tick(tree);
    card->status = card->energy_status = GPU_IS_LOST;
    const struct machine_readings readings = tree_poll(tree);
    assert_no_reading(&readings.energy, "fell off the bus");
    card->status = card->energy_status = 0;
    card->millijoules = 7;
    assert_near(tree_tick(tree).joules, 3, 1e-6);
}

TREE_TEST(no_card_gives_the_reason)
{
    struct stand_in_card *const card = plug_in(tree);
    tree->follows_gpu = false;
    const struct gpu_readings gpu = tree_open(tree, NULL).gpu;
    assert_no_reading(&gpu.power, "--device cuda");
    assert_int_equal(card->starts, 0);

    tree->follows_gpu = true;
    card->count = 0;
    assert_no_card(tree, "finds no GPU");
    card->start_status = DRIVER_NOT_LOADED;
    assert_no_card(tree, "modprobe nvidia");
    assert_int_equal(card->starts, 0);
    setenv(NVML_LIBRARY_VARIABLE, "libm.so.6", true);
    assert_no_card(tree, "too old");
    setenv(NVML_LIBRARY_VARIABLE, "tests/absent.so", true);
    assert_no_card(tree, "no NVML");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        tree_test(every_field_is_read_in_its_own_unit),
        tree_test(the_card_is_the_one_that_cuda_takes),
        tree_test(an_old_card_lacks_some_fields_and_keeps_the_rest),
        tree_test(only_the_gpu_s_heat_disturbs_a_span),
        tree_test(a_hardware_slowdown_or_a_power_brake_disturbs_a_span),
        tree_test(a_card_that_is_lost_and_returns_makes_no_jump),
        tree_test(no_card_gives_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
