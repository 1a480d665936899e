/* The energy used so far, from the best meter that the machine has. */
#include <math.h>

#include "machine/probe.h"

#define STILL_COUNTER "the energy counter stands still: use a real machine"

struct energy {
    bool rapl_has_answered;
    enum energy_source last_source;
    double joules;
    /* Power is averaged from this point: the last poll, unless the meter has had a gap since. */
    bool has_start;
    double start_joules;
    int64_t start_ns;
};

double power_integrator_advance(struct power_integrator *integrator, double watts, int64_t now_ns)
{
    const int64_t elapsed_ns = integrator->known ? now_ns - integrator->at_ns : 0;
    *integrator = (struct power_integrator){!isnan(watts), now_ns};
    return watts * (double)elapsed_ns / NS_PER_S;
}

/* The battery measures far more than the CPU, so it never fills a gap in RAPL's count. */
static enum energy_source choose_meter(const struct energy *energy, const struct probe_io *io)
{
    if (io->config.follows_gpu)
        return ENERGY_NVML;
    const bool can_fix_rapl =
        io->meters[ENERGY_RAPL].source && isnan(io->meters[ENERGY_BATTERY].joules);
    return energy->rapl_has_answered || can_fix_rapl ? ENERGY_RAPL : ENERGY_BATTERY;
}

static void set_gauges(struct energy *energy, const struct meter *meter, struct probe_io *io)
{
    const char *const source =
        meter->source ? meter->source : "no RAPL or battery: use a machine that has one";
    const double seconds = (double)(meter->at_ns - energy->start_ns) / NS_PER_S;
    const double watts = energy->has_start && seconds > 0
                             ? (energy->joules - energy->start_joules) / seconds
                             : (double)NAN;
    gauge_set(&io->readings.energy, io->sensors.joules, source, source);
    gauge_set(&io->readings.power, watts, source,
              isnan(meter->joules) ? source : "waiting for a second reading");
    /* Zero watts is impossible: some hypervisors expose counters that never advance. */
    if (watts == 0)
        gauge_set(&io->readings.power, (double)NAN, NULL, STILL_COUNTER);
    if (watts == 0 && energy->joules == 0)
        gauge_set(&io->readings.energy, (double)NAN, NULL, STILL_COUNTER);
    energy->has_start = !isnan(meter->joules);
    energy->start_joules = energy->joules;
    energy->start_ns = meter->at_ns;
}

static void read_energy(void *state, struct probe_io *io)
{
    struct energy *const energy = state;
    energy->rapl_has_answered |= !isnan(io->meters[ENERGY_RAPL].joules);
    const enum energy_source chosen = choose_meter(energy, io);
    const struct meter *const meter = &io->meters[chosen];
    const enum energy_source source = isnan(meter->joules) ? ENERGY_NONE : chosen;
    if (source != ENERGY_NONE && source == energy->last_source)
        energy->joules += meter->joules;
    else
        energy->has_start = false;
    energy->last_source = source;

    io->sensors.at_ns = meter->at_ns;
    io->sensors.joules = source == ENERGY_NONE ? (double)NAN : energy->joules;
    io->sensors.source = source;
    if (io->is_poll)
        set_gauges(energy, meter, io);
}

const char *energy_source_name(enum energy_source source)
{
    static const char *const names[ENERGY_SOURCE_COUNT] = {
        [ENERGY_NONE] = "",
        [ENERGY_RAPL] = "rapl",
        [ENERGY_BATTERY] = "battery",
        [ENERGY_NVML] = "nvml",
    };
    return names[source];
}

const struct probe energy_probe = {
    .state_bytes = sizeof(struct energy),
    .is_cheap = true,
    .read = read_energy,
};
