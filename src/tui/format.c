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

struct quantity format_whole(double value)
{
    return quantity_format("%.0f", value);
}

struct quantity format_celsius(double celsius)
{
    return quantity_format("%.0f°C", celsius);
}

struct quantity format_clock(double mhz)
{
    return quantity_format("%s GHz", units_number(mhz / 1000).text);
}

struct quantity format_watts(double watts)
{
    return quantity_format("%s W", units_number(watts).text);
}

/* To one decimal. Adding 0 turns -0 into 0. */
static double in_percent(double share)
{
    return round(1000 * share) / 10 + 0.0;
}

struct quantity format_change(double share)
{
    return isnan(share) ? (struct quantity){"unknown"}
                        : quantity_format("%+.1f%%", in_percent(share));
}

struct quantity format_tick(double share)
{
    return quantity_format("%.1f%%", in_percent(share));
}

struct quantity format_time_of_day(time_t time)
{
    struct quantity text;
    struct tm local;
    strftime(text.text, sizeof text.text, "%T", localtime_r(&time, &local));
    return text;
}
