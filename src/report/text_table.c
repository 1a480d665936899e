#include "report/text_table.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

enum { INDENT = 2, SENTENCE_WIDTH = 78 };

void text_row_set(struct text_row *row, size_t column, const char *text)
{
    text_copy(row->cells[column], TEXT_CELL_SIZE, text);
}

void text_row_format(struct text_row *row, size_t column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row->cells[column], TEXT_CELL_SIZE, format, arguments);
    va_end(arguments);
}

/* Line 0 holds the headings. */
static struct text_row line_of(const struct text_table *table, size_t line)
{
    struct text_row row = {.instead = ""};
    for (size_t i = 0; line == 0 && i < table->column_count; i++)
        text_row_set(&row, i, table->columns[i].heading);
    if (line > 0)
        table->fill(table->source, line - 1, &row);
    return row;
}

static void measure(const struct text_table *table, int *widths)
{
    for (size_t i = 0; i < table->column_count; i++)
        widths[i] = table->columns[i].least_width;
    /* The headings come last, and count only over a column that has something in it. */
    for (size_t line = table->row_count + 1; line-- > 0;) {
        const struct text_row row = line_of(table, line);
        for (size_t i = 0; i < table->column_count; i++)
            if ((int)strlen(row.cells[i]) > widths[i] && (line > 0 || widths[i] > 0))
                widths[i] = (int)strlen(row.cells[i]);
    }
}

/* A column that is left out gets a width of 0. */
static void fit(const struct text_table *table, int room, int *widths)
{
    int total = INDENT - 1;
    for (size_t i = 0; i < table->column_count; i++)
        total += widths[i] + (widths[i] > 0);
    for (int rank = MAX_TEXT_COLUMNS; rank > 0 && total > room; rank--) {
        for (size_t i = 0; i < table->column_count; i++) {
            if (table->columns[i].rank == rank) {
                total -= widths[i] + (widths[i] > 0);
                widths[i] = 0;
            }
        }
    }
}

static void print_row(FILE *stream, const struct text_table *table, const struct text_row *row,
                      const int *widths)
{
    char text[sizeof *row] = "";
    for (size_t i = 0; i < (row->instead[0] ? 1 : table->column_count); i++)
        if (widths[i] > 0)
            text_append(text, sizeof text, "%*s ",
                        table->columns[i].is_text ? -widths[i] : widths[i], row->cells[i]);
    text_append(text, sizeof text, "%s", row->instead);
    text_trim(text);
    fprintf(stream, "%*s%s\n", text[0] ? INDENT : 0, "", text);
}

void text_table_print(FILE *stream, const struct text_table *table, int width)
{
    int widths[MAX_TEXT_COLUMNS] = {0};
    measure(table, widths);
    fit(table, width, widths);
    for (size_t line = 0; line <= table->row_count; line++) {
        const struct text_row row = line_of(table, line);
        print_row(stream, table, &row, widths);
    }
}

static void print_markdown_cell(FILE *stream, char *text)
{
    fputc(' ', stream);
    for (text = text_trim(text); *text; text++)
        fprintf(stream, "%s%c", strchr("\\|*`<[", *text) ? "\\" : "", *text);
    fputs(" |", stream);
}

void text_table_print_markdown(FILE *stream, const struct text_table *table)
{
    for (size_t line = 0; line <= table->row_count; line++) {
        struct text_row row = line_of(table, line);
        fputc('|', stream);
        for (size_t i = 0; i < (row.instead[0] ? 2 : table->column_count); i++)
            print_markdown_cell(stream, i > 0 && row.instead[0] ? row.instead : row.cells[i]);
        fputs(line == 0 ? "\n|" : "", stream);
        for (size_t i = 0; line == 0 && i < table->column_count; i++)
            fputs(table->columns[i].is_text ? "---|" : "--:|", stream);
        fputc('\n', stream);
    }
}

void text_print_sentences(FILE *stream, const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        const char *const space =
            length > SENTENCE_WIDTH ? memrchr(text, ' ', SENTENCE_WIDTH + 1) : NULL;
        length = space ? (size_t)(space - text) : length;
        fprintf(stream, "%*s%.*s\n", INDENT, "", (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

void text_print_format(FILE *stream, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_print_sentences(stream, text);
}
