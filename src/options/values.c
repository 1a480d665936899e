#include "options/values.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"

bool values_is_whole_number(const char *text)
{
    text += strspn(text, " \t");
    text += *text == '-' || *text == '+';
    const size_t digits = strspn(text, "0123456789");
    return digits > 0 && text[digits + strspn(text + digits, " \t")] == '\0';
}

bool values_parse_count(const char *text, const char *what, struct limits limits, uint64_t *count,
                        struct error *error)
{
    text += strspn(text, " \t");
    if (!values_is_whole_number(text))
        return FAIL(error, "%s must be a whole number, not '%.64s'", what, text);
    errno = 0;
    const uint64_t value = strtoull(text, NULL, 10);
    if (*text == '-' || errno == ERANGE || value < limits.min || value > limits.max)
        return FAIL(error, "%s must be from %" PRIu64 " to %" PRIu64 ", not %.64s", what,
                    limits.min, limits.max, text);
    *count = value;
    return true;
}

/* A positive, finite number. Returns what follows it, or NULL. */
static const char *read_positive(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && isfinite(*value) && *value > 0 ? end + strspn(end, " ") : NULL;
}

bool values_parse_duration(const char *text, const char *what, int64_t *ns, struct error *error)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"us", 1e3},  {"µs", 1e3}, {"ms", 1e6},   {"", 1e9},    {"s", 1e9},
                 {"sec", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    double value;
    const char *const unit = read_positive(text, &value);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) != 0)
            continue;
        value *= units[i].ns;
        if (value < 1e3 || value > 1000 * 3600e9)
            return FAIL(error, "%s must be from 1us to 1000h, not %.64s", what, text);
        *ns = llround(value);
        return true;
    }
    return FAIL(error, "%s must be a time above zero, such as 500ms, 2s or 1m, not '%.64s'", what,
                text);
}

bool values_parse_real(const char *text, const char *what, double max, double *value,
                       struct error *error)
{
    const char *const rest = read_positive(text, value);
    return (rest && *rest == '\0' && *value >= 0.001 && *value <= max) ||
           FAIL(error, "%s must be a number from 0.001 to %.0f, not '%.64s'", what, max, text);
}

bool values_parse_fraction(const char *text, const char *what, double *fraction,
                           struct error *error)
{
    const char *const unit = read_positive(text, fraction);
    if (unit && strcmp(unit, "%") == 0)
        *fraction /= 100;
    return (unit && (*unit == '\0' || strcmp(unit, "%") == 0) && *fraction <= 1) ||
           FAIL(error, "%s must be above 0 and at most 100%%, such as 5%% or 0.05, not '%.64s'",
                what, text);
}

bool values_parse_percent(const char *text, const char *what, double *fraction, struct error *error)
{
    char *unit;
    *fraction = strtod(text, &unit);
    const bool is_number = unit != text && isfinite(*fraction) && *fraction >= 0;
    const bool has_sign = strcmp(unit + strspn(unit, " "), "%") == 0;
    *fraction /= has_sign ? 100 : 1;
    return (is_number && (has_sign || (*unit == '\0' && *fraction < 1))) ||
           FAIL(error, "%s takes a percentage, such as 10%%, not '%.64s'", what, text);
}
