#include "tui/format.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

struct formatted formatted(const char *format, ...)
{
    struct formatted result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct quantity format_quantity(const char *format, ...)
{
    struct quantity result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct quantity format_whole(double value)
{
    return format_quantity("%.0f", value);
}

struct quantity format_celsius(double celsius)
{
    return format_quantity("%.0f°C", celsius);
}

struct quantity format_clock(double mhz)
{
    return format_quantity("%s GHz", units_number(mhz / 1000).text);
}

struct quantity format_watts(double watts)
{
    return format_quantity("%s W", units_number(watts).text);
}

/* To one decimal. Adding 0 turns -0 into 0. */
static double in_percent(double share)
{
    return round(1000 * share) / 10 + 0.0;
}

struct quantity format_change(double share)
{
    return isnan(share) ? (struct quantity){"unknown"}
                        : format_quantity("%+.1f%%", in_percent(share));
}

struct quantity format_tick(double share)
{
    return format_quantity("%.1f%%", in_percent(share));
}
