#include "tui/widgets/table_view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

#define ANY_COLUMN SIZE_MAX

static const char signs[] = "<>=!";

/* NaN if it is not a number. In a column of percentages, 5 means 5%. */
static double read_number(const char *text, const struct table_column *column)
{
    static const struct {
        const char *name;
        double size;
    } units[] = {{"", 1},    {"%", 0.01}, {"x", 1},    {"k", 1e3},  {"M", 1e6},
                 {"G", 1e9}, {"ns", 1},   {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    char *unit;
    const double value = strtod(text, &unit);
    const bool is_percentage = !*unit && column->format && strchr(column->format(1).text, '%');
    for (size_t i = 0; i < COUNT_OF(units) && unit != text; i++)
        if (strcmp(is_percentage ? "%" : unit, units[i].name) == 0)
            return value * units[i].size;
    return NAN;
}

static bool find_column(const char *heading, const struct table *source, size_t *column,
                        struct error *error)
{
    const char *headings[MAX_TABLE_COLUMNS];
    for (size_t i = 0; i < source->column_count; i++)
        headings[i] = source->columns[i].heading;
    return text_choose(heading, headings, source->column_count, "column", column, error);
}

static bool parse_term(char *word, const struct table *source, struct filter_term *term,
                       struct error *error)
{
    char *const sign = word + strcspn(word, signs);
    const size_t length = strspn(sign, signs);
    const bool differs = memchr(sign, '!', length);
    *term = (struct filter_term){ANY_COLUMN, .equal = true, .value = NAN};
    text_copy(term->text, sizeof term->text, *sign ? sign + length : word);
    if (!*sign)
        return true;
    if (sign == word || !*term->text)
        return FAIL(error, "write a test without spaces, as in rank>=16");
    term->below = differs || memchr(sign, '<', length);
    term->above = differs || memchr(sign, '>', length);
    term->equal = !differs && memchr(sign, '=', length);
    *sign = '\0';
    if (!find_column(word, source, &term->column, error))
        return false;
    const struct table_column *const column = &source->columns[term->column];
    term->value = column->is_text ? (double)NAN : read_number(term->text, column);
    return !isnan(term->value) || term->below == term->above ||
           FAIL(error, "'%s' cannot be above or below %s: give a number, or use =", term->text,
                column->heading);
}

bool table_filter_parse(const char *text, const struct table *source, struct table_filter *filter,
                        struct error *error)
{
    struct table_filter parsed = {.count = 0};
    while (*(text += strspn(text, " ,"))) {
        const size_t length = strcspn(text, " ,");
        char word[64];
        text_format(word, sizeof word, "%.*s", (int)size_min(length, sizeof word), text);
        if (parsed.count == MAX_FILTER_TERMS)
            return FAIL(error, "a filter takes %d terms at most", MAX_FILTER_TERMS);
        if (!parse_term(word, source, &parsed.terms[parsed.count++], error))
            return false;
        text += length;
    }
    *filter = parsed;
    return true;
}

static bool meets(const struct filter_term *term, const struct table *source, size_t row)
{
    if (term->column == ANY_COLUMN) {
        for (size_t i = 0; i < source->column_count; i++)
            if (!source->columns[i].is_hidden &&
                strcasestr(source->cell(source->context, row, i).text, term->text))
                return true;
        return false;
    }
    const struct table_cell cell = source->cell(source->context, row, term->column);
    if (isnan(term->value))
        return (strcasestr(cell.text, term->text) != NULL) == term->equal;
    return (term->below && cell.value < term->value) ||
           (term->equal && cell.value == term->value) || (term->above && cell.value > term->value);
}

bool table_filter_passes(const struct table_filter *filter, const struct table *source, size_t row)
{
    for (size_t i = 0; i < filter->count; i++)
        if (!meets(&filter->terms[i], source, row))
            return false;
    return true;
}
