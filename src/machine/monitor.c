#include "machine/monitor.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/sizes.h"
#include "base/text.h"
#include "base/thread.h"
#include "machine/contention.h"
#include "machine/span.h"

/* The locks are taken in the order of their fields. */
struct monitor {
    struct path sysroot, sensor;
    struct clock clock;
    struct throttle throttle;

    pthread_mutex_t poll_lock;
    struct share_counters steal, pressure;

    pthread_mutex_t thermometer_lock;
    struct thermometer thermometer;

    pthread_mutex_t lock; /* guards all below, and is never held while a file is read */
    pthread_cond_t closed;
    bool is_closing, has_thread;
    pthread_t thread;
    struct machine_readings readings;
    size_t span_count;
    struct span spans[];
};

static void init_monotonic_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

struct monitor *monitor_open(const struct monitor_config *config, struct error *error)
{
    if (config->sysroot[0] && !path_is_folder(config->sysroot)) {
        error_format(error, "--sysroot '%.300s' is not a folder: give one that holds sys/ or proc/",
                     config->sysroot);
        return NULL;
    }
    struct monitor *const monitor =
        calloc(1, size_add(sizeof *monitor, size_multiply(config->spans, sizeof(struct span))));
    if (!monitor) {
        error_format(error, "no memory is left for the sensors");
        return NULL;
    }
    monitor->clock = *config->clock;
    monitor->span_count = config->spans;
    text_copy(monitor->sysroot.text, sizeof monitor->sysroot.text, config->sysroot);
    if (config->sensor)
        text_copy(monitor->sensor.text, sizeof monitor->sensor.text, config->sensor);
    if (!thermometer_open(&monitor->thermometer, monitor->sysroot.text,
                          config->sensor ? monitor->sensor.text : NULL, error)) {
        free(monitor);
        return NULL;
    }
    throttle_find(&monitor->throttle, config->sysroot);
    pthread_mutex_init(&monitor->poll_lock, NULL);
    pthread_mutex_init(&monitor->thermometer_lock, NULL);
    pthread_mutex_init(&monitor->lock, NULL);
    init_monotonic_condition(&monitor->closed);
    monitor_poll(monitor);
    return monitor;
}

static void gauge_record(struct gauge *gauge, double value, const char *source)
{
    gauge->value = value;
    text_copy(gauge->source, sizeof gauge->source, source);
    if (gauge->history_count == MONITOR_HISTORY) {
        gauge->history_count--;
        memmove(gauge->history, gauge->history + 1, gauge->history_count * sizeof(float));
    }
    gauge->history[gauge->history_count++] = (float)value;
}

void monitor_poll(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->poll_lock);
    const struct share steal = contention_steal(&monitor->steal, monitor->sysroot.text);
    const struct share pressure =
        contention_pressure(&monitor->pressure, monitor->sysroot.text, clock_now(&monitor->clock));
    /* Held to the end, so that a span that begins meanwhile does not get this older reading. */
    pthread_mutex_lock(&monitor->thermometer_lock);
    const struct temperature temperature = thermometer_poll(&monitor->thermometer);

    pthread_mutex_lock(&monitor->lock);
    struct machine_readings *const readings = &monitor->readings;
    readings->polls++;
    readings->band = temperature_band(&temperature);
    readings->critical_c = temperature.critical_c;
    gauge_record(&readings->temperature, temperature.celsius, temperature.source);
    gauge_record(&readings->steal, steal.value, steal.source);
    gauge_record(&readings->pressure, pressure.value, pressure.source);
    for (size_t i = 0; i < monitor->span_count; i++)
        span_add(&monitor->spans[i], &temperature);
    pthread_mutex_unlock(&monitor->lock);
    pthread_mutex_unlock(&monitor->thermometer_lock);
    pthread_mutex_unlock(&monitor->poll_lock);
}

/* Waits a second. False as soon as the monitor closes. */
static bool await_next_poll(struct monitor *monitor)
{
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    due.tv_sec++;
    pthread_mutex_lock(&monitor->lock);
    int outcome = 0;
    while (!monitor->is_closing && outcome != ETIMEDOUT)
        outcome = pthread_cond_timedwait(&monitor->closed, &monitor->lock, &due);
    const bool is_open = !monitor->is_closing;
    pthread_mutex_unlock(&monitor->lock);
    return is_open;
}

static void *poll_until_closed(void *monitor)
{
    while (await_next_poll(monitor))
        monitor_poll(monitor);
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
    pthread_cond_signal(&monitor->closed);
    pthread_mutex_unlock(&monitor->lock);
    if (monitor->has_thread)
        pthread_join(monitor->thread, NULL);
    thermometer_close(&monitor->thermometer);
    pthread_cond_destroy(&monitor->closed);
    pthread_mutex_destroy(&monitor->lock);
    pthread_mutex_destroy(&monitor->thermometer_lock);
    pthread_mutex_destroy(&monitor->poll_lock);
    free(monitor);
}

void monitor_read(struct monitor *monitor, struct machine_readings *readings)
{
    pthread_mutex_lock(&monitor->lock);
    *readings = monitor->readings;
    pthread_mutex_unlock(&monitor->lock);
}

static struct temperature read_temperature(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->thermometer_lock);
    const struct temperature temperature = thermometer_read(&monitor->thermometer);
    pthread_mutex_unlock(&monitor->thermometer_lock);
    return temperature;
}

void monitor_begin_span(struct monitor *monitor, size_t span)
{
    const int cpu = sched_getcpu();
    struct span fresh = {
        .is_open = true,
        .counts_at_start = throttle_count(&monitor->throttle, cpu < 0 ? 0 : (unsigned)cpu),
    };
    const struct temperature temperature = read_temperature(monitor);
    span_add(&fresh, &temperature);
    pthread_mutex_lock(&monitor->lock);
    monitor->spans[span] = fresh;
    pthread_mutex_unlock(&monitor->lock);
}

struct conditions monitor_peek_span(struct monitor *monitor, size_t span)
{
    pthread_mutex_lock(&monitor->lock);
    const struct conditions conditions = span_conditions(&monitor->spans[span]);
    pthread_mutex_unlock(&monitor->lock);
    return conditions;
}

struct conditions monitor_end_span(struct monitor *monitor, size_t span)
{
    pthread_mutex_lock(&monitor->lock);
    struct span ended = monitor->spans[span];
    monitor->spans[span] = (struct span){0};
    pthread_mutex_unlock(&monitor->lock);

    const struct temperature temperature = read_temperature(monitor);
    span_add(&ended, &temperature);
    ended.throttled =
        ended.is_open && throttle_rose_since(&monitor->throttle, &ended.counts_at_start);
    return span_conditions(&ended);
}
