#include "machine/monitor.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "base/text.h"
#include "base/thread.h"
#include "machine/probe.h"
#include "machine/probes/sensors.h"

#define TICK_NS (NS_PER_S / MONITOR_TICKS_PER_POLL)

/*
 * The order matters: neighbours need contention, the GPU's readings may replace the CPU's, and
 * energy needs every meter.
 */
// clang-format off
#define EACH_PROBE(X) \
    X(temperature) X(throttle) X(frequency) X(contention) X(neighbours) X(quota) \
    X(resident) X(rapl) X(battery) X(gpu) X(energy)
// clang-format on

#define DECLARE(name) extern const struct probe name##_probe;
#define ADDRESS(name) &name##_probe,

EACH_PROBE(DECLARE)

static const struct probe *const probes[] = {EACH_PROBE(ADDRESS)};

/* The locks are taken in the order of their fields. */
struct monitor {
    pthread_mutex_t sensor_lock;
    struct probe_io io;
    struct path sysroot, sensor; /* the configuration in `io` points here */
    struct clock clock;
    void *states[COUNT_OF(probes)];

    pthread_mutex_t lock; /* is never held while a file is read */
    pthread_cond_t changed;
    bool is_closing, has_thread, needs_ticks;
    pthread_t thread;
    struct machine_readings readings;

    struct slot {
        /* Under sensor_lock. Zeroed means closed. */
        struct followed_case {
            bool is_open, is_paused, is_preempted;
            int cpu;
            pid_t child;
            uint64_t slices;                   /* that have closed */
            struct span spans[ROLLING_SLICES]; /* from the start of each slice until now */
        } followed;
        struct conditions conditions; /* under lock */
    } slots[];
};

static void init_monotonic_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

static bool open_probes(struct monitor *monitor, const struct monitor_config *config,
                        struct error *error)
{
    struct monitor_config *const kept = &monitor->io.config;
    text_copy(monitor->sysroot.text, PATH_MAX, config->sysroot);
    text_copy(monitor->sensor.text, PATH_MAX, config->sensor ? config->sensor : "");
    monitor->clock = *config->clock;
    *kept = *config;
    kept->sysroot = monitor->sysroot.text;
    kept->sensor = config->sensor ? monitor->sensor.text : NULL;
    kept->clock = &monitor->clock;
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        monitor->states[i] = error_calloc(size_max(probes[i]->state_bytes, 1), error);
        if (!monitor->states[i])
            return false;
        if (probes[i]->open)
            probes[i]->open(monitor->states[i], kept);
    }
    return true;
}

static bool check_config(const struct monitor_config *config, struct error *error)
{
    if (config->sysroot[0] && !path_is_folder(config->sysroot))
        return FAIL(error, "--sysroot '%.300s' is not a folder: give one that holds sys/ or proc/",
                    config->sysroot);
    return !config->sensor || sensors_check_name(config->sysroot, config->sensor, error);
}

struct monitor *monitor_open(const struct monitor_config *config, struct error *error)
{
    struct monitor *const monitor = error_calloc(
        size_add(sizeof *monitor, size_multiply(config->spans, sizeof(struct slot))), error);
    if (!monitor)
        return NULL;
    pthread_mutex_init(&monitor->sensor_lock, NULL);
    pthread_mutex_init(&monitor->lock, NULL);
    init_monotonic_condition(&monitor->changed);
    if (!check_config(config, error) || !open_probes(monitor, config, error)) {
        monitor_close(monitor);
        return NULL;
    }
    for (size_t i = 0; i < config->spans; i++)
        monitor->slots[i].conditions = conditions_unknown();
    monitor_poll(monitor);
    return monitor;
}

static size_t span_count(const struct followed_case *followed)
{
    return size_min(followed->slices + 1, ROLLING_SLICES);
}

static const struct span *longest_span(const struct followed_case *followed)
{
    return &followed->spans[(followed->slices + 1 - span_count(followed)) % ROLLING_SLICES];
}

static void publish_span(struct monitor *monitor, struct slot *slot)
{
    const struct conditions conditions = span_conditions(longest_span(&slot->followed));
    pthread_mutex_lock(&monitor->lock);
    slot->conditions = conditions;
    pthread_mutex_unlock(&monitor->lock);
}

