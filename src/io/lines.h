/* Bytes that come in pieces, as lines of UTF-8. Any line end and any byte order mark will do. */
#ifndef IO_LINES_H
#define IO_LINES_H

#include <iconv.h>

#include "base/error.h"

enum { LONGEST_LINE = 1 << 16 };

struct line {
    const char *text; /* without its end */
    size_t length;
    size_t number; /* from 1 */
    bool is_ended;
};

typedef bool line_taker(void *context, const struct line *line, struct error *error);

/* Zeroed but for `take` and `context` means ready. */
struct lines {
    line_taker *take;
    void *context;

    enum { ENCODING_UNKNOWN, ENCODING_UTF8, ENCODING_UTF16 } encoding;
    iconv_t from_utf16;
    char raw[LONGEST_LINE / 2];
    char text[2 * LONGEST_LINE];
    size_t raw_bytes, text_bytes, count;
    bool after_return;
};

/* Hands over each line whose end has come. */
bool lines_feed(struct lines *lines, const void *bytes, size_t count, struct error *error);

/* Hands over a last line that has no end. */
bool lines_finish(struct lines *lines, struct error *error);
void lines_free(struct lines *lines);

#endif
