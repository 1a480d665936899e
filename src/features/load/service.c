#include "features/load/service.h"

#include "base/sizes.h"
#include "features/load/deployment.h"
#include "machine/ceilings.h"
#include "machine/monitor.h"
#include "machine/subnormals.h"
#include "machine/usage.h"

#define NEWS_INTERVAL_NS (100 * NS_PER_MS)

/* Long beside the tick of an energy counter, and beside the time that it takes to read. */
#define METERED_TURN_NS (50 * NS_PER_MS)

/* So large a working set finds nothing of itself in the caches. */
enum { CACHES_IN_A_READ = 8 };

/* Trials of the bandwidth after the load. */
enum { LEAST_LAST_TRIALS = 3, MOST_LAST_TRIALS = 8 };

struct service {
    const struct service_link *link;
    struct load_result *result;
    struct error error;
    struct team *team;
    struct monitor *monitor; /* with no thread: it is read between steps, and disturbs none */
    double joules;
    struct deployment deployment;
    int64_t published_ns, serving_since_ns;
    struct usage usage_before;
    unsigned readings;
};

static bool is_cancelled(const struct service *service)
{
    return atomic_load(service->link->cancelled);
}

static bool news_is_due(const struct service *service)
{
    return clock_now(&system_clock) - service->published_ns >= NEWS_INTERVAL_NS;
}

static void publish(struct service *service)
{
    service->link->publish(service->link->context, service->result);
    service->published_ns = clock_now(&system_clock);
}

static bool report_progress(void *context, double fraction)
{
    struct service *const service = context;
    service->result->fraction = fraction;
    if (news_is_due(service))
        publish(service);
    return !is_cancelled(service);
}

static bool run_step(void *context, size_t server, struct step *step)
{
    struct service *const service = context;
    struct decoder *const decoder = &service->deployment.decoder;
    decoder_begin(decoder, step, &service->deployment.caches[server]);
    for (size_t block = 0; block < decoder->network->spec.blocks; block++) {
        if (is_cancelled(service))
            return false;
        decoder_block(decoder, block);
    }
    return decoder_finish(decoder, &service->error);
}

static uint64_t count_suspensions(void *context)
{
    const struct service *const service = context;
    return suspensions_count(service->link->host.suspensions);
}

/* Once the first meter falls silent or gives way to another, the energy stays unknown. */
static void hear_sensors(void *context, const struct sensor_snapshot *sensors)
{
    struct service *const service = context;
    struct load_result *const result = service->result;
    const bool holds = !service->monitor || sensors->source == result->energy_source;
    result->energy_source = holds ? sensors->source : ENERGY_NONE;
    result->battery_wh = sensors->source == ENERGY_BATTERY ? sensors->battery_wh : (double)NAN;
    service->joules = holds ? sensors->joules : (double)NAN;
}

static double read_joules(void *context)
{
    const struct service *const service = context;
    if (!isnan(service->joules))
        monitor_tick(service->monitor);
    return service->joules;
}

/* The best of the ways to read so much memory as the weights take. */
static void try_bandwidth(const struct service *service)
{
    const struct topology *const topology = service->link->host.topology;
    struct load_result *const result = service->result;
    const struct thread_group projector = {service->team, result->spec.threads,
                                           topology->cache_bytes *
                                               topology_llc_count(topology, result->spec.threads)};
    const size_t bytes = size_min(network_spec_weight_bytes(&result->spec.network),
                                  size_max(CACHES_IN_A_READ * projector.cache_bytes, 256 * MIB));
    for (unsigned pattern = 0; pattern < READ_PATTERNS &&
                               bytes >= ceilings_least_bytes(projector) && !is_cancelled(service);
         pattern++)
        result->peak_gbps =
            fmax(result->peak_gbps,
                 ceilings_try_read(projector, service->deployment.arena.base, bytes, pattern));
}

/* Whoever takes the first page will write over this. */
static bool warm_up(struct service *service)
{
    return run_step(service, 0, &(struct step){&(struct step_row){.wants_logits = true}, 1, true});
}