static void sample_span(struct monitor *monitor, struct slot *slot, enum sample_moment moment,
                        void (*take)(struct span *span, const struct sample *sample))
{
    struct followed_case *const followed = &slot->followed;
    struct sample sample = span_blank_sample(moment);
    sample.cpu = followed->cpu;
    sample.child = followed->child;
    sample.is_preempted = followed->is_preempted && moment != AT_TICK;
    sample.lacks_intruder = sample.is_preempted && !longest_span(followed)->intruders[0].pid;
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        if (!probes[i]->sample || (moment == AT_TICK && !probes[i]->is_cheap))
            continue;
        monitor->io.now_ns = clock_now(&monitor->clock);
        probes[i]->sample(monitor->states[i], &monitor->io, &sample);
    }
    for (size_t i = 0; i < span_count(followed); i++)
        take(&followed->spans[i], &sample);
    publish_span(monitor, slot);
}

static void add_if_running(struct monitor *monitor, struct slot *slot, enum sample_moment moment)
{
    if (slot->followed.is_open && !slot->followed.is_paused)
        sample_span(monitor, slot, moment, span_add);
}

/* Waking costs more than reading, so the thread ticks only when someone needs the readings. */
static void update_needs_ticks(struct monitor *monitor)
{
    const struct probe_io *const io = &monitor->io;
    bool needs_ticks = io->config.listen && !(isnan(io->sensors.joules) && isnan(io->sensors.mhz));
    for (size_t i = 0; i < io->config.spans; i++)
        needs_ticks |= monitor->slots[i].followed.is_open;
    pthread_mutex_lock(&monitor->lock);
    if (needs_ticks && !monitor->needs_ticks)
        pthread_cond_signal(&monitor->changed);
    monitor->needs_ticks = needs_ticks;
    pthread_mutex_unlock(&monitor->lock);
}

static void read_sensors(struct monitor *monitor, enum sample_moment moment)
{
    struct probe_io *const io = &monitor->io;
    pthread_mutex_lock(&monitor->sensor_lock);
    io->is_poll = moment == AT_POLL;
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        if (!io->is_poll && !probes[i]->is_cheap)
            continue;
        io->now_ns = clock_now(&monitor->clock);
        probes[i]->read(monitor->states[i], io);
    }
    for (size_t i = 0; i < io->config.spans; i++)
        add_if_running(monitor, &monitor->slots[i], moment);
    if (io->is_poll) {
        readings_record(&io->readings);
        pthread_mutex_lock(&monitor->lock);
        monitor->readings = io->readings;
        pthread_mutex_unlock(&monitor->lock);
    }
    update_needs_ticks(monitor);
    const struct sensor_snapshot sensors = io->sensors;
    pthread_mutex_unlock(&monitor->sensor_lock);
    if (io->config.listen)
        io->config.listen(io->config.context, &sensors);
}

void monitor_tick(struct monitor *monitor)
{
    read_sensors(monitor, AT_TICK);
}

void monitor_poll(struct monitor *monitor)
{
    read_sensors(monitor, AT_POLL);
}

/* Waits for the next tick that is needed, or for the poll. False as soon as the monitor closes. */
static bool wait_for_next_reading(struct monitor *monitor, int64_t poll_ns)
{
    pthread_mutex_lock(&monitor->lock);
    for (int outcome = 0; !monitor->is_closing && outcome != ETIMEDOUT;) {
        const int64_t ticks =
            monitor->needs_ticks ? (poll_ns - clock_now(&system_clock)) / TICK_NS : 0;
        const int64_t due_ns = poll_ns - ticks * TICK_NS;
        const struct timespec due = {due_ns / NS_PER_S, due_ns % NS_PER_S};
        outcome = pthread_cond_timedwait(&monitor->changed, &monitor->lock, &due);
    }
    const bool is_open = !monitor->is_closing;
    pthread_mutex_unlock(&monitor->lock);
    return is_open;
}

static void *poll_until_closed(void *monitor)
{
    int64_t poll_ns = clock_now(&system_clock) + NS_PER_S;
    while (wait_for_next_reading(monitor, poll_ns)) {
        const int64_t now_ns = clock_now(&system_clock);
        read_sensors(monitor, now_ns < poll_ns ? AT_TICK : AT_POLL);
        if (now_ns >= poll_ns)
            poll_ns = now_ns + NS_PER_S;
    }
    return NULL;
}

