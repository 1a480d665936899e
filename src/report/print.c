#include "report/print.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>

#include "base/shell.h"
#include "base/sizes.h"
#include "config.h"
#include "report/markdown.h"
#include "report/wording.h"
#include "workloads/catalog.h"

enum { INDENT = 2, COMMAND_INDENT = 6, SENTENCE_WIDTH = 80 };

/* Text that is safe to print. */
struct line {
    char text[4096];
};

int width_of(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return INT_MAX;
    return size.ws_col > 0 ? size.ws_col : 80;
}

struct printer printer_for_text(FILE *stream)
{
    return (struct printer){stream, .width = width_of(stream)};
}

bool printer_open_markdown(struct printer *printer, FILE *stream, struct error *error)
{
    *printer = (struct printer){stream, INT_MAX, .markdown = markdown_open(error)};
    return printer->markdown;
}

__attribute__((format(printf, 1, 0))) static struct line line_from(const char *format,
                                                                   va_list arguments)
{
    struct line line;
    vsnprintf(line.text, sizeof line.text, format, arguments);
    text_sanitize(line.text);
    return line;
}

__attribute__((format(printf, 1, 2))) static struct line line_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct line line = line_from(format, arguments);
    va_end(arguments);
    return line;
}

static void begin(struct printer *printer)
{
    printer->has_printed = true;
    printer->open_table = NULL;
}

