/* The Markdown that print.c writes: GitHub's dialect, in which users' text stays text. */
#ifndef REPORT_MARKDOWN_H
#define REPORT_MARKDOWN_H

#include <stdio.h>

#include "base/error.h"

/* A document's parts, in their order. */
enum markdown_part { MARKDOWN_TOP, MARKDOWN_WARNINGS, MARKDOWN_BODY, MARKDOWN_END, MARKDOWN_PARTS };

enum markdown_block {
    BLOCK_SUBJECT, /* a heading over the other headings */
    BLOCK_HEADING,
    BLOCK_ANSWER, /* a paragraph whose first sentence is bold */
    BLOCK_PARAGRAPH,
    BLOCK_ITEM,
    BLOCK_QUOTE,
};

struct markdown *markdown_open(struct error *error);
void markdown_free(struct markdown *markdown);

/* Without a top, the warnings follow the body's first answer. Fails if memory ran out. */
bool markdown_write(struct markdown *markdown, FILE *stream, struct error *error);

/* The text must hold no control character. */
void markdown_add(struct markdown *markdown, enum markdown_part part, enum markdown_block block,
                  const char *text);
void markdown_add_code(struct markdown *markdown, enum markdown_part part, const char *language,
                       const char *code);

/* These add to the body. Headings start a table; `is_text` says which columns are set left. */
void markdown_add_headings(struct markdown *markdown, const char *const *headings,
                           const bool *is_text, size_t count);
void markdown_add_row(struct markdown *markdown, const char *const *cells, size_t count);

#endif
