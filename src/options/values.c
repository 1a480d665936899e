#include "options/values.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/sizes.h"
#include "base/text.h"
#include "options/table.h"

/* Digits, perhaps with a sign and with spaces around. */
static bool is_whole_number(const char *text)
{
    text += strspn(text, " \t");
    text += *text == '-' || *text == '+';
    const size_t digits = strspn(text, "0123456789");
    return digits > 0 && text[digits + strspn(text + digits, " \t")] == '\0';
}

static bool parse_count(const char *text, const char *what, struct limits limits, uint64_t *count,
                        struct error *error)
{
    text += strspn(text, " \t");
    if (!is_whole_number(text))
        return FAIL(error, "%s must be a whole number, not '%.64s'", what, text);
    errno = 0;
    const uint64_t value = strtoull(text, NULL, 10);
    if (*text == '-' || errno == ERANGE || value < limits.min || value > limits.max)
        return FAIL(error, "%s must be from %" PRIu64 " to %" PRIu64 ", not %.64s", what,
                    limits.min, limits.max, text);
    *count = value;
    return true;
}

bool parse_u64(const struct option_row *row, const char *text, void *field, struct error *error)
{
    return parse_count(text, row->name, row->limits, field, error);
}

bool parse_size(const struct option_row *row, const char *text, void *field, struct error *error)
{
    uint64_t count = 0;
    const bool parsed = parse_u64(row, text, &count, error);
    *(size_t *)field = count;
    return parsed;
}

bool parse_choice(const struct option_row *row, const char *text, void *field, struct error *error)
{
    size_t index = 0;
    const bool found = text_choose(text, row->names, row->name_count, row->name, &index, error);
    *(unsigned *)field = (unsigned)index;
    return found;
}

/* A positive, finite number. Returns what follows it, or NULL. */
static const char *read_positive(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && isfinite(*value) && *value > 0 ? end + strspn(end, " ") : NULL;
}

bool parse_duration(const struct option_row *row, const char *text, void *field,
                    struct error *error)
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
            return FAIL(error, "%s must be from 1us to 1000h, not %.64s", row->name, text);
        *(int64_t *)field = llround(value);
        return true;
    }
    return FAIL(error, "%s must be a time above zero, such as 500ms, 2s or 1m, not '%.64s'",
                row->name, text);
}

bool parse_real(const struct option_row *row, const char *text, void *field, struct error *error)
{
    double *const value = field;
    const double max = (double)row->limits.max;
    const char *const rest = read_positive(text, value);
    return (rest && *rest == '\0' && *value >= 0.001 && *value <= max) ||
           FAIL(error, "%s must be a number from 0.001 to %.0f, not '%.64s'", row->name, max, text);
}

bool parse_fraction(const struct option_row *row, const char *text, void *field,
                    struct error *error)
{
    double *const fraction = field;
    const char *const unit = read_positive(text, fraction);
    if (unit && strcmp(unit, "%") == 0)
        *fraction /= 100;
    return (unit && (*unit == '\0' || strcmp(unit, "%") == 0) && *fraction <= 1) ||
           FAIL(error, "%s must be above 0 and at most 100%%, such as 5%% or 0.05, not '%.64s'",
                row->name, text);
}

bool parse_percent(const struct option_row *row, const char *text, void *field, struct error *error)
{
    double *const fraction = field;
    char *unit;
    *fraction = strtod(text, &unit);
    const bool is_number = unit != text && isfinite(*fraction) && *fraction >= 0;
    const bool has_sign = strcmp(unit + strspn(unit, " "), "%") == 0;
    *fraction /= has_sign ? 100 : 1;
    return (is_number && (has_sign || (*unit == '\0' && *fraction < 1))) ||
           FAIL(error, "%s takes a percentage, such as 10%%, not '%.64s'", row->name, text);
}

enum { ITEM_SIZE = 128, INDEX_BITS = 18, INDEX_SLOTS = 1 << INDEX_BITS };
_Static_assert(INDEX_SLOTS > 2 * MAX_PLAN_CASES, "the index of a list must stay half empty");

/* Takes one item of a list. */
struct item_reader {
    bool (*read)(const struct item_reader *reader, char *item, struct error *error);
    const char *what;
    struct limits limits;
    const char *examples;
    const char *const *names;
    size_t name_count;
    struct axis *axis;
    uint64_t *seen;   /* a hash set of the axis's values, each plus 1 */
    const char *item; /* as it was typed */
};

static bool push(struct axis *axis, uint64_t value, struct error *error)
{
    if (axis->count == MAX_PLAN_CASES)
        return FAIL(error, "a list has more than %d values: shorten it", MAX_PLAN_CASES);
    uint64_t *const values = array_make_room(axis->values, axis->count, sizeof *values);
    if (!values)
        return FAIL(error, "out of memory for a list: shorten it");
    axis->values = values;
    axis->values[axis->count++] = value;
    return true;
}