/* Every line but the first has INDENT. */
static void write_wrapped(FILE *stream, const char *text, int indent, int width)
{
    for (; *text; indent = INDENT) {
        const size_t room = (size_t)int_max(width - indent, 1);
        size_t length = strlen(text);
        const char *const space = length > room ? memrchr(text, ' ', room + 1) : NULL;
        length = space ? (size_t)(space - text) : length;
        fprintf(stream, "%*s%.*s\n", indent, "", (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

static void print_block(struct printer *printer, enum markdown_part part, enum markdown_block block,
                        const char *text)
{
    const bool is_indented = part == MARKDOWN_BODY && block > BLOCK_HEADING;
    if (!text[strspn(text, " ")])
        return;
    begin(printer);
    if (printer->markdown)
        markdown_add(printer->markdown, part, block, text);
    else
        write_wrapped(printer->stream, text, is_indented ? INDENT : 0,
                      is_indented ? SENTENCE_WIDTH : printer->width);
}

void print_gap(struct printer *printer)
{
    if (!printer->markdown && printer->has_printed)
        fputc('\n', printer->stream);
}

void print_title(struct printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_gap(printer);
    print_block(printer, MARKDOWN_BODY, BLOCK_HEADING, line_from(format, arguments).text);
    va_end(arguments);
}

void print_answer(struct printer *printer, const char *text)
{
    print_block(printer, MARKDOWN_BODY, BLOCK_ANSWER, line_of("%s", text).text);
}

void print_sentences(struct printer *printer, const char *text)
{
    print_formatted(printer, "%s", text);
}

void print_formatted(struct printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_block(printer, MARKDOWN_BODY, BLOCK_ITEM, line_from(format, arguments).text);
    va_end(arguments);
}

void print_conclusion(struct printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct line line = line_from(format, arguments);
    va_end(arguments);
    if (*line.text)
        print_gap(printer);
    print_block(printer, MARKDOWN_TOP, BLOCK_ANSWER, line.text);
}

void print_subject(struct printer *printer, const char *text)
{
    print_block(printer, MARKDOWN_BODY, BLOCK_SUBJECT, line_of("%s", text).text);
}

void print_note(struct printer *printer, const char *text)
{
    print_block(printer, MARKDOWN_END, BLOCK_PARAGRAPH, line_of("%s", text).text);
}

void print_warning(struct printer *printer, const char *label, const char *text)
{
    if (printer->markdown && *text)
        markdown_add(printer->markdown, MARKDOWN_WARNINGS, BLOCK_QUOTE,
                     line_of("%s: %s.", label, text).text);
}

void print_command(struct printer *printer, const char *command)
{
    if (!*command)
        return;
    begin(printer);
    if (printer->markdown)
        markdown_add_code(printer->markdown, MARKDOWN_BODY, "sh", command);
    else
        fprintf(printer->stream, "%*s%s\n", COMMAND_INDENT, "", command);
}

void print_code(struct printer *printer, const char *language, const char *code)
{
    print_gap(printer);
    begin(printer);
    if (printer->markdown)
        markdown_add_code(printer->markdown, MARKDOWN_BODY, language, code);
    else
        fprintf(printer->stream, "%s\n", code);
}

static struct line describe(const struct device_facts *machine)
{
    struct line line =
        line_of("%s", *machine->processor ? machine->processor : "unknown processor");
    if (*machine->blas)
        SAY(&line, "; %s", machine->blas);
    if (*machine->blas_core)
        SAY(&line, ", %s kernel", machine->blas_core);
    return line;
}

void print_machine(struct printer *printer, const struct device_facts *machine)
{
    if (!printer->markdown)
        print_note(printer, describe(machine).text);
}

static bool add_command(struct markdown *markdown, const char *command, struct error *error)
{
    char *text = NULL;
    size_t length;
    FILE *const stream = command ? open_memstream(&text, &length) : NULL;
    if (stream)
        shell_write_printable(stream, command, shell_printable_utf8);
    const bool is_written = stream && fclose(stream) == 0;
    if (is_written)
        markdown_add_code(markdown, MARKDOWN_END, "sh", text);
    else
        error_out_of_memory(error);
    free(text);
    return is_written;
}

bool printer_close(struct printer *printer, const char *command, const struct device_facts *machine,
                   struct error *error)
{
    if (!printer->markdown)
        return true;
    struct line origin = line_of("loraprof " PACKAGE_VERSION " on %s", describe(machine).text);
    struct utsname system;
    if (uname(&system) == 0)
        SAY(&origin, "; %s %s, %s", system.sysname, system.release, system.machine);
    print_warning(printer, "Weak baseline", machine->weak_baseline);
    const bool has_command = add_command(printer->markdown, command, error);
    print_note(printer, origin.text);
    const bool is_written =
        has_command && markdown_write(printer->markdown, printer->stream, error);
    printer_discard(printer);
    return is_written;
}

void printer_discard(struct printer *printer)
{
    markdown_free(printer->markdown);
    printer->markdown = NULL;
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
    struct table_cell cell = table_cell_at(table, line - 1, column);
    text_sanitize(cell.text);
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

static void write_text_line(FILE *stream, const struct table *table, size_t line, const int *widths)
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
    if (text[strspn(text, " ")])
        fprintf(stream, "%*s%s\n", INDENT, "", text);
}

static void add_markdown_line(struct markdown *markdown, const struct table *table, size_t line,
                              const int *widths)
{
    const char *const error = error_at(table, line);
    const struct line failure = line_of("error: %s", error ? error : "");
    struct table_cell cells[MAX_TABLE_COLUMNS];
    const char *texts[MAX_TABLE_COLUMNS];
    bool is_text[MAX_TABLE_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (widths[i] == 0)
            continue;
        cells[i] = error && count > 0 ? BLANK_CELL : cell_at(table, line, i);
        texts[count] = error && count == 1 ? failure.text : cells[i].text;
        is_text[count++] = table->columns[i].is_text;
    }
    if (line == 0)
        markdown_add_headings(markdown, texts, is_text, count);
    else
        markdown_add_row(markdown, texts, count);
}

static void print_lines(struct printer *printer, const struct table *table, size_t first,
                        const int *widths)
{
    begin(printer);
    for (size_t line = first; line <= table->row_count; line++)
        if (printer->markdown)
            add_markdown_line(printer->markdown, table, line, widths);
        else
            write_text_line(printer->stream, table, line, widths);
}

void print_table(struct printer *printer, const struct table *table)
{
    int widths[MAX_TABLE_COLUMNS] = {0};
    measure(table, widths);
    /* Markdown drops what has no heading above it, and an error needs a second column. */
    size_t shown = 0;
    for (size_t i = 0; i < table->column_count; i++)
        shown += widths[i] > 0;
    if (printer->markdown && shown == 1 && table->row_error && table->column_count > 1 &&
        widths[1] == 0)
        widths[1] = 1;
    drop_columns(table, printer->width, widths);
    print_lines(printer, table, 0, widths);
}

void print_rows(struct printer *printer, const struct table *table)
{
    int widths[MAX_TABLE_COLUMNS] = {0};
    for (size_t i = 0; i < table->column_count; i++)
        widths[i] = int_max(table->columns[i].width, (int)strlen(table->columns[i].heading));
    drop_columns(table, printer->width, widths);
    print_lines(printer, table, printer->open_table == table->columns, widths);
    printer->open_table = table->columns;
}
