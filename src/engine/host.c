#include "engine/host.h"

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "engine/sampler.h"
#include "workloads/providers/cuda/gpu_module.h"
#include "workloads/providers/openblas/library.h"

/* For a system that does not report its caches. It is large, so that cold mode stays cold. */
#define ASSUMED_CACHE_BYTES (64 * MIB)

/*
 * OpenBLAS maps 128 MiB for each thread that calls it, and retries for ever if it cannot. A thread
 * also takes a stack, and a heap of 64 MiB.
 */
#define ADDRESSES_PER_THREAD (208 * MIB)

/* The sensor thread may yet take its heap. */
#define ADDRESSES_FOR_SENSORS (64 * MIB)

static bool check_cpus(const struct host *host, struct error *error)
{
    const struct engine_config *const config = &host->config;
    const size_t allowed = host->topology.cpu_count;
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

static bool open_blas(struct host *host, struct error *error)
{
    host->blas = blas_open(error);
    if (!host->blas)
        return false;
    if (host->config.workers > 1 && !blas_is_thread_safe(host->blas))
        return FAIL(error, "this is a serial OpenBLAS, which workers cannot share: drop --workers, "
                           "or install libopenblas0-pthread (on Fedora, openblas-threads)");
    blas_describe(host->blas, &host->facts);
    text_copy(host->facts.processor, sizeof host->facts.processor, host->topology.processor);
    return true;
}

bool host_open(struct host *host, const struct engine_config *config,
               void (*listen)(void *context, const struct sensor_snapshot *sensors), void *context,
               struct error *error)
{
    host->config = *config;
    if (!topology_read(&host->topology, error) || !check_cpus(host, error) ||
        !(config->device == DEVICE_CUDA ? gpu_describe(&host->facts, error)
                                        : open_blas(host, error)))
        return false;
    host_avoid_worker_cores(host, config->threads);
    const struct monitor_config sensors = {
        .sysroot = config->sysroot,
        .sensor = config->sensor,
        .clock = &system_clock,
        .spans = config->workers,
        .cpu = host->topology.cpus[0].number,
        .follows_gpu = config->device == DEVICE_CUDA,
        .names_neighbours = true,
        .listen = listen,
        .context = context,
    };
    host->monitor = monitor_open(&sensors, error);
    if (!host->monitor || !monitor_start(host->monitor, error))
        return false;
    host->address_room = memory_address_room();
    return true;
}

void host_close(struct host *host)
{
    monitor_close(host->monitor);
    blas_close(host->blas);
}

void host_measure_gpu_limits(struct host *host)
{
    if (!host->has_tried_gpu)
        gpu_measure_limits(&host->gpu);
    host->has_tried_gpu = true;
}

struct platform host_platform(const struct host *host, size_t threads)
{
    const size_t bytes =
        host->topology.cache_bytes ? host->topology.cache_bytes : ASSUMED_CACHE_BYTES;
    return (struct platform){host->blas, &system_clock, &host->topology,
                             bytes * topology_llc_count(&host->topology, threads),
                             .gpu = &host->gpu};
}

void host_avoid_worker_cores(const struct host *host, size_t threads)
{
    topology_avoid_cpus(&host->topology, host->config.workers * threads);
}

bool host_check_memory(const struct host *host, const struct case_spec *spec,
                       struct memory_room room, size_t taken, size_t *bytes, struct error *error)
{
    const struct platform platform = host_platform(host, spec->problem.threads);
    if (!sampler_bytes(spec, &platform, bytes, error))
        return false;
    if (size_add(*bytes, taken) > room.bytes)
        return FAIL(error,
                    "needs %s of memory, but only %s is %s: choose a smaller shape or batch, "
                    "or fewer implementations",
                    units_bytes((double)*bytes).text, units_bytes((double)room.bytes).text,
                    room.limiter);

    const size_t threads =
        host->config.workers * size_max(host->config.threads, spec->problem.threads);
    const size_t spare = threads * ADDRESSES_PER_THREAD + ADDRESSES_FOR_SENSORS;
    const size_t addresses = size_add(*bytes, spare);
    return size_add(addresses, taken) <= host->address_room ||
           FAIL(error,
                "needs %s of memory, and %s of address space for threads and OpenBLAS, but "
                "`ulimit -v` leaves %s: raise it by %zu",
                units_bytes((double)*bytes).text, units_bytes((double)spare).text,
                units_bytes((double)host->address_room).text,
                size_divide_up(addresses + taken - host->address_room, KIB));
}
