#include "advice/wording.h"

#include <math.h>

/* From here up, one decimal is enough. */
#define SMALL_PERCENT 0.1

enum { MOST_DECIMALS = 5 };

int percent_decimals(double fraction, int decimals)
{
    const double percent = fabs(100 * fraction);
    while (percent > 0 && percent < SMALL_PERCENT && decimals < MOST_DECIMALS &&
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
