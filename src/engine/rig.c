#include "engine/rig.h"

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "engine/sampler.h"
#include "workloads/blas.h"
#include "workloads/gpu_module.h"

/* Where the system does not tell. Cold mode errs on the cold side. */
#define ASSUMED_CACHE_BYTES (64 * MIB)

/*
 * OpenBLAS maps 128 MiB for each thread that calls it, and retries for ever if it cannot. A thread
 * also takes a stack, and a heap of 64 MiB.
 */
#define ADDRESSES_PER_THREAD (208 * MIB)

/* The sensor thread may yet take its heap. */
#define ADDRESSES_FOR_SENSORS (64 * MIB)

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
                           "or install libopenblas0-pthread (on Fedora, openblas-threads)");
    blas_describe(rig->blas, &rig->facts);
    text_copy(rig->facts.processor, sizeof rig->facts.processor, rig->topology.processor);
    return true;
}

bool rig_open(struct rig *rig, const struct engine_config *config,
              void (*listen)(void *context, const struct vitals *vitals), void *context,
              struct error *error)
{
    rig->config = *config;
    if (!topology_read(&rig->topology, error) || !check_cpus(rig, error) ||
        !(config->device == DEVICE_CUDA ? gpu_describe(&rig->facts, error) : open_blas(rig, error)))
        return false;
    rig_stand_aside(rig, config->threads);
    const struct monitor_config sensors = {
        .sysroot = config->sysroot,
        .sensor = config->sensor,
        .clock = &system_clock,
        .spans = config->workers,
        .cpu = rig->topology.cpus[0].number,
        .follows_gpu = config->device == DEVICE_CUDA,
        .listen = listen,
        .context = context,
    };
    rig->monitor = monitor_open(&sensors, error);
    if (!rig->monitor || !monitor_start(rig->monitor, error))
        return false;
    rig->address_room = memory_address_room();
    return true;
}

void rig_close(struct rig *rig)
{
    if (rig->monitor)
        monitor_close(rig->monitor);
    blas_close(rig->blas);
}

void rig_learn_gpu_limits(struct rig *rig)
{
    if (!rig->has_tried_gpu)
        gpu_measure_limits(&rig->gpu);
    rig->has_tried_gpu = true;
}

struct platform rig_platform(const struct rig *rig, size_t threads)
{
    const size_t bytes =
        rig->topology.cache_bytes ? rig->topology.cache_bytes : ASSUMED_CACHE_BYTES;
    return (struct platform){rig->blas, &system_clock, &rig->topology,
                             bytes * topology_last_caches(&rig->topology, threads), &rig->gpu};
}

void rig_stand_aside(const struct rig *rig, size_t threads)
{
    topology_stand_aside(&rig->topology, rig->config.workers * threads);
}

bool rig_check_memory(const struct rig *rig, const struct case_spec *spec, struct memory_room room,
                      size_t taken, size_t *bytes, struct error *error)
{
    const struct platform platform = rig_platform(rig, spec->problem.threads);
    if (!sampler_bytes(spec, &platform, bytes, error))
        return false;
    if (size_add(*bytes, taken) > room.bytes)
        return FAIL(error,
                    "needs %s of memory, but only %s is %s: choose a smaller shape or batch, "
                    "or fewer implementations",
                    units_bytes((double)*bytes).text, units_bytes((double)room.bytes).text,
                    room.limiter);

    const size_t threads =
        rig->config.workers * size_max(rig->config.threads, spec->problem.threads);
    const size_t spare = threads * ADDRESSES_PER_THREAD + ADDRESSES_FOR_SENSORS;
    const size_t addresses = size_add(*bytes, spare);
    return size_add(addresses, taken) <= rig->address_room ||
           FAIL(error,
                "needs %s of memory, and %s of address space for threads and OpenBLAS, but "
                "`ulimit -v` leaves %s: raise it by %zu",
                units_bytes((double)*bytes).text, units_bytes((double)spare).text,
                units_bytes((double)rig->address_room).text,
                size_divide_up(addresses + taken - rig->address_room, KIB));
}
