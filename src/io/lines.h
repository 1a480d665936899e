/* Splits UTF-8 text that arrives in pieces into lines, at LF, CRLF or CR. */
#ifndef IO_LINES_H
#define IO_LINES_H

#include <stddef.h>

#include "base/error.h"

enum { LONGEST_LINE = 1 << 16 };

struct line {
    const char *text; /* without its line end or a byte order mark */
    size_t length;
    size_t number; /* from 1 */
    bool is_ended;
};

/* Set the first three members, and zero the rest. */
struct lines {
    bool (*take)(void *context, const struct line *line, struct error *error);
    void *context;
    const char *fix; /* what the error advises for a file that is not text */

    char text[LONGEST_LINE + 1]; /* the line so far */
    size_t length, count;
    bool after_return;
};

/* Calls `take` for each line that these bytes complete. */
bool lines_feed(struct lines *lines, const char *bytes, size_t count, struct error *error);

/* Calls `take` for a last line that has no line end. */
bool lines_finish(struct lines *lines, struct error *error);

bool text_is_utf8(const char *text);

/* The length of the UTF-8 byte order mark that the text starts with, or 0. */
size_t text_byte_order_mark(const char *text);

#endif
