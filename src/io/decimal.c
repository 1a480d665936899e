#include "io/decimal.h"

#include <math.h>

#include "base/sizes.h"
#include "base/text.h"

/* Writes digits / 10^decimals. */
static void write_fixed(char *text, uint64_t digits, size_t decimals)
{
    char backward[DECIMAL_SIZE];
    size_t length = 0;
    for (; digits > 0 || length <= decimals; digits /= 10)
        backward[length++] = (char)('0' + digits % 10);
    while (length > 0) {
        if (length == decimals)
            *text++ = '.';
        *text++ = backward[--length];
    }
    *text = '\0';
}

void decimal_write_count(char text[DECIMAL_SIZE], uint64_t count)
{
    write_fixed(text, count, 0);
}

void decimal_write_real(char text[DECIMAL_SIZE], double value)
{
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    size_t decimals = 0;
    while (decimals + 1 < COUNT_OF(powers) && fabs(value) * powers[decimals] < 1e5)
        decimals++;
    const double scaled = fabs(value) * powers[decimals], rounded = rint(scaled);
    /* An exponent is left to printf, and so is a tie that the product's rounding could turn. */
    if (!(value == 0 || (scaled >= 1e5 && rounded < 1e6 && fabs(scaled - rounded) < 0.4999))) {
        text_format(text, DECIMAL_SIZE, "%.6g", value);
        return;
    }
    uint64_t digits = (uint64_t)rounded;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    if (signbit(value))
        *text++ = '-';
    write_fixed(text, digits, decimals);
}
