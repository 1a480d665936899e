/* The settings file: a line for each option, under its name without the dashes. */
#ifndef RESOLVE_SETTINGS_FILE_H
#define RESOLVE_SETTINGS_FILE_H

#include "base/path.h"
#include "io/ini_lines.h"
#include "options/line.h"
#include "resolve/resolve.h"

enum { SETTINGS_FORMAT = 1 };

/* Zeroed means none. */
struct settings {
    struct option_line line;            /* points into the members below */
    struct option_line rejected;        /* values that were skipped, as the file has them */
    size_t line_index[MAX_OPTIONS];     /* the line of the file that set each */
    struct path *expanded[MAX_OPTIONS]; /* values that started with "~/" */
    struct ini_file file;
};

/* True for the screen's options, except those that write files or suit only one run. */
bool settings_may_hold(const struct option_row *row);

/*
 * The options that the screen starts with: its flags, then the settings, then the example case or
 * the defaults.
 */
struct startup {
    struct options options;
    struct path path;         /* of the file, whether it exists or not; empty without a home */
    struct settings settings; /* its line keeps only the settings that are in force */
};

/*
 * The texts of `flags` must outlive the result. A setting that is wrong, or conflicts with the
 * flags, is skipped with a warning. A damaged file is renamed, and one of a later format is left
 * alone. Zero `startup` first, and call startup_free() even on failure.
 */
bool startup_load(const struct words *flags, struct resolve_cache *cache, struct startup *startup,
                  struct listener listener, struct error *error);
void startup_free(struct startup *startup);

/*
 * Saves every option of `line`, or just the one named `only`. Comments and all other lines of the
 * file are kept, and so is a line with a `rejected` value for an option that `line` does not set.
 */
bool settings_write(const char *path, const struct option_line *line, const char *only,
                    const struct option_line *rejected, struct listener listener,
                    struct error *error);

#endif
