#include <stdio.h>

#include "base/units.h"
#include "bench.h"
#include "support/simulation.h"

static double noisy_call_ns(struct simulation *simulation, size_t variant)
{
    (void)variant;
    const double spike = random_below(&simulation->random, 1000) == 0 ? 30 : 1;
    return 50e3 * spike * simulation_noise(simulation, 0.1);
}

static void simulate_an_hour(void)
{
    static struct simulation simulation;
    simulation_init(&simulation, 1, noisy_call_ns);
    const struct case_result *const result = simulation_watch_an_hour(&simulation);
    printf("| Resident memory after a simulated minute | %zu KiB |\n"
           "| After a simulated hour, with %s samples | %zu KiB |\n",
           simulation.bytes_after_a_minute / 1024,
           units_count((double)(result->variants[0].samples + result->variants[1].samples)).text,
           simulation.bytes_after_an_hour / 1024);
}

void bench_harness(void)
{
    struct bench bench;
    bench_open(&bench, "--workload null");
    const struct case_result *const result = bench_measure_case(&bench, 0);
    printf("| Figure | Measured |\n|---|---|\n"
           "| Reading the clock, once a sample | %s |\n"
           "| Making a call (the null workload) | %s |\n",
           units_duration(result->clock_cost_ns).text,
           units_duration(result->variants[0].ns.median).text);
    bench_close(&bench);
    simulate_an_hour();
}
