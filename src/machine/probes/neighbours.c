/* The load of other programs, and their names. Processes are read only while there is such load. */
#include <math.h>

#include "machine/probe.h"
#include "machine/processes.h"

/* In CPUs. */
#define LEAST_LOAD_NAMED 0.05

struct neighbours {
    struct processes processes;
    bool has_reading;
    int64_t read_ns;
    double busy_ns, own_ns;
    bool was_loaded; /* at the last poll */
};

static void open_neighbours(void *state, const struct monitor_config *config)
{
    ((struct neighbours *)state)->processes.sysroot = config->sysroot;
}

static void close_neighbours(void *state)
{
    processes_free(&((struct neighbours *)state)->processes);
}

static void read_load(struct neighbours *last, struct probe_io *io)
{
    struct machine_readings *const readings = &io->readings;
    const double own_ns = processes_own_ns(io->config.sysroot);
    const double ns = last->has_reading ? (double)(io->now_ns - last->read_ns) : (double)NAN;
    const double others = (io->busy_ns - last->busy_ns - (own_ns - last->own_ns)) / ns;
    const bool is_busy_known = !isnan(readings->busy.value);
    readings->own_cpus = (own_ns - last->own_ns) / ns;
    gauge_set(&readings->other_load,
              is_busy_known && isfinite(others) ? fmax(others, 0) : (double)NAN,
              "/proc/stat, less loraprof's own",
              is_busy_known ? "loraprof's own load is unknown" : readings->busy.source);
    last->has_reading = true;
    last->read_ns = io->now_ns;
    last->busy_ns = io->busy_ns;
    last->own_ns = own_ns;
}

static void read_neighbours(void *state, struct probe_io *io)
{
    struct neighbours *const neighbours = state;
    struct processes *const processes = &neighbours->processes;
    struct machine_readings *const readings = &io->readings;
    read_load(neighbours, io);

    const double load = readings->other_load.value;
    const bool is_loaded = io->config.names_neighbours && load >= NOTABLE_OTHER_LOAD;
    if (is_loaded &&
        load - processes_follow(processes, io->now_ns) >= fmax(NOTABLE_OTHER_LOAD, load / 4))
        processes_scan(processes, io->now_ns);
    size_t count = 0;
    for (; is_loaded && count < size_min(MAX_NEIGHBOURS, processes->suspect_count) &&
           processes->suspects[count].who.cpus >= LEAST_LOAD_NAMED;
         count++)
        readings->neighbours[count] = processes->suspects[count].who;
    readings->neighbour_count = count;
    readings->are_neighbours_unseen = is_loaded && neighbours->was_loaded && count == 0;
    neighbours->was_loaded = is_loaded;
}

static void sample_neighbours(void *state, const struct probe_io *io, struct sample *sample)
{
    struct neighbours *const neighbours = state;
    struct processes *const processes = &neighbours->processes;
    const bool is_fresh = sample->moment == AT_POLL && neighbours->was_loaded;
    if (!io->config.names_neighbours || !(is_fresh || sample->is_preempted))
        return;
    processes_follow(processes, io->now_ns);
    sample->intruder = processes_on_cpu(processes, sample->cpu, sample->is_preempted);
    if (sample->lacks_intruder && !sample->intruder.pid && processes_scan(processes, io->now_ns))
        sample->intruder = processes_on_cpu(processes, sample->cpu, true);
}

const struct probe neighbours_probe = {
    .state_bytes = sizeof(struct neighbours),
    .open = open_neighbours,
    .read = read_neighbours,
    .sample = sample_neighbours,
    .close = close_neighbours,
};
