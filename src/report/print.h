/* Tables and sentences, written as text or as Markdown. */
#ifndef REPORT_PRINT_H
#define REPORT_PRINT_H

#include <stdio.h>

#include "report/table.h"

/* The columns of the stream's terminal, or INT_MAX for a file or a pipe. */
int width_of(FILE *stream);

/* Indented, and without the least needed columns if the rows are wider than the terminal. */
void print_table(FILE *stream, const struct table *table);
void print_table_within(FILE *stream, const struct table *table, int width);

/* Indented, and broken at spaces. Empty text prints nothing. */
void print_sentences(FILE *stream, const char *text);
__attribute__((format(printf, 2, 3))) void print_formatted(FILE *stream, const char *format, ...);

/* Whatever Markdown would take for markup is escaped. Sentences become an item of a list. */
void print_markdown_table(FILE *stream, const struct table *table);
void print_markdown_sentences(FILE *stream, const char *text);

#endif
