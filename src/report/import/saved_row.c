#include "report/import/saved_row.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/exporter.h"
#include "io/lines.h"

const struct saved_column *saved_column_find(enum saved_kind kind, const char *name)
{
    const struct saved_schema *const schema = &saved_schemas[kind];
    char spelling[32];
    text_copy(spelling, sizeof spelling, name);
    char *const trimmed = text_trim(spelling);
    for (char *space = trimmed; (space = strchr(space, ' '));)
        *space = '_';
    for (size_t i = 0; i < schema->count; i++)
        if (strcasecmp(trimmed, schema->columns[i].name) == 0)
            return &schema->columns[i];
    return NULL;
}

void saved_row_clear(struct saved_row *row)
{
    *row = (struct saved_row){
        .adapter_dtype = "f32", .device = "cpu", .ns.round = UNKNOWN_ESTIMATE, .stop = STOP_TIME};
    for (const struct saved_schema *schema = saved_schemas;
         schema < saved_schemas + SAVED_KIND_COUNT; schema++)
        for (size_t i = 0; i < schema->count; i++)
            if (saved_column_is_number(&schema->columns[i]))
                memcpy((char *)row + schema->columns[i].offset, &(double){NAN}, sizeof(double));
}

/* How loraprof, R and pandas write an unknown value. */
static bool is_unknown(const char *cell)
{
    return !*cell || ((*cell == 'N' || *cell == 'n') &&
                      (strcasecmp(cell, "NA") == 0 || strcasecmp(cell, "N/A") == 0 ||
                       strcasecmp(cell, "NaN") == 0));
}

/* Drops the apostrophes that guard formulas, and makes no-break spaces plain. */
static void read_text(const struct saved_column *column, const char *cell, char *text)
{
    const char *const start = cell;
    size_t length = 0;
    for (; *cell && length + 1 < column->size; cell++) {
        if (*cell == '\'' && formula_is_guard(start, cell))
            continue;
        const bool is_no_break = cell[0] == '\xc2' && cell[1] == '\xa0';
        const int character = is_no_break ? ' ' : (unsigned char)*cell;
        text[length++] = (char)(column->type == SAVED_KEYWORD ? tolower(character) : character);
        cell += is_no_break;
    }
    text[length] = '\0';
    text_sanitize(text);
}

#define DIGITS "0123456789"

/*
 * The length of the thousands separator at `text`, or 0. It must have just three digits after it.
 */
static size_t separator_length(const char *text, char decimal)
{
    static const char *const separators[] = {".", ",", " ", "\u00a0", "\u202f", "'", "\u2019"};
    for (size_t i = 0; *text && *text != decimal && i < COUNT_OF(separators); i++) {
        const size_t length = strlen(separators[i]);
        if (text_starts_with(text, separators[i]) && strspn(text + length, DIGITS) == 3)
            return length;
    }
    return 0;
}

/* Respells the cell for strtod(), which reads the C locale's numbers: we never set LC_NUMERIC. */
bool saved_number_read(const char *cell, char decimal, double *value)
{
    char plain[64], *to = plain, *end;
    if (strlen(cell) >= sizeof plain)
        return false;
    if (*cell == '-' || text_starts_with(cell, "\u2212")) {
        cell += *cell == '-' ? 1 : strlen("\u2212");
        *to++ = '-';
    }
    const size_t digits = strspn(cell, DIGITS);
    if (digits == 1 && (cell[1] == '.' || cell[1] == ',') && strpbrk(cell, "eE"))
        decimal = cell[1];
    const bool may_group = digits >= 1 && digits <= 3 && *cell != '0';
    to = mempcpy(to, cell, digits);
    cell += digits;
    for (size_t skip; may_group && (skip = separator_length(cell, decimal)) > 0; cell += skip + 3)
        to = mempcpy(to, cell + skip, 3);
    for (; *cell; cell++) {
        if (*cell != decimal && !strchr(DIGITS "eE+-", *cell))
            return false;
        *to++ = (char)(*cell == decimal ? '.' : *cell);
    }
    *to = '\0';
    *value = strtod(plain, &end);
    return end > plain && !*end && isfinite(*value);
}

static bool read_number(const struct saved_column *column, const char *cell, char decimal,
                        void *member, struct error *error)
{
    double value;
    if (!saved_number_read(cell, decimal, &value)) {
        if (!text_is_utf8(cell))
            return FAIL(error, "%s is not UTF-8 text: save the file as \"CSV UTF-8\"",
                        column->name);
        return FAIL(
            error,
            "%s is '%.40s', which is not a number with a decimal %s: correct or empty that cell",
            column->name, cell, decimal == '.' ? "point" : "comma");
    }
    if (column->type == SAVED_COUNT && (value < 0 || value != floor(value)))
        return FAIL(error,
                    "%s is '%.40s', but must be a whole number of 0 or more: correct that cell",
                    column->name, cell);
    if (column->type == SAVED_POSITIVE && value <= 0)
        return FAIL(error, "%s is '%.40s', but a time must be above 0: correct or empty that cell",
                    column->name, cell);
    memcpy(member, &value, sizeof value);
    return true;
}

/* NULL after the last. */
static const char *choice_name(enum saved_type type, size_t index)
{
    switch (type) {
    case SAVED_CACHE:
        return index < CACHE_MODE_COUNT ? cache_mode_names[index] : NULL;
    case SAVED_STOP:
        return index <= STOP_ERROR ? stop_name((enum stop)index) : NULL;
    default:
        return index <= THERMAL_INVALID ? thermal_name((enum thermal)index) : NULL;
    }
}

static bool read_choice(const struct saved_column *column, const char *cell, void *member,
                        struct error *error)
{
    _Static_assert(sizeof(enum stop) == sizeof(unsigned), "an enum is stored as an unsigned");
    const char *names[16];
    size_t index = 0;
    for (; (names[index] = choice_name(column->type, index)); index++) {
        if (strcasecmp(cell, names[index]) == 0) {
            memcpy(member, &(unsigned){(unsigned)index}, sizeof(unsigned));
            return true;
        }
    }
    return text_choose(cell, names, index, column->name, &index, error);
}

bool saved_column_read(const struct saved_column *column, const char *cell, char decimal,
                       struct saved_row *row, struct error *error)
{
    char *const member = (char *)row + column->offset;
    if (is_unknown(cell))
        return !(column->need & NEED_VALUE) ||
               FAIL(error, "%s is empty, as in a row that was cut off: correct or delete the row",
                    column->name);
    if (saved_column_is_number(column))
        return read_number(column, cell, decimal, member, error);
    if (column->type != SAVED_TEXT && column->type != SAVED_KEYWORD)
        return read_choice(column, cell, member, error);
    read_text(column, cell, member);
    return true;
}
