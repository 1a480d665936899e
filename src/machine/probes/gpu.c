/* The GPU's gauges. When cases run on the GPU, its readings also replace the CPU's. */
#include <math.h>

#include "base/text.h"
#include "machine/probe.h"
#include "machine/probes/nvml.h"

#define SOURCE "NVML"

struct gpu {
    struct nvml nvml;
    bool has_counter; /* of energy; cards before Volta report only power */
    double last_joules;
    struct power_integrator energy;
};

static void open_gpu(void *state, const struct monitor_config *config)
{
    struct gpu *const gpu = state;
    if (config->reads_gpu || config->follows_gpu)
        nvml_open(&gpu->nvml);
    else
        gpu->nvml.failure = "read only with --device cuda";
    gpu->has_counter = !isnan(nvml_read(&gpu->nvml, NVML_JOULES).number);
    gpu->last_joules = (double)NAN;
}

static void close_gpu(void *state)
{
    struct gpu *const gpu = state;
    nvml_close(&gpu->nvml);
}

static struct nvml_value read_celsius(const struct nvml *nvml)
{
    const struct nvml_value value = nvml_read(nvml, NVML_CELSIUS);
    if (value.number <= 0 || value.number > HIGHEST_READING_C)
        return (struct nvml_value){(double)NAN, "the sensor gives no valid reading"};
    return value;
}

static struct nvml_value has_reason(struct nvml_value reasons, uint64_t mask)
{
    if (!isnan(reasons.number))
        reasons.number = ((uint64_t)reasons.number & mask) != 0;
    return reasons;
}

static void set_gauge(struct gauge *gauge, struct nvml_value value)
{
    gauge_set(gauge, value.number, SOURCE, value.reason);
}

static void read_gauges(struct nvml *nvml, struct gpu_readings *readings)
{
    text_copy(readings->name, sizeof readings->name, nvml->name);
    set_gauge(&readings->temperature, read_celsius(nvml));
    set_gauge(&readings->power, nvml_read(nvml, NVML_WATTS));
    set_gauge(&readings->frequency, nvml_read(nvml, NVML_SM_MHZ));
    set_gauge(&readings->memory_frequency, nvml_read(nvml, NVML_MEMORY_MHZ));
    set_gauge(&readings->utilisation, nvml_read(nvml, NVML_UTILISATION));
    set_gauge(&readings->memory, nvml_read(nvml, NVML_USED_BYTES));
    readings->memory_bytes = nvml_read(nvml, NVML_TOTAL_BYTES).number;

    const struct nvml_value reasons = nvml_read(nvml, NVML_CLOCK_REASONS);
    set_gauge(&readings->slowed_by_heat, has_reason(reasons, NVML_REASONS_THERMAL));
    set_gauge(&readings->slowed_by_power,
              has_reason(reasons, NVML_REASON_POWER_CAP | NVML_REASON_POWER_BRAKE));
    set_gauge(&readings->slowed_by_hardware, has_reason(reasons, NVML_REASONS_SLOWDOWN));

    struct nvml_value metrics[NVML_METRIC_COUNT];
    nvml_read_metrics(nvml, metrics);
    set_gauge(&readings->occupancy, metrics[NVML_OCCUPANCY]);
    set_gauge(&readings->tensor_use, metrics[NVML_TENSOR_USE]);
    set_gauge(&readings->bandwidth_use, metrics[NVML_BANDWIDTH_USE]);
}

static struct meter read_meter(struct gpu *gpu, int64_t now_ns)
{
    const struct nvml_value value =
        nvml_read(&gpu->nvml, gpu->has_counter ? NVML_JOULES : NVML_WATTS);
    const char *const source = value.reason ? value.reason : SOURCE ", the whole card";
    if (!gpu->has_counter)
        return (struct meter){now_ns, power_integrator_advance(&gpu->energy, value.number, now_ns),
                              source};
    const double before = isnan(gpu->last_joules) ? value.number : gpu->last_joules;
    gpu->last_joules = value.number;
    if (value.number < before)
        return (struct meter){now_ns, (double)NAN, "the counter went backwards"};
    return (struct meter){now_ns, value.number - before, source};
}

static void read_gpu(void *state, struct probe_io *io)
{
    struct gpu *const gpu = state;
    if (io->config.follows_gpu)
        io->meters[ENERGY_NVML] = read_meter(gpu, io->now_ns);
    if (io->is_poll)
        read_gauges(&gpu->nvml, &io->readings.gpu);
    if (io->config.follows_gpu) {
        io->sensors.celsius = io->readings.gpu.temperature.value;
        io->sensors.mhz = nvml_read(&gpu->nvml, NVML_SM_MHZ).number;
    }
}

static void sample_gpu(void *state, const struct probe_io *io, struct sample *sample)
{
    const struct gpu *const gpu = state;
    if (!io->config.follows_gpu)
        return;
    if (sample->moment != AT_TICK)
        sample->temperature = temperature_of(read_celsius(&gpu->nvml).number, (double)NAN);
    sample->mhz = nvml_read(&gpu->nvml, NVML_SM_MHZ).number;
    const struct nvml_value reasons = nvml_read(&gpu->nvml, NVML_CLOCK_REASONS);
    sample->is_throttled = has_reason(reasons, NVML_REASONS_THERMAL).number > 0;
    sample->has_hardware_slowdown = has_reason(reasons, NVML_REASONS_SLOWDOWN).number > 0;
}

const struct probe gpu_probe = {
    .state_bytes = sizeof(struct gpu),
    .is_cheap = true,
    .open = open_gpu,
    .read = read_gpu,
    .sample = sample_gpu,
    .close = close_gpu,
};
