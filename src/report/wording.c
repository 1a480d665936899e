#include "report/wording.h"

#include <math.h>

/* From here up, one decimal is enough. */
#define SMALL_PERCENT 0.1

enum { MAX_DECIMALS = 5 };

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
    struct quantity quantity = units_percent(fraction);
    const int decimals = percent_decimals(fraction, 1);
    if (decimals > 1)
        text_format(quantity.text, sizeof quantity.text, "%.*f%%", decimals, 100 * fraction);
    return quantity;
}

struct quantity change_text(struct estimate change)
{
    struct quantity quantity = {"unknown"};
    if (!isnan(change.value))
        text_format(quantity.text, sizeof quantity.text, "%+.*f%%%s",
                    estimate_may_be(change, 0) && fabs(change.value) < 1
                        ? 1
                        : percent_decimals(change.value, fabs(change.value) < 1),
                    100 * change.value, estimate_may_be(change, 0) ? UNSURE_MARK : "");
    return quantity;
}

struct change_phrase change_with_interval(struct estimate change)
{
    struct change_phrase phrase;
    const int decimals = percent_decimals(fmax(fabs(change.low), fabs(change.high)), 1);
    text_format(phrase.text, sizeof phrase.text, "%+.*f%% (%+.*f to %+.*f%s)", decimals,
                100 * change.value, decimals, 100 * change.low, decimals, 100 * change.high,
                estimate_may_be(change, 0) ? ", so it may be noise" : "");
    return phrase;
}
