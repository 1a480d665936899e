/*
 * A table as a feature defines it: its columns, and a function for its cells. print.h writes it as
 * text or Markdown, and the screen draws it.
 */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include <math.h>

#include "base/units.h"
#include "report/style.h"

enum { MAX_TABLE_COLUMNS = 32, CELL_TEXT_SIZE = 160 };

struct table_column {
    const char *heading;
    int width;           /* the least, so that the table holds still while its numbers change */
    int drop_order;      /* a narrow table loses the highest first, and never 0 */
    bool is_text;        /* text is set left, and numbers right */
    bool is_screen_only; /* a detail that printed tables leave out */
    bool is_hidden;
    struct quantity (*format)(double value); /* for cells that have no text */
};

/* Rows sort by value, with NaN last, and then by text. A NaN without text is an unknown number. */
struct table_cell {
    double value;
    unsigned style;
    char text[CELL_TEXT_SIZE];
};

/* For a column that does not apply to the row. A column of nothing else is not printed. */
#define BLANK_CELL ((struct table_cell){NAN, STYLE_TEXT, " "})

/* It stores no cell. Set `cell` for a table that is long or can be sorted, or else `fill_row`. */
struct table {
    const struct table_column *columns;
    size_t column_count, row_count;
    struct table_cell (*cell)(const void *context, size_t row, size_t column);
    const void *context;
    void (*fill_row)(const void *context, size_t row, struct table_cell *cells); /* all blank */

    /* Optional. Why a row has nothing after its first cell, or NULL. */
    const char *(*row_error)(const void *context, size_t row);
};

/* A known number gets its text from the column's format. */
struct table_cell table_cell_at(const struct table *table, size_t row, size_t column);

static inline bool cell_is_blank(const struct table_cell *cell)
{
    return cell->text[0] == ' ' && cell->text[1] == '\0';
}

static inline struct table_cell cell_number(double value)
{
    return (struct table_cell){value, STYLE_TEXT, ""};
}

/* Empty text gives a blank cell. */
struct table_cell cell_text(const char *text);
__attribute__((format(printf, 1, 2))) struct table_cell cell_format(const char *format, ...);

/* The interval of a change in percent, as "+2.9 to +4.1". It sorts by its lower end. */
struct table_cell cell_interval(struct estimate change);

static inline struct table_cell cell_styled(struct table_cell cell, unsigned style)
{
    cell.style = style;
    return cell;
}

#endif
