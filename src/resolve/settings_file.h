/* The settings file: a line for each option, under its name without the dashes. */
#ifndef RESOLVE_SETTINGS_FILE_H
#define RESOLVE_SETTINGS_FILE_H

#include "base/path.h"
#include "io/ini_lines.h"
#include "options/line.h"

enum { SETTINGS_FORMAT = 1 };

/* Zeroed means none. */
struct settings {
    struct option_line line;            /* it borrows from the members below */
    size_t line_index[MAX_OPTIONS];     /* of the line that gave each */
    struct path *expanded[MAX_OPTIONS]; /* values that started with "~/" */
    struct ini_file file;
};

/* The screen's options, less those that write files or suit only one occasion. */
bool settings_may_hold(const struct option_row *row);

/*
 * What cannot be used is passed over with a warning. A damaged file is set aside, and one of a
 * later format is left alone.
 */
void settings_read(const char *path, struct settings *settings, struct listener listener);
void settings_free(struct settings *settings);

/*
 * Makes the file say what `line` does of each option, or of just the one named `only`. Every
 * other line of the file stays as it is.
 */
bool settings_write(const char *path, const struct option_line *line, const char *only,
                    struct listener listener, struct error *error);

#endif
