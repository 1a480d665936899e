/*
 * Every report is written through a printer, which makes text or Markdown of it.
 *
 * A report has a section for each case: a title, the answer, a table, and sentences. Text goes to
 * the stream at once, in the order of the calls. Markdown is held until printer_close(), which puts
 * the conclusions and warnings at the top, and the notes, the command and the machine at the end.
 *
 * Give plain text, with no line breaks, and no markup but backticks around a command. Empty text
 * prints nothing.
 */
#ifndef REPORT_PRINT_H
#define REPORT_PRINT_H

#include <stdio.h>

#include "base/error.h"
#include "report/table.h"

struct device_facts;

struct printer {
    FILE *stream;
    int width;                 /* of its terminal, or INT_MAX */
    struct markdown *markdown; /* NULL for text */
    bool has_printed;
    const struct table_column *open_table; /* the columns of what was printed last, if it is rows */
};

/* The columns of the stream's terminal, or INT_MAX for a file or a pipe. */
int width_of(FILE *stream);

/* It needs no closing. */
struct printer printer_for_text(FILE *stream);
bool printer_open_markdown(struct printer *printer, FILE *stream, struct error *error);

/*
 * Writes the Markdown, and frees it even on failure. `command` is quoted for a shell, and NULL
 * stands for a lack of memory. The caller checks the stream for errors.
 */
bool printer_close(struct printer *printer, const char *command, const struct device_facts *machine,
                   struct error *error);
void printer_discard(struct printer *printer);

/* One section. */

__attribute__((format(printf, 2, 3))) void print_title(struct printer *printer, const char *format,
                                                       ...);

/* What the reader came for, straight after the title. Markdown stresses its first sentence. */
void print_answer(struct printer *printer, const char *text);

/* Without the least needed columns, if the rows are wider than the terminal. */
void print_table(struct printer *printer, const struct table *table);

/* For rows that come a few at a time: they join the last table, if it has the same columns. */
void print_rows(struct printer *printer, const struct table *table);

/* Text is broken at spaces, and Markdown gets an item of a list. */
void print_sentences(struct printer *printer, const char *text);
__attribute__((format(printf, 2, 3))) void print_formatted(struct printer *printer,
                                                           const char *format, ...);

/* These two are for copying, so they stay as they are. Code may have line breaks. */
void print_command(struct printer *printer, const char *command);
void print_code(struct printer *printer, const char *language, const char *code);

/* A blank line in text. Markdown has its own. */
void print_gap(struct printer *printer);

/* The whole report. */

/* What all the sections are about, before the first. */
void print_subject(struct printer *printer, const char *text);

/* The answer over all the sections. In text it is one line, unless the terminal is too narrow. */
__attribute__((format(printf, 2, 3))) void print_conclusion(struct printer *printer,
                                                            const char *format, ...);

/* What holds for all the sections, such as what was measured or left out. */
void print_note(struct printer *printer, const char *text);

/* Only Markdown gets it, since a command's warnings go to standard error. It is no sentence. */
void print_warning(struct printer *printer, const char *label, const char *text);

/* Only text gets this line, since Markdown names the machine at its end. */
void print_machine(struct printer *printer, const struct device_facts *machine);

#endif
