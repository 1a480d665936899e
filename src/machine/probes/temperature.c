#include "machine/probes/temperature.h"

#include <math.h>

#include "base/text.h"
#include "machine/probe.h"
#include "machine/probes/sensor_choice.h"

enum {
    CRITICAL_FROM_C = 95,
    CRITICAL_MARGIN_C = 5,
    /* Limits outside this range are ignored: firmware reports such values as 20.8 and 65261. */
    LOWEST_LIMIT_C = 70,
    HIGHEST_LIMIT_C = 130,
};

struct thermometer {
    struct sensor_choice choice;
    bool has_answered, has_no_reading;
    struct temperature polled;
};

static bool open_thermometer(void *state, const struct monitor_config *config, struct error *error)
{
    struct thermometer *const thermometer = state;
    sensor_choice_update(&thermometer->choice, config->sysroot, config->sensor);
    if (config->sensor && thermometer->choice.count == 0) {
        sensor_choice_explain(config->sysroot, config->sensor, error);
        return false;
    }
    return true;
}

static void close_thermometer(void *state)
{
    struct thermometer *const thermometer = state;
    sensor_choice_free(&thermometer->choice);
}

struct temperature temperature_of(double celsius, double limit_c)
{
    const bool is_believable = limit_c >= LOWEST_LIMIT_C && limit_c <= HIGHEST_LIMIT_C;
    return (struct temperature){
        .celsius = celsius,
        .critical_c = is_believable ? limit_c - CRITICAL_MARGIN_C : CRITICAL_FROM_C,
    };
}

static struct temperature describe_reading(const struct candidate *candidate, double celsius)
{
    const struct sensor *const sensor = &candidate->sensor;
    struct temperature temperature = temperature_of(celsius, candidate->limit_c);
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
    else if (thermometer->choice.count > 0)
        reason = "the sensor gives no valid reading";
    struct temperature temperature = temperature_of((double)NAN, (double)NAN);
    text_copy(temperature.source, sizeof temperature.source, reason);
    return temperature;
}

/* Reads only the best-ranked inputs of each chip: on most machines, one for each socket. */
static struct temperature read_hottest(const struct thermometer *thermometer)
{
    const struct candidate *hottest = NULL, *answered = NULL;
    double highest = 0;
    for (size_t i = 0; i < thermometer->choice.count; i++) {
        const struct candidate *const next = &thermometer->choice.candidates[i];
        if (answered && next->tier != answered->tier)
            break;
        if (answered && next->sensor.device == answered->sensor.device &&
            next->rank != answered->rank)
            continue;
        const double celsius = sensor_read(&next->sensor);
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
    if (thermometer->has_no_reading)
        sensor_choice_update(&thermometer->choice, io->config.sysroot, io->config.sensor);
    const struct temperature polled = read_hottest(thermometer);
    thermometer->polled = polled;
    thermometer->has_no_reading = isnan(polled.celsius);
    thermometer->has_answered |= !thermometer->has_no_reading;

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

enum temperature_band temperature_band(const struct temperature *temperature)
{
    if (isnan(temperature->celsius))
        return BAND_UNKNOWN;
    if (temperature->celsius >= temperature->critical_c)
        return BAND_CRITICAL;
    if (temperature->celsius > HOT_ABOVE_C)
        return BAND_HOT;
    return temperature->celsius >= WARM_FROM_C ? BAND_WARM : BAND_NORMAL;
}

const char *temperature_band_name(enum temperature_band band)
{
    static const char *const names[] = {
        [BAND_UNKNOWN] = "unknown", [BAND_NORMAL] = "normal",     [BAND_WARM] = "warm",
        [BAND_HOT] = "hot",         [BAND_CRITICAL] = "critical",
    };
    return names[band];
}

static const struct gauge_kind gauges[] = {
    {"CPU temperature", GAUGE_AT(temperature), units_number, "C", "temp_c"},
};

const struct probe temperature_probe = {
    .state_bytes = sizeof(struct thermometer),
    .open = open_thermometer,
    .read = read_thermometer,
    .sample = sample_thermometer,
    .close = close_thermometer,
    PROBE_GAUGES(gauges),
};
