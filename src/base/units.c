#include "base/units.h"

#include <math.h>
#include <stddef.h>

#include "base/text.h"

static const struct quantity unknown = {"unknown"};

static int decimals_for(double value)
{
    const double size = fabs(value);
    int decimals = 0;
    for (; size > 0 && decimals < 6 && size * pow(10, decimals) < 99.95; decimals++)
        continue;
    return decimals;
}

/* `units` ends with NULL. Whole numbers of the first unit have no decimals. */
static struct quantity scaled(double value, double step, const char *const *units)
{
    if (!isfinite(value))
        return unknown;
    size_t unit = 0;
    for (; units[unit + 1] && fabs(value) >= 999.5; unit++)
        value /= step;
    const int decimals = unit == 0 && value == floor(value) ? 0 : decimals_for(value);
    struct quantity quantity;
    text_format(quantity.text, sizeof quantity.text, "%.*f%s", decimals, value, units[unit]);
    return quantity;
}

struct quantity units_number(double value)
{
    struct quantity quantity = unknown;
    if (isfinite(value))
        text_format(quantity.text, sizeof quantity.text, "%.*f", decimals_for(value), value);
    return quantity;
}

struct quantity units_ratio(double ratio)
{
    struct quantity quantity = units_number(ratio);
    if (ratio > 0.99 && ratio < 1.1)
        text_format(quantity.text, sizeof quantity.text, "%.3f", ratio);
    return quantity;
}

struct quantity units_count(double count)
{
    return scaled(count, 1000, (const char *const[]){"", "k", "M", "G", "T", NULL});
}

struct quantity units_duration(double ns)
{
    return scaled(ns, 1000, (const char *const[]){" ns", " us", " ms", " s", NULL});
}

struct quantity units_joules(double joules)
{
    return scaled(1e9 * joules, 1000, (const char *const[]){" nJ", " uJ", " mJ", " J", NULL});
}

struct quantity units_bytes(double bytes)
{
    return scaled(bytes, 1024,
                  (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL});
}

struct quantity units_percent(double fraction)
{
    struct quantity quantity = unknown;
    if (isfinite(fraction))
        text_format(quantity.text, sizeof quantity.text, "%.*f%%", fabs(fraction) < 0.9995,
                    100 * fraction);
    return quantity;
}

struct quantity units_minutes(double ns)
{
    if (!isfinite(ns))
        return unknown;
    const long seconds = lround(floor(ns / 1e9));
    struct quantity quantity = {""};
    if (seconds >= 3600)
        text_format(quantity.text, sizeof quantity.text, "%ld:", seconds / 3600);
    text_append(quantity.text, sizeof quantity.text, "%02ld:%02ld", seconds / 60 % 60,
                seconds % 60);
    return quantity;
}
