#include "engine/rig.h"

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "engine/sampler.h"
#include "workloads/blas.h"
#include "workloads/gpu_module.h"

/* Where the system does not tell. Cold mode errs on the cold side. */
#define ASSUMED_CACHE_BYTES (64 * MIB)

static bool check_cpus(const struct rig *rig, struct error *error)
{
    const struct engine_config *const config = &rig->config;
    const size_t allowed = rig->topology.cpu_count;
    if (config->workers > 1 && config->threads > 1)
        return FAIL(error,
                    "OpenBLAS has one pool of threads: give --workers or --threads, not both");
    if (config->workers > 1 && config->device != DEVICE_CPU)
        return FAIL(error, "cases would share the one GPU: drop --workers");
    if (config->workers * config->threads > allowed)
        return FAIL(error, "--%s %zu is more than the %zu CPU%s that this process may use",
                    config->workers > 1 ? "workers" : "threads", config->workers * config->threads,
                    allowed, allowed == 1 ? "" : "s");
    return true;
}

static bool open_blas(struct rig *rig, struct error *error)
{
    rig->blas = blas_open(error);
    if (!rig->blas)
        return false;
    if (rig->config.workers > 1 && !blas_is_thread_safe(rig->blas))
        return FAIL(error, "this is a serial OpenBLAS, which workers cannot share: drop --workers, "
                           "or install libopenblas0-pthread");
    blas_describe(rig->blas, &rig->facts);
    text_copy(rig->facts.processor, sizeof rig->facts.processor, rig->topology.processor);
    return true;
}

bool rig_open(struct rig *rig, const struct engine_config *config, struct error *error)
{
    rig->config = *config;
    if (!topology_read(&rig->topology, error) || !check_cpus(rig, error) ||
        !(config->device == DEVICE_CUDA ? gpu_describe(&rig->facts, error) : open_blas(rig, error)))
        return false;
    rig->platform = (struct platform){
        .blas = rig->blas,
        .clock = &system_clock,
        .topology = &rig->topology,
        .cache_bytes = rig->topology.cache_bytes ? rig->topology.cache_bytes : ASSUMED_CACHE_BYTES,
    };
    rig_stand_aside(rig, config->threads);
    const struct monitor_config sensors = {config->sysroot, config->sensor, &system_clock,
                                           config->workers};
    rig->monitor = monitor_open(&sensors, error);
    return rig->monitor && monitor_start(rig->monitor, error);
}

void rig_close(struct rig *rig)
{
    if (rig->monitor)
        monitor_close(rig->monitor);
    blas_close(rig->blas);
}

void rig_stand_aside(const struct rig *rig, size_t threads)
{
    topology_stand_aside(&rig->topology, rig->config.workers * threads);
}

bool rig_check_memory(const struct rig *rig, const struct case_spec *spec, struct memory_room room,
                      size_t *bytes, struct error *error)
{
    if (!sampler_bytes(spec, &rig->platform, bytes, error))
        return false;
    return *bytes <= room.bytes ||
           FAIL(error,
                "needs %s of memory, but only %s is %s: choose a smaller shape or batch, "
                "or fewer implementations",
                units_bytes((double)*bytes).text, units_bytes((double)room.bytes).text,
                room.limiter);
}
