/* Rows in aligned columns, and sentences, for people to read. */
#ifndef REPORT_TEXT_TABLE_H
#define REPORT_TEXT_TABLE_H

#include <stdio.h>

#include "base/error.h"

enum { MAX_TEXT_COLUMNS = 16, TEXT_CELL_SIZE = 160 };

struct text_column {
    const char *heading;
    bool is_text;    /* text is set left, and numbers right */
    int rank;        /* a narrow terminal loses the highest first, and never 0 */
    int least_width; /* so that a series of tables lines up; at 0, an empty column is left out */
};

struct text_row {
    char cells[MAX_TEXT_COLUMNS][TEXT_CELL_SIZE];
    char instead[sizeof(struct error) + 16]; /* if set, it stands for all cells but the first */
};

/* `fill` gets an empty row, and may be asked for the same one again. */
struct text_table {
    const struct text_column *columns;
    size_t column_count, row_count;
    void (*fill)(const void *source, size_t index, struct text_row *row);
    const void *source;
};

void text_row_set(struct text_row *row, size_t column, const char *text);
__attribute__((format(printf, 3, 4))) void text_row_format(struct text_row *row, size_t column,
                                                           const char *format, ...);

/* Indented, and without the least needed columns if the rows do not fit the width. */
void text_table_print(FILE *stream, const struct text_table *table, int width);
void text_table_print_markdown(FILE *stream, const struct text_table *table);

/* Indented, and broken at spaces. Empty text prints nothing. */
void text_print_sentences(FILE *stream, const char *text);
__attribute__((format(printf, 2, 3))) void text_print_format(FILE *stream, const char *format, ...);

#endif
