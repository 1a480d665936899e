#include "features/load/load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/thread.h"
#include "features/load/checks.h"
#include "features/load/generator.h"
#include "machine/monitor.h"
#include "machine/usage.h"

#define PUBLISH_INTERVAL_NS (100 * NS_PER_MS)

/* Much longer than an energy counter's tick, and than the time that reading it takes. */
#define METERED_TURN_NS (50 * NS_PER_MS)

struct load {
    struct load_host host;
    atomic_bool cancelled;
    pthread_t thread;
    int descriptor;

    pthread_mutex_t lock; /* for the next two */
    struct load_result published;
    bool is_unread;

    /* Only the load's thread touches the rest. */
    struct load_result result;
    struct generator generator;
    struct monitor *monitor; /* it has no thread: it is read between polls, and disturbs none */
    double joules;
    unsigned sensor_readings;
    int64_t published_ns, serving_since_ns;
    struct usage usage_before;
};

static bool publish_is_due(const struct load *load)
{
    return clock_now(&system_clock) - load->published_ns >= PUBLISH_INTERVAL_NS;
}

static void publish(struct load *load)
{
    pthread_mutex_lock(&load->lock);
    load->published = load->result;
    load->is_unread = true;
    pthread_mutex_unlock(&load->lock);
    eventfd_write(load->descriptor, 1);
    load->published_ns = clock_now(&system_clock);
}

static void report_progress(void *context, double fraction)
{
    struct load *const load = context;
    load->result.fraction = fraction;
    if (publish_is_due(load))
        publish(load);
}

/* If the first energy meter stops or another replaces it, the energy is unknown from then on. */
static void take_sensors(void *context, const struct sensor_snapshot *sensors)
{
    struct load *const load = context;
    struct load_result *const result = &load->result;
    const bool is_same_meter = !load->monitor || sensors->source == result->energy_source;
    if (!load_is_local(&result->spec)) {
        load->joules = NAN;
        return;
    }
    result->energy_source = is_same_meter ? sensors->source : ENERGY_NONE;
    result->battery_wh = sensors->source == ENERGY_BATTERY ? sensors->battery_wh : (double)NAN;
    load->joules = is_same_meter ? sensors->joules : (double)NAN;
}

static double read_joules(void *context)
{
    const struct load *const load = context;
    if (!isnan(load->joules))
        monitor_tick(load->monitor);
    return load->joules;
}

static void update_result(struct load *load)
{
    const struct generator *const generator = &load->generator;
    struct load_result *const result = &load->result;
    const bool reads_all_sensors =
        load->sensor_readings++ % MONITOR_TICKS_PER_POLL == 0 || generator_is_done(generator);
    (reads_all_sensors ? monitor_poll : monitor_tick)(load->monitor);
    load_result_update(result, generator);
    if (load_is_local(&result->spec))
        result->conditions = monitor_peek_span(load->monitor, 0);
    if (load_has_server(&result->spec))
        result->conditions.mean_resident_bytes = result->conditions.peak_resident_bytes = NAN;
    else
        usage_note(&result->conditions, usage_between(load->usage_before, usage_now()),
                   result->busy_ns);

    const double elapsed_ns = (double)(clock_now(&system_clock) - load->serving_since_ns);
    const double rounds = result->fraction * (double)result->spec.traffic.requests.count /
                          (double)size_max(result->spec.traffic.turn_requests, 1);
    if (result->spec.longest_ns > 0)
        result->fraction =
            fmin(1, fmin(elapsed_ns / (double)result->spec.longest_ns, rounds / PAIRED_MIN_ROUNDS));
    if (elapsed_ns > 2 * NS_PER_S && result->fraction > 0 && !result->spec.server.watches)
        result->left_ns = elapsed_ns * (1 / result->fraction - 1);
}

/* Asked after each round. */
static bool may_end_early(struct load *load)
{
    if (load->result.spec.longest_ns == 0)
        return false;
    update_result(load);
    return load_may_end(&load->result, clock_now(&system_clock) - load->serving_since_ns);
}

