/* Records as CSV and as JSON. */
#ifndef IO_ROW_SYNTAX_H
#define IO_ROW_SYNTAX_H

#include <stdio.h>

#include "io/exporter.h"

/* A failure shows in the stream's error flag. */
struct row_syntax {
    const char *extension;
    void (*write_head)(FILE *stream, const struct record *names);
    void (*write_row)(FILE *stream, const struct record *record, bool is_first);
    const char *tail;
};

extern const struct row_syntax row_syntaxes[EXPORT_FORMAT_COUNT];

#endif
