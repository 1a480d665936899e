#include "cli/driver.h"
#include "features/doctor/report.h"

enum { CEILING_ROUNDS = 2 };

/* Uses a monitor of its own, which also reads the GPU and covers only this second. */
static bool read_idle_second(const struct engine_config *engine, const struct topology *topology,
                             struct machine_readings *readings, struct error *error)
{
    const struct monitor_config config = {
        .sysroot = engine->sysroot,
        .sensor = engine->sensor,
        .clock = &system_clock,
        .cpu = topology->cpus[0].number,
        .reads_gpu = true,
        .names_neighbours = true,
    };
    struct monitor *const monitor = monitor_open(&config, error);
    if (!monitor)
        return false;
    /* Other programs are named from two readings after their load is seen. */
    for (int second = 0;
         second == 0 || (second == 1 && readings->other_load.value >= NOTABLE_OTHER_LOAD);
         second++) {
        clock_sleep(NS_PER_S);
        monitor_poll(monitor);
        monitor_read(monitor, readings);
    }
    monitor_close(monitor);
    return true;
}

/* There is nothing to save, so it skips driver_begin(), and a signal ends the program at once. */
static void examine(struct driver *driver, const struct topology *topology)
{
    const struct options *const options = driver->options;
    struct machine_readings readings;
    struct error error;
    if (!read_idle_second(&options->engine, topology, &readings, &error)) {
        driver_fail(driver, &error);
        return;
    }
    const struct system_setup setup = setup_read(options->engine.sysroot);
    const struct memory_room room = engine_memory_room(driver->engine);
    struct noise_trial trial;
    const struct case_source cases = noise_cases(&trial, &options->plan);
    const struct evidence evidence = {&readings, &setup, engine_facts(driver->engine), &trial.noise,
                                      .allowed_cpus = topology->cpu_count};
    if (options->engine.sysroot[0])
        print_note(
            &driver->printer,
            "Sensors and settings are --sysroot's; the CPU and all timings are this machine's.");
    doctor_print_machine(&driver->printer, topology, room, &evidence);
    doctor_print_sensors(&driver->printer, &evidence, "an idle second");
    fflush(stdout);

    const struct ceiling_table ceilings =
        ceiling_table_measure(topology, room.bytes, CEILING_ROUNDS);
    doctor_print_ceilings(&driver->printer, &ceilings);
    fflush(stdout);

    driver->progress = progress_start();
    driver_follow(driver, cases, NULL, NULL);
    doctor_print_noise(&driver->printer, &trial.noise);
    const struct findings findings = findings_of(&evidence);
    doctor_print_findings(&driver->printer, &findings);
}

enum status command_doctor(const struct options *options)
{
    struct driver driver;
    if (driver_open(&driver, options, 1))
        examine(&driver, engine_topology(driver.engine));
    return driver_close(&driver);
}
