/* Small files of KEY = VALUE that people edit: settings and themes. */
#ifndef IO_INI_LINES_H
#define IO_INI_LINES_H

#include "base/error.h"

#define INI_FORMAT_KEY "format"

struct ini_line {
    char *text;              /* as written, without its end */
    const char *key, *value; /* trimmed and unquoted; NULL without a '=', or if ignored */
    const char *comment;     /* the end of the text, from a " ;" or " # " after the value; or "" */
    bool is_ignored;         /* blank, a comment or a [section] */
};

/* Every line is kept, so that the file can be written again. Zeroed means empty. */
struct ini_file {
    size_t count;
    struct ini_line *lines;
    bool is_damaged; /* it is not text, is too large, or has an invalid format */
};

/* Reads UTF-8 with any line ends. Call ini_lines_free() even if this fails. */
bool ini_lines_read(const char *path, struct ini_file *file, struct error *error);
void ini_lines_free(struct ini_file *file);

bool ini_lines_is_format(const struct ini_line *line);

/*
 * Fails for a later format. Also fails, and marks the file as damaged, for a format that is not a
 * positive number. A file without a format line is taken as format 1.
 */
bool ini_lines_check_format(struct ini_file *file, unsigned newest, struct error *error);

/* False for a text that would not be read back as it was written. */
bool ini_lines_can_hold(const char *value);

/* Warns as "FILE:LINE: why". `index` counts from 0. */
void ini_lines_warn(struct listener listener, const char *path, size_t index, const char *why);

#endif