bool monitor_start(struct monitor *monitor, struct error *error)
{
    pthread_mutex_lock(&monitor->lock);
    const bool started = monitor->has_thread || thread_start(&monitor->thread, "sensors",
                                                             poll_until_closed, monitor, error);
    monitor->has_thread = started;
    pthread_mutex_unlock(&monitor->lock);
    return started;
}

void monitor_close(struct monitor *monitor)
{
    if (!monitor)
        return;
    pthread_mutex_lock(&monitor->lock);
    monitor->is_closing = true;
    pthread_cond_signal(&monitor->changed);
    pthread_mutex_unlock(&monitor->lock);
    if (monitor->has_thread)
        pthread_join(monitor->thread, NULL);
    for (size_t i = 0; i < COUNT_OF(probes) && monitor->states[i]; i++) {
        if (probes[i]->close)
            probes[i]->close(monitor->states[i]);
        free(monitor->states[i]);
    }
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->lock);
    pthread_mutex_destroy(&monitor->sensor_lock);
    free(monitor);
}

void monitor_read(struct monitor *monitor, struct machine_readings *readings)
{
    pthread_mutex_lock(&monitor->lock);
    *readings = monitor->readings;
    pthread_mutex_unlock(&monitor->lock);
}

struct conditions monitor_peek_span(struct monitor *monitor, size_t span)
{
    pthread_mutex_lock(&monitor->lock);
    const struct conditions conditions = monitor->slots[span].conditions;
    pthread_mutex_unlock(&monitor->lock);
    return conditions;
}

void monitor_begin_span(struct monitor *monitor, size_t span)
{
    struct slot *const slot = &monitor->slots[span];
    pthread_mutex_lock(&monitor->sensor_lock);
    const int cpu = span == 0 ? monitor->io.config.cpu : sched_getcpu();
    slot->followed = (struct followed_case){
        .is_open = true,
        .cpu = slot->followed.is_open ? slot->followed.cpu : cpu,
        .child = slot->followed.child,
    };
    update_needs_ticks(monitor);
    sample_span(monitor, slot, AT_EDGE, span_resume);
    pthread_mutex_unlock(&monitor->sensor_lock);
}

void monitor_pause_span(struct monitor *monitor, size_t span, bool is_paused)
{
    struct slot *const slot = &monitor->slots[span];
    pthread_mutex_lock(&monitor->sensor_lock);
    if (is_paused)
        add_if_running(monitor, slot, AT_EDGE);
    else if (slot->followed.is_open && slot->followed.is_paused)
        sample_span(monitor, slot, AT_EDGE, span_resume);
    slot->followed.is_paused = is_paused;
    pthread_mutex_unlock(&monitor->sensor_lock);
}

struct conditions monitor_end_span(struct monitor *monitor, size_t span)
{
    struct slot *const slot = &monitor->slots[span];
    pthread_mutex_lock(&monitor->sensor_lock);
    add_if_running(monitor, slot, AT_EDGE);
    const struct conditions conditions = span_conditions(longest_span(&slot->followed));
    slot->followed = (struct followed_case){0};
    publish_span(monitor, slot);
    pthread_mutex_unlock(&monitor->sensor_lock);
    return conditions;
}

void monitor_follow_child(struct monitor *monitor, size_t span, pid_t child)
{
    pthread_mutex_lock(&monitor->sensor_lock);
    struct followed_case *const followed = &monitor->slots[span].followed;
    followed->child = child;
    for (size_t i = 0; i < span_count(followed); i++)
        span_forget_memory(&followed->spans[i]);
    pthread_mutex_unlock(&monitor->sensor_lock);
}

void monitor_roll_span(struct monitor *monitor, size_t span)
{
    struct slot *const slot = &monitor->slots[span];
    struct followed_case *const followed = &slot->followed;
    pthread_mutex_lock(&monitor->sensor_lock);
    const struct span next = span_after(longest_span(followed));
    followed->spans[++followed->slices % ROLLING_SLICES] = next;
    publish_span(monitor, slot);
    pthread_mutex_unlock(&monitor->sensor_lock);
}

void monitor_note_preemption(struct monitor *monitor, size_t span, bool is_preempted)
{
    pthread_mutex_lock(&monitor->sensor_lock);
    monitor->slots[span].followed.is_preempted = is_preempted;
    pthread_mutex_unlock(&monitor->sensor_lock);
}