bool values_contain(const struct axis *axis, uint64_t value)
{
    for (size_t i = 0; i < axis->count; i++)
        if (axis->values[i] == value)
            return true;
    return false;
}

bool values_append(struct axis *axis, uint64_t value, struct error *error)
{
    return values_contain(axis, value) || push(axis, value, error);
}

/* As values_append(), in constant time: a range may have 100,000 values. */
static bool take(const struct item_reader *reader, uint64_t value, struct error *error)
{
    size_t slot = value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INDEX_BITS);
    for (; reader->seen[slot]; slot = (slot + 1) % INDEX_SLOTS)
        if (reader->seen[slot] == value + 1)
            return true;
    reader->seen[slot] = value + 1;
    return push(reader->axis, value, error);
}

bool values_next_item(const char **list, const char *what, char *item, size_t size,
                      struct error *error)
{
    const char *const start = *list + strspn(*list, " \t");
    const size_t length = strcspn(start, ",");
    *list = start[length] == ',' ? start + length + 1 : NULL;
    text_format(item, size, "%.*s", (int)size_min(length, size), start);
    text_trim(item);
    if (length >= size)
        return FAIL(error, "%s has a value of over %zu characters: separate values with commas",
                    what, size - 1);
    return length > 0 || FAIL(error, "%s has an empty value: write lists as A,B,C", what);
}

/* True for the 024 of 1,024, where the user meant one number. */
static bool is_group_of_thousands(const char *item, const char *before)
{
    return item[0] == '0' && strspn(item, "0123456789") == 3 && *before && *before != '0';
}

static bool read_list(const char *text, struct item_reader reader, struct error *error)
{
    char typed[ITEM_SIZE] = "", before[ITEM_SIZE], item[ITEM_SIZE];
    reader.item = typed;
    reader.axis->count = 0;
    reader.seen = error_calloc(INDEX_SLOTS * sizeof *reader.seen, error);
    bool valid = reader.seen;
    while (valid && text) {
        text_copy(before, sizeof before, typed);
        valid = values_next_item(&text, reader.what, typed, sizeof typed, error) &&
                (!is_group_of_thousands(typed, before) ||
                 FAIL(error, "%s reads a comma as separating values: write %s,%s as %s%s",
                      reader.what, before, typed, before, typed));
        text_copy(item, sizeof item, typed);
        valid = valid && reader.read(&reader, item, error);
    }
    free(reader.seen);
    return valid;
}

/* Reads one number of an item. A syntax error quotes the whole item. */
static bool read_number(const struct item_reader *reader, const char *text, const char *what,
                        uint64_t *number, struct error *error)
{
    if (!is_whole_number(text))
        return FAIL(error, "%s takes whole numbers, as in %s, not '%.64s'", reader->what,
                    reader->examples, reader->item);
    return parse_count(text, what, reader->limits, number, error);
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
    if (!read_number(reader, item, what, &range->first, error) ||
        !read_number(reader, dots ? dots + 2 : item, what, &range->last, error))
        return false;
    if (range->last < range->first)
        return FAIL(error, "%s has a range that runs backwards: write %" PRIu64 "..%" PRIu64, what,
                    range->last, range->first);

    char step_what[64];
    text_format(step_what, sizeof step_what, "the step of %s", what);
    if (plus && !read_number(reader, plus + 1, step_what, &range->step, error))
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
        if (!take(reader, as_dims ? plan_dim(value, value) : value, error))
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
        return read_number(reader, item, reader->what, &in, error) &&
               read_number(reader, cross + strlen(crosses[i]), reader->what, &out, error) &&
               take(reader, plan_dim(in, out), error);
    }
    return append_range(reader, item, true, error);
}

static bool read_name(const struct item_reader *reader, char *item, struct error *error)
{
    size_t index;
    return text_choose(item, reader->names, reader->name_count, reader->what, &index, error) &&
           take(reader, index, error);
}

bool values_parse_counts(const char *text, const char *what, struct limits limits,
                         struct axis *axis, struct error *error)
{
    return read_list(
        text, (struct item_reader){read_counts, what, limits, "16, 1..64 or 8..64+8", .axis = axis},
        error);
}

bool parse_counts(const struct option_row *row, const char *text, void *field, struct error *error)
{
    return values_parse_counts(text, row->name, row->limits, field, error);
}

bool parse_dims(const struct option_row *row, const char *text, void *field, struct error *error)
{
    const struct item_reader reader = {
        read_dims, row->name, {1, MAX_DIMENSION}, "4096, 4096x11008 or 512..4096", .axis = field};
    return read_list(text, reader, error);
}

bool parse_names(const struct option_row *row, const char *text, void *field, struct error *error)
{
    const struct item_reader reader = {read_name, row->name, .names = row->names,
                                       .name_count = row->name_count, .axis = field};
    return read_list(text, reader, error);
}
