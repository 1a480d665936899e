/* The CPU's temperature: that of its hottest chip. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "machine/probe.h"
#include "machine/probes/sensors.h"

struct thermometer {
    struct sensors sensors;
    bool has_answered, has_reading;
    struct temperature polled;
};

static void close_thermometer(void *state)
{
    struct thermometer *const thermometer = state;
    free(thermometer->sensors.list);
}

static struct temperature describe_reading(const struct sensor *sensor, double celsius)
{
    struct temperature temperature = temperature_of(celsius, sensor->limit_c);
    text_format(temperature.source, sizeof temperature.source, "%s%s%s", sensor->chip,
                sensor->label[0] ? " " : "", sensor->label);
    text_sanitize(temperature.source);
    return temperature;
}

static struct temperature describe_no_reading(const struct thermometer *thermometer)
{
    const char *reason = "no CPU temperature sensor";
    if (thermometer->has_answered)
        reason = "the sensor stopped answering";
    else if (thermometer->sensors.count > 0)
        reason = "the sensor gives no valid reading";
    struct temperature temperature = temperature_of((double)NAN, (double)NAN);
    text_copy(temperature.source, sizeof temperature.source, reason);
    return temperature;
}

/* Reads only the best-ranked inputs of each chip: on most machines, one for each socket. */
static struct temperature read_hottest(const struct thermometer *thermometer)
{
    const struct sensor *hottest = NULL, *answered = NULL;
    double highest = 0;
    for (size_t i = 0; i < thermometer->sensors.count; i++) {
        const struct sensor *const next = &thermometer->sensors.list[i];
        if (answered && next->tier != answered->tier)
            break;
        if (answered && next->device == answered->device && next->rank != answered->rank)
            continue;
        const double celsius = sensor_read(next);
        if (isnan(celsius))
            continue;
        answered = next;
        if (celsius > highest) {
            hottest = next;
            highest = celsius;
        }
    }
    return hottest ? describe_reading(hottest, highest) : describe_no_reading(thermometer);
}

/* After a poll with no reading it searches again, since drivers load, unload and renumber. */
static void read_thermometer(void *state, struct probe_io *io)
{
    struct thermometer *const thermometer = state;
    if (!thermometer->has_reading) {
        free(thermometer->sensors.list);
        thermometer->sensors = sensors_choose(io->config.sysroot, io->config.sensor);
    }
    const struct temperature polled = read_hottest(thermometer);
    thermometer->polled = polled;
    thermometer->has_reading = !isnan(polled.celsius);
    thermometer->has_answered |= thermometer->has_reading;

    gauge_set(&io->readings.temperature, polled.celsius, polled.source, polled.source);
    io->readings.band = temperature_band(&polled);
    io->readings.critical_c = polled.critical_c;
    io->sensors.celsius = polled.celsius;
}

static void sample_thermometer(void *state, const struct probe_io *io, struct sample *sample)
{
    (void)io;
    const struct thermometer *const thermometer = state;
    sample->temperature =
        sample->moment == AT_EDGE ? read_hottest(thermometer) : thermometer->polled;
}

const struct probe temperature_probe = {
    .state_bytes = sizeof(struct thermometer),
    .read = read_thermometer,
    .sample = sample_thermometer,
    .close = close_thermometer,
};
