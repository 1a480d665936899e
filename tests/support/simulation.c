#include "support/simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "engine/variant_selection.h"

enum { CLOCK_COST_NS = 20 };

struct operands {
    struct simulation *simulation;
};

static int64_t now(void *context)
{
    struct simulation *const simulation = context;
    simulation->now_ns += CLOCK_COST_NS;
    return (int64_t)simulation->now_ns;
}

static void wait_for(void *context, int64_t ns)
{
    struct simulation *const simulation = context;
    simulation->now_ns += (double)ns;
    if (simulation->on_wait)
        simulation->on_wait(simulation, ns);
}

static void lay_out(void *operands, const struct setup *setup, struct arena *arena)
{
    (void)arena;
    ((struct operands *)operands)->simulation = setup->platform->clock->context;
}

static bool verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    (void)error;
    struct simulation *const simulation = ((struct operands *)operands)->simulation;
    simulation->now_ns += simulation->verify_ns;
    *mismatch =
        (struct mismatch){simulation->rel_errors[variant - simulation->spec.variants], .name = "y"};
    return true;
}

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    (void)variant;
    facts->flops = 1e6;
    facts->weight_bytes = ((const struct operands *)operands)->simulation->weight_bytes;
}

static void call(void *operands, const struct variant *variant)
{
    struct simulation *const simulation = ((struct operands *)operands)->simulation;
    const size_t index = (size_t)(variant - simulation->spec.variants);
    simulation->now_ns += simulation->call_ns(simulation, index);
    simulation->calls[index]++;
}

static const struct implementation implementations[] = {
    {"first", "", &our_provider, RUNS_BASE, .call = call},
    {"second", "", &our_provider, .call = call},
};

static const struct workload workload = {
    .name = "simulated",
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .operands_bytes = sizeof(struct operands),
    .lay_out = lay_out,
    .verify = verify,
    .describe = describe,
};

void simulation_init(struct simulation *simulation, uint64_t seed,
                     double (*call_ns)(struct simulation *simulation, size_t variant))
{
    memset(simulation, 0, sizeof *simulation);
    simulation->spec = (struct case_spec){
        .workload = &workload,
        .problem = {.threads = 1, .seed = seed},
        .rules = {.max_ns = 2 * NS_PER_S,
                  .warmup_calls = 3,
                  .min_samples = 100,
                  .cv = {100, 50, 3, 0.05, 10000}},
    };
    selection_apply(&(struct variant_selection){0}, &simulation->spec);
    simulation->call_ns = call_ns;
    simulation->random.state = ~seed;
}

static void publish(void *context, struct snapshot *snapshot)
{
    (void)snapshot;
    struct simulation *const simulation = context;
    if (simulation->on_publish)
        simulation->on_publish(simulation);
}

const struct case_result *simulation_run(struct simulation *simulation)
{
    const struct clock clock = {now, simulation, wait_for};
    const struct platform platform = {
        .clock = &clock, .cache_bytes = 32 * MIB, .gpu = simulation->ceilings};
    struct suspensions suspensions;
    suspensions_init(&suspensions);
    const struct sampler_link link = {&platform, &simulation->control, &suspensions,
                                      publish,   simulation,           simulation->open_counter};
    result_init(&simulation->snapshot.result, &simulation->spec);
    sampler_run(&simulation->spec, &link, &simulation->snapshot);
    return &simulation->snapshot.result;
}

double simulation_noise(struct simulation *simulation, double fraction)
{
    return 1 + fraction * (2 * random_unit(&simulation->random) - 1);
}

static size_t resident_bytes(void)
{
    char line[128] = "";
    FILE *const file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file))
        abort();
    fclose(file);
    return strtoul(line + strcspn(line, " "), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

static void note_memory(struct simulation *simulation)
{
    const int64_t sampled_ns = simulation->snapshot.result.sampled_ns;
    if (sampled_ns >= 60 * NS_PER_S && simulation->bytes_after_a_minute == 0)
        simulation->bytes_after_a_minute = resident_bytes();
    if (sampled_ns >= 3600 * NS_PER_S) {
        simulation->bytes_after_an_hour = resident_bytes();
        atomic_store(&simulation->control.cancelled, true);
    }
}

const struct case_result *simulation_watch_an_hour(struct simulation *simulation)
{
    simulation->on_publish = note_memory;
    atomic_store(&simulation->control.watching, true);
    return simulation_run(simulation);
}
