/* Records as CSV and as JSON. */
#ifndef FORMATS_EXPORT_ROWS_H
#define FORMATS_EXPORT_ROWS_H

#include <stdio.h>

#include "formats/export/exporter.h"

/* A failure shows in the stream's error flag. */
struct row_syntax {
    const char *extension;
    void (*write_head)(FILE *stream, const struct record *names);
    void (*write_row)(FILE *stream, const struct record *record, bool is_first);
    const char *tail;
};

extern const struct row_syntax row_syntaxes[EXPORT_FORMAT_COUNT];

#endif