static bool generate(struct load *load, void *target_state, struct error *error)
{
    const struct load_spec *const spec = &load->result.spec;
    const struct generator_setup setup = {spec->target,  target_state,
                                          &system_clock, read_joules,
                                          load,          isnan(load->joules) ? 0 : METERED_TURN_NS};
    struct traffic sides[MAX_SIDES];
    for (size_t i = 0; i < spec->side_count; i++)
        sides[i] = load_traffic(spec, i);
    monitor_begin_span(load->monitor, 0);
    if (!generator_open(&load->generator, sides, spec->side_count, setup, error))
        return false;

    load->result.phase = LOAD_SERVING;
    load->serving_since_ns = clock_now(&system_clock);
    load->usage_before = usage_now();
    bool ok = true, has_ended = false;
    while (ok && !has_ended) {
        const size_t rounds = load->generator.rounds;
        ok = !atomic_load(&load->cancelled) && generator_advance(&load->generator, error);
        has_ended = generator_is_done(&load->generator) ||
                    (load->generator.rounds > rounds && may_end_early(load));
        if (publish_is_due(load)) {
            update_result(load);
            publish(load);
        }
    }
    update_result(load);
    generator_close(&load->generator);
    return ok;
}

/* False with an empty error if the load was cancelled. */
static bool measure(struct load *load, struct error *error)
{
    const struct load_host *const host = &load->host;
    const struct load_target *const target = load->result.spec.target;
    const struct progress_hook hook = {report_progress, load, &load->cancelled};
    load->monitor =
        monitor_open(&(struct monitor_config){host->sysroot, host->sensor, &system_clock, 1,
                                              host->topology->cpus[0].number,
                                              .listen = take_sensors, .context = load},
                     error);
    void *const target_state =
        load->monitor ? target->open(&load->result, host, hook, error) : NULL;
    const bool ok = target_state && generate(load, target_state, error);
    if (ok && target->finish)
        target->finish(target_state);
    if (target_state)
        target->close(target_state);
    monitor_close(load->monitor);
    return ok;
}

static void *run_thread(void *argument)
{
    struct load *const load = argument;
    struct error error = {""};
    if (measure(load, &error) || load->result.has_restarted)
        load_result_end(&load->result, LOAD_DONE);
    else if (error.message[0])
        load_result_fail(&load->result, &error);
    else
        load_result_end(&load->result, LOAD_INTERRUPTED);
    publish(load);
    return NULL;
}

static void free_load(struct load *load)
{
    if (load->descriptor >= 0)
        close(load->descriptor);
    pthread_mutex_destroy(&load->lock);
    free(load);
}

static bool start_thread(struct load *load, struct error *error)
{
    pthread_mutex_init(&load->lock, NULL);
    load->descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (load->descriptor < 0)
        return FAIL(error, "cannot set up the load (%s): raise `ulimit -n`", strerror(errno));
    return thread_start(&load->thread, "load", run_thread, load, error);
}

struct load *load_start(const struct load_spec *spec, struct load_host host,
                        struct load_result *result)
{
    struct error error;
    load_result_init(result, spec);
    struct load *const load =
        spec->target->prepare(result, &host, &error) ? error_calloc(sizeof *load, &error) : NULL;
    if (load) {
        load->host = host;
        load->result = *result;
        if (start_thread(load, &error))
            return load;
        free_load(load);
    }
    load_result_fail(result, &error);
    return NULL;
}

int load_descriptor(const struct load *load)
{
    return load->descriptor;
}

bool load_read(struct load *load, struct load_result *result)
{
    eventfd_t count;
    eventfd_read(load->descriptor, &count);
    pthread_mutex_lock(&load->lock);
    const bool is_unread = load->is_unread;
    if (is_unread)
        *result = load->published;
    load->is_unread = false;
    pthread_mutex_unlock(&load->lock);
    return is_unread;
}

void load_cancel(struct load *load)
{
    atomic_store(&load->cancelled, true);
}

void load_close(struct load *load)
{
    if (!load)
        return;
    load_cancel(load);
    pthread_join(load->thread, NULL);
    free_load(load);
}
