/* Writes rows to a CSV or JSON file, or to standard output. */
#ifndef IO_EXPORTER_H
#define IO_EXPORTER_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "io/record.h"

enum export_format { EXPORT_CSV, EXPORT_JSON, EXPORT_FORMAT_COUNT };

/*
 * The file is valid after every write, however the program ends. Each batch of rows is one write.
 * In a file, it ends with the format's tail, such as the "]" of JSON, and the next write overwrites
 * that tail. A stream gets its tail when it is closed. Callers may read the members.
 */
struct exporter {
    enum export_format format;
    int descriptor;
    bool is_standard, is_file, is_new, has_head, has_rows;
    off_t end; /* in a file, where the tail starts */
    char path[PATH_MAX];
};

/*
 * "-" is standard output. Refuses a file that another exporter has open, in any process. Without
 * `overwrite`, it also refuses a file that is not empty.
 */
struct exporter *exporter_open(const char *path, enum export_format format, bool overwrite,
                               struct error *error);

/*
 * Opens each format that has a path, and refuses the same file for both. Both arrays are indexed by
 * format. `exporters` starts as NULLs: close what it holds, even on failure.
 */
bool exporter_open_each(const char *const *paths, bool overwrite, struct exporter **exporters,
                        struct error *error);

/* Creates the first of loraprof-001.csv, loraprof-002.csv... that the current folder lacks. */
struct exporter *exporter_open_fresh(enum export_format format, struct error *error);

/* True for "-", and for any other name of standard output. */
bool exporter_path_is_standard(const char *path);

/* Adds all of the rows, or none. */
bool exporter_write(struct exporter *exporter, struct records records, struct error *error);

/* For a run that may end with no rows: then gives a CSV stream the header of such a row. */
bool exporter_write_header(struct exporter *exporter, struct records example, struct error *error);

/* Frees the exporter even on failure. A new file that got no row is removed. */
bool exporter_close(struct exporter *exporter, struct error *error);

/*
 * Whether a guard goes before `at`, which points into `text`. The guard, an apostrophe, stops a
 * spreadsheet from running text as a formula. It may be needed at the start and after any
 * separator, because a spreadsheet that splits the file at semicolons ignores our quotes.
 */
bool formula_needs_guard(const char *text, const char *at);

/* Whether `at` is a guard that we added. Removing those restores the original text. */
bool formula_is_guard(const char *text, const char *at);

#endif
