#include "tui/format.h"

#include <math.h>

#include "base/text.h"

static struct quantity with_unit(struct quantity number, const char *unit)
{
    text_append(number.text, sizeof number.text, "%s", unit);
    return number;
}

struct quantity format_whole(double value)
{
    struct quantity quantity;
    text_format(quantity.text, sizeof quantity.text, "%.0f", value);
    return quantity;
}

struct quantity format_celsius(double celsius)
{
    return with_unit(format_whole(celsius), "°C");
}

struct quantity format_clock(double mhz)
{
    return with_unit(units_number(mhz / 1000), " GHz");
}

struct quantity format_watts(double watts)
{
    return with_unit(units_number(watts), " W");
}

/* To one decimal. Adding 0 turns -0 into 0. */
static double in_percent(double share)
{
    return round(1000 * share) / 10 + 0.0;
}

struct quantity format_change(double share)
{
    struct quantity quantity = {"unknown"};
    if (!isnan(share))
        text_format(quantity.text, sizeof quantity.text, "%+.1f%%", in_percent(share));
    return quantity;
}

struct quantity format_tick(double share)
{
    struct quantity quantity;
    text_format(quantity.text, sizeof quantity.text, "%.1f%%", in_percent(share));
    return quantity;
}
