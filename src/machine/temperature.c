#include "machine/temperature.h"

#include <math.h>

#include "base/text.h"

enum {
    WARM_FROM_C = 70,
    HOT_ABOVE_C = 80,
    CRITICAL_FROM_C = 95,
    CRITICAL_MARGIN_C = 5,
    /* Firmware states limits such as 20.8 and 65261 degrees. */
    LOWEST_LIMIT_C = 70,
    HIGHEST_LIMIT_C = 130,
};

bool thermometer_open(struct thermometer *thermometer, const char *sysroot, const char *name,
                      struct error *error)
{
    *thermometer = (struct thermometer){.sysroot = sysroot, .name = name};
    sensor_choice_update(&thermometer->choice, sysroot, name);
    if (name && thermometer->choice.count == 0) {
        sensor_choice_explain(sysroot, name, error);
        return false;
    }
    return true;
}

void thermometer_close(struct thermometer *thermometer)
{
    sensor_choice_free(&thermometer->choice);
}

static struct temperature describe_reading(const struct candidate *candidate, double celsius)
{
    const struct sensor *const sensor = &candidate->sensor;
    struct temperature temperature = {.celsius = celsius, .critical_c = CRITICAL_FROM_C};
    if (candidate->limit_c >= LOWEST_LIMIT_C && candidate->limit_c <= HIGHEST_LIMIT_C)
        temperature.critical_c = candidate->limit_c - CRITICAL_MARGIN_C;
    text_format(temperature.source, sizeof temperature.source, "%s%s%s", sensor->chip,
                sensor->label[0] ? " " : "", sensor->label);
    text_disarm(temperature.source);
    return temperature;
}

static struct temperature describe_silence(const struct thermometer *thermometer)
{
    const char *reason = "no CPU temperature sensor";
    if (thermometer->has_answered)
        reason = "the sensor stopped answering";
    else if (thermometer->choice.count > 0)
        reason = "the sensor gives no valid reading";
    struct temperature temperature = {.celsius = (double)NAN, .critical_c = CRITICAL_FROM_C};
    text_copy(temperature.source, sizeof temperature.source, reason);
    return temperature;
}

struct temperature thermometer_read(const struct thermometer *thermometer)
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
    return hottest ? describe_reading(hottest, highest) : describe_silence(thermometer);
}

struct temperature thermometer_poll(struct thermometer *thermometer)
{
    if (thermometer->is_silent)
        sensor_choice_update(&thermometer->choice, thermometer->sysroot, thermometer->name);
    const struct temperature temperature = thermometer_read(thermometer);
    thermometer->is_silent = isnan(temperature.celsius);
    thermometer->has_answered |= !thermometer->is_silent;
    return temperature;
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
