#include "report/wording.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* From here up, one decimal is enough. */
#define SMALL_PERCENT 0.1

enum { MAX_DECIMALS = 5 };

struct quantity quantity_format(const char *format, ...)
{
    struct quantity quantity;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(quantity.text, sizeof quantity.text, format, arguments);
    va_end(arguments);
    return quantity;
}

void answer_end(struct answer *answer, enum trust trust, const char *format, ...)
{
    answer->trust = trust;
    answer->trust_from = strlen(answer->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(answer->text + answer->trust_from, sizeof answer->text - answer->trust_from, format,
              arguments);
    va_end(arguments);
}

struct quantity time_left_text(double ns)
{
    return units_minutes(ns + 0.999e9);
}

int percent_decimals(double fraction, int decimals)
{
    const double percent = fabs(100 * fraction);
    while (percent > 0 && percent < SMALL_PERCENT && decimals < MAX_DECIMALS &&
           percent * pow(10, decimals) < 9.5)
        decimals++;
    return decimals;
}

struct quantity percent_visible(double fraction)
{
    const int decimals = percent_decimals(fraction, 1);
    return decimals > 1 ? quantity_format("%.*f%%", decimals, 100 * fraction)
                        : units_percent(fraction);
}

struct quantity change_text(struct estimate change)
{
    const bool is_unsure = estimate_may_be(change, 0), is_small = fabs(change.value) < 1;
    const int decimals = is_unsure && is_small ? 1 : percent_decimals(change.value, is_small);
    if (isnan(change.value))
        return (struct quantity){"unknown"};
    return quantity_format("%+.*f%%%s", decimals, 100 * change.value, is_unsure ? UNSURE_MARK : "");
}

static struct remark with_interval(struct estimate change, const char *plus)
{
    struct remark phrase = {""};
    const int decimals = percent_decimals(fmax(fabs(change.low), fabs(change.high)), 1);
    SAY(&phrase, "%s%.*f%% (%s%.*f to %s%.*f%s)", signbit(change.value) ? "" : plus, decimals,
        100 * change.value, signbit(change.low) ? "" : plus, decimals, 100 * change.low,
        signbit(change.high) ? "" : plus, decimals, 100 * change.high,
        estimate_may_be(change, 0) ? ", so it may be noise" : "");
    return phrase;
}

struct remark change_with_interval(struct estimate change)
{
    return with_interval(change, "+");
}

struct remark share_with_interval(struct estimate share)
{
    return with_interval(share, "");
}
