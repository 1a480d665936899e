#include "report/print.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/sizes.h"
#include "base/text.h"

enum { INDENT = 2, SENTENCE_WIDTH = 78 };

int width_of(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return INT_MAX;
    return size.ws_col > 0 ? size.ws_col : 80;
}

/* Line 0 holds the headings, and line 1 the first row. */
static const char *error_at(const struct table *table, size_t line)
{
    return line > 0 && table->row_error ? table->row_error(table->context, line - 1) : NULL;
}

static struct table_cell cell_at(const struct table *table, size_t line, size_t column)
{
    if (line == 0)
        return cell_text(table->columns[column].heading);
    const struct table_cell cell = table_cell_at(table, line - 1, column);
    return *cell.text ? cell : cell_text("unknown");
}

/* A column that is left out has a width of 0. */
static void measure(const struct table *table, int *widths)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *const column = &table->columns[i];
        if (column->is_screen_only || column->is_hidden)
            continue;
        for (size_t line = 1; line <= table->row_count; line++) {
            const struct table_cell cell = cell_at(table, line, i);
            if (!cell_is_blank(&cell) && (i == 0 || !error_at(table, line)))
                widths[i] = int_max(widths[i], (int)strlen(cell.text));
        }
        if (widths[i] > 0)
            widths[i] = int_max(widths[i], int_max(column->width, (int)strlen(column->heading)));
    }
}

static void drop_columns(const struct table *table, int room, int *widths)
{
    int total = INDENT - 1;
    for (size_t i = 0; i < table->column_count; i++)
        total += widths[i] + (widths[i] > 0);
    for (int order = MAX_TABLE_COLUMNS; order > 0 && total > room; order--) {
        for (size_t i = 0; i < table->column_count; i++) {
            if (table->columns[i].drop_order == order) {
                total -= widths[i] + (widths[i] > 0);
                widths[i] = 0;
            }
        }
    }
}

static void print_line(FILE *stream, const struct table *table, size_t line, const int *widths)
{
    const char *const error = error_at(table, line);
    char text[MAX_TABLE_COLUMNS * CELL_TEXT_SIZE] = "";
    for (size_t i = 0; i < (error ? 1 : table->column_count); i++)
        if (widths[i] > 0)
            text_append(text, sizeof text, "%*s ",
                        table->columns[i].is_text ? -widths[i] : widths[i],
                        cell_at(table, line, i).text);
    if (error)
        text_append(text, sizeof text, "error: %s", error);
    text_trim(text);
    fprintf(stream, "%*s%s\n", text[0] ? INDENT : 0, "", text);
}

void print_table_within(FILE *stream, const struct table *table, int width)
{
    int widths[MAX_TABLE_COLUMNS] = {0};
    measure(table, widths);
    drop_columns(table, width, widths);
    for (size_t line = 0; line <= table->row_count; line++)
        print_line(stream, table, line, widths);
}

void print_table(FILE *stream, const struct table *table)
{
    print_table_within(stream, table, width_of(stream));
}

void print_sentences(FILE *stream, const char *text)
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

void print_formatted(FILE *stream, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_sentences(stream, text);
}

static void print_escaped(FILE *stream, const char *text)
{
    for (; *text; text++)
        fprintf(stream, "%s%c", strchr("\\|*`<[", *text) ? "\\" : "", *text);
}

static void print_markdown_line(FILE *stream, const struct table *table, size_t line,
                                const int *widths)
{
    const char *const error = error_at(table, line);
    for (size_t i = 0; i < (error ? 1 : table->column_count); i++) {
        struct table_cell cell = cell_at(table, line, i);
        if (widths[i] == 0)
            continue;
        fputs("| ", stream);
        print_escaped(stream, text_trim(cell.text));
        fputc(' ', stream);
    }
    if (error) {
        fputs("| error: ", stream);
        print_escaped(stream, error);
        fputc(' ', stream);
    }
    fputs("|\n", stream);
}

void print_markdown_table(FILE *stream, const struct table *table)
{
    int widths[MAX_TABLE_COLUMNS] = {0};
    measure(table, widths);
    print_markdown_line(stream, table, 0, widths);
    for (size_t i = 0; i < table->column_count; i++)
        if (widths[i] > 0)
            fputs(table->columns[i].is_text ? "|---" : "|--:", stream);
    fputs("|\n", stream);
    for (size_t line = 1; line <= table->row_count; line++)
        print_markdown_line(stream, table, line, widths);
}

void print_markdown_sentences(FILE *stream, const char *text)
{
    if (!*text)
        return;
    fputs("- ", stream);
    print_escaped(stream, text);
    fputc('\n', stream);
}
