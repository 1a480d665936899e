#include "options/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"

enum { ITEM_SIZE = 128 };

/* Takes one item of a list. */
struct item_reader {
    bool (*read)(const struct item_reader *reader, char *item, struct error *error);
    const char *what;
    struct limits limits;
    const char *const *names;
    size_t name_count;
    struct axis *axis;
};

bool values_parse_count(const char *text, const char *what, struct limits limits, uint64_t *count,
                        struct error *error)
{
    text += strspn(text, " \t");
    const bool negative = *text == '-';
    const char *const digits = text + (negative || *text == '+');
    char *end;
    errno = 0;
    const uint64_t value = strtoull(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || end[strspn(end, " \t")] != '\0')
        return FAIL(error, "%s must be a whole number, not '%.64s'", what, text);
    if (negative || errno == ERANGE || value < limits.min || value > limits.max)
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

bool values_append(struct axis *axis, uint64_t value, struct error *error)
{
    for (size_t i = 0; i < axis->count; i++)
        if (axis->values[i] == value)
            return true;
    if (axis->count == MAX_PLAN_CASES)
        return FAIL(error, "a list has more than %d values: shorten it", MAX_PLAN_CASES);
    /* The capacity is the next power of two. */
    if ((axis->count & (axis->count - 1)) == 0) {
        uint64_t *const values = reallocarray(axis->values, 2 * axis->count + 1, sizeof *values);
        if (!values)
            return FAIL(error, "out of memory for a list: shorten it");
        axis->values = values;
    }
    axis->values[axis->count++] = value;
    return true;
}

bool values_next_item(const char **list, const char *what, char *item, size_t size,
                      struct error *error)
{
    const char *const start = *list + strspn(*list, " \t");
    const size_t length = strcspn(start, ",");
    *list = start[length] == ',' ? start + length + 1 : NULL;
    text_format(item, size, "%.*s", (int)size_min(length, size), start);
    text_trim(item);
    return length > 0 || FAIL(error, "%s has an empty value: write lists as A,B,C", what);
}

static bool read_list(const char *text, const struct item_reader *reader, struct error *error)
{
    reader->axis->count = 0;
    while (text) {
        char item[ITEM_SIZE];
        if (!values_next_item(&text, reader->what, item, sizeof item, error) ||
            !reader->read(reader, item, error))
            return false;
    }
    return true;
}

struct range {
    uint64_t first, last;
    uint64_t step; /* 0 doubles */
};

static bool read_range(const struct item_reader *reader, char *item, struct range *range,
                       struct error *error)
{
    const char *const what = reader->what;
    char *const dots = strstr(item, "..");
    char *const plus = dots ? strchr(dots, '+') : NULL;
    if (dots)
        *dots = '\0';
    if (plus)
        *plus = '\0';
    *range = (struct range){0};
    if (!values_parse_count(item, what, reader->limits, &range->first, error) ||
        !values_parse_count(dots ? dots + 2 : item, what, reader->limits, &range->last, error))
        return false;
    if (range->last < range->first)
        return FAIL(error, "%s has a range that runs backwards: write %" PRIu64 "..%" PRIu64, what,
                    range->last, range->first);

    char step_what[64];
    text_format(step_what, sizeof step_what, "the step of %s", what);
    if (plus && !values_parse_count(plus + 1, step_what, reader->limits, &range->step, error))
        return false;
    return !plus || (range->last - range->first) / range->step < MAX_PLAN_CASES ||
           FAIL(error, "%s has a range of more than %d values: take a longer step", what,
                MAX_PLAN_CASES);
}

static bool append_range(const struct item_reader *reader, char *item, bool as_dims,
                         struct error *error)
{
    struct range range;
    if (!read_range(reader, item, &range, error))
        return false;
    for (uint64_t value = range.first; value <= range.last;
         value += range.step ? range.step : value)
        if (!values_append(reader->axis, as_dims ? plan_dim(value, value) : value, error))
            return false;
    return true;
}

static bool read_counts(const struct item_reader *reader, char *item, struct error *error)
{
    return append_range(reader, item, false, error);
}

static bool read_dims(const struct item_reader *reader, char *item, struct error *error)
{
    static const char *const crosses[] = {"x", "X", "×", "*"};
    for (size_t i = 0; i < COUNT_OF(crosses); i++) {
        char *const cross = strstr(item, crosses[i]);
        if (!cross)
            continue;
        *cross = '\0';
        uint64_t in, out;
        return values_parse_count(item, reader->what, reader->limits, &in, error) &&
               values_parse_count(cross + strlen(crosses[i]), reader->what, reader->limits, &out,
                                  error) &&
               values_append(reader->axis, plan_dim(in, out), error);
    }
    return append_range(reader, item, true, error);
}

static bool read_name(const struct item_reader *reader, char *item, struct error *error)
{
    size_t index;
    return text_choose(item, reader->names, reader->name_count, reader->what, &index, error) &&
           values_append(reader->axis, index, error);
}

bool values_parse_counts(const char *text, const char *what, struct limits limits,
                         struct axis *axis, struct error *error)
{
    return read_list(text, &(struct item_reader){read_counts, what, limits, .axis = axis}, error);
}

bool values_parse_dims(const char *text, const char *what, struct axis *axis, struct error *error)
{
    return read_list(text, &(struct item_reader){read_dims, what, {1, MAX_DIMENSION}, .axis = axis},
                     error);
}

bool values_parse_names(const char *text, const char *what, const char *const *names,
                        size_t name_count, struct axis *axis, struct error *error)
{
    return read_list(text, &(struct item_reader){read_name, what, {0, 0}, names, name_count, axis},
                     error);
}