static void take_figures(struct service *service)
{
    struct load_result *const result = service->result;
    const double elapsed_ns = (double)(clock_now(&system_clock) - service->serving_since_ns);
    load_result_take(result, &service->deployment.round_robin);
    result->fraction = round_robin_progress(&service->deployment.round_robin);
    if (elapsed_ns > 2 * NS_PER_S && result->fraction > 0)
        result->left_ns = elapsed_ns * (1 / result->fraction - 1);
}

static void take_conditions(struct service *service)
{
    const struct round_robin *const round_robin = &service->deployment.round_robin;
    const bool polls =
        service->readings++ % MONITOR_TICKS_PER_POLL == 0 || round_robin_is_done(round_robin);
    int64_t busy_ns = 0;
    for (size_t i = 0; i < round_robin->count; i++)
        busy_ns += round_robin->servers[i].busy_ns;
    (polls ? monitor_poll : monitor_tick)(service->monitor);
    service->result->conditions = monitor_peek_span(service->monitor, 0);
    usage_note(&service->result->conditions, usage_between(service->usage_before, usage_now()),
               busy_ns);
}

/* A neighbour may have slowed every trial so far. A peak that stays beaten is no limit. */
static void settle_bandwidth(struct service *service)
{
    struct load_result *const result = service->result;
    for (int trial = 0;
         trial < (load_result_beats_peak(result) ? MOST_LAST_TRIALS : LEAST_LAST_TRIALS); trial++) {
        try_bandwidth(service);
        load_result_take(result, &service->deployment.round_robin);
    }
    if (!load_result_beats_peak(result))
        return;
    result->peak_gbps = NAN;
    load_result_take(result, &service->deployment.round_robin);
}

static bool serve(struct service *service)
{
    struct round_robin *const round_robin = &service->deployment.round_robin;
    service->result->phase = LOAD_SERVING;
    service->serving_since_ns = clock_now(&system_clock);
    service->usage_before = usage_now();
    round_robin_start(round_robin, (struct round_robin_host){
                                       &system_clock, service, run_step, count_suspensions,
                                       read_joules, isnan(service->joules) ? 0 : METERED_TURN_NS});
    bool goes_on = true;
    while (goes_on && !round_robin_is_done(round_robin)) {
        goes_on = !is_cancelled(service) && round_robin_advance(round_robin);
        if (news_is_due(service)) {
            take_conditions(service);
            take_figures(service);
            publish(service);
        }
    }
    take_conditions(service);
    take_figures(service);
    settle_bandwidth(service);
    return goes_on;
}

static bool measure(struct service *service)
{
    struct load_result *const result = service->result;
    const struct load_spec *const spec = &result->spec;
    const struct progress_hook hook = {report_progress, service};
    if (spec->with_quality &&
        !quality_measure(&spec->network, deployment_projector(spec, service->team), hook,
                         &result->quality, &service->error))
        return false;

    const int64_t start_ns = clock_now(&system_clock);
    result->phase = LOAD_PREPARING;
    if (!deployment_open(&service->deployment, spec, service->team, hook, &service->error))
        return false;
    try_bandwidth(service);
    monitor_begin_span(service->monitor, 0);
    if (!warm_up(service))
        return false;
    result->startup_ns = (double)(clock_now(&system_clock) - start_ns);
    return serve(service);
}

static bool open_machine(struct service *service)
{
    const struct load_host *const host = &service->link->host;
    const size_t threads = service->result->spec.threads;
    service->result->is_pinned = topology_pin(host->topology, 0);
    subnormals_flush();
    service->monitor =
        monitor_open(&(struct monitor_config){host->sysroot, host->sensor, &system_clock, 1,
                                              host->topology->cpus[0].number,
                                              .listen = hear_sensors, .context = service},
                     &service->error);
    if (service->monitor && threads > 1)
        service->team = team_open(host->topology, threads, &service->error);
    return service->monitor && (threads == 1 || service->team);
}

void service_run(const struct service_link *link, struct load_result *result)
{
    struct service service = {link, .result = result};
    if (open_machine(&service) && measure(&service))
        load_result_end(result, LOAD_DONE);
    else if (service.error.message[0])
        load_result_fail(result, &service.error);
    else
        load_result_end(result, LOAD_INTERRUPTED);
    team_close(service.team);
    deployment_close(&service.deployment);
    monitor_close(service.monitor);
    publish(&service);
}
