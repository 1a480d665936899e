#include "io/sheet_number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static size_t skip_digits(const char **text, double *digits)
{
    const char *const start = *text, *at = start;
    for (; is_digit(*at); at++)
        *digits = *digits * 10 + (*at - '0');
    *text = at;
    return (size_t)(at - start);
}

/* The bytes of the group separator that the text starts with, if any. */
static size_t separator_bytes(const char *text, char decimal)
{
    /* No-break spaces in UTF-8 and Latin-1, a narrow one, and the Swiss apostrophes. */
    static const char *const separators[] = {
        ".", ",", " ", "\xc2\xa0", "\xa0", "\xe2\x80\xaf", "'", "\xe2\x80\x99",
    };
    for (size_t i = 0; *text && *text != decimal && i < COUNT_OF(separators); i++)
        if (text_starts_with(text, separators[i]))
            return strlen(separators[i]);
    return 0;
}

static bool skip_whole_part(const char **text, char decimal, double *digits)
{
    const bool starts_with_zero = **text == '0';
    size_t group = skip_digits(text, digits);
    for (size_t bytes; (bytes = separator_bytes(*text, decimal)) > 0;) {
        *text += bytes;
        if (starts_with_zero || group < 1 || group > 3 || (group = skip_digits(text, digits)) != 3)
            return false;
    }
    return true;
}

/* Powers of ten are exact this far, so that up to 15 digits are rounded only once. */
static double times_ten_to(double digits, double exponent)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const double size = fabs(exponent);
    const double power = size <= 22 ? powers[(size_t)size] : pow(10, size);
    return exponent < 0 ? digits / power : digits * power;
}

static double skip_sign(const char **text)
{
    static const char typographic_minus[] = "\xe2\x88\x92";
    if (**text == '+' || **text == '-')
        return *(*text)++ == '-' ? -1 : 1;
    if (is_digit(**text) || !text_starts_with(*text, typographic_minus))
        return 1;
    *text += strlen(typographic_minus);
    return -1;
}

bool sheet_number_read(const char *text, char decimal, double *value)
{
    const double sign = skip_sign(&text);
    if (text[0] && (text[1] == '.' || text[1] == ',') && text[1] != decimal && strpbrk(text, "eE"))
        decimal = text[1];
    double digits = 0, exponent = 0;
    size_t decimals = 0;
    if (!is_digit(text[*text == decimal]) || !skip_whole_part(&text, decimal, &digits))
        return false;
    if (*text == decimal) {
        text++;
        decimals = skip_digits(&text, &digits);
    }
    if (*text == 'e' || *text == 'E') {
        text++;
        const double exponent_sign = skip_sign(&text);
        if (skip_digits(&text, &exponent) == 0)
            return false;
        exponent *= exponent_sign;
    }
    *value = sign * times_ten_to(digits, exponent - (double)decimals);
    return !*text && isfinite(*value);
}
