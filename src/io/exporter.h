#ifndef IO_EXPORTER_H
#define IO_EXPORTER_H

#include "io/record.h"

enum export_format { EXPORT_CSV, EXPORT_JSON, EXPORT_FORMAT_COUNT };

/* A file of rows that is whole after every write, however the program ends. */
struct exporter;

/*
 * "-" is standard output. A file that another exporter has open, in any process, is refused, and
 * so without `overwrite` is one that has content.
 */
struct exporter *exporter_open(const char *path, enum export_format format, column_namer *columns,
                               bool overwrite, struct error *error);

/*
 * Opens the formats that have a path, and refuses one file under two names. Both arrays are by
 * format, and `exporters` starts as NULLs. Close what it holds even on failure.
 */
bool exporter_open_each(const char *const *paths, column_namer *columns, bool overwrite,
                        struct exporter **exporters, struct error *error);

/* Creates the first of loraprof-001.csv, loraprof-002.csv... that the current folder lacks. */
struct exporter *exporter_open_fresh(enum export_format format, column_namer *columns,
                                     struct error *error);

const char *exporter_path(const struct exporter *exporter);
int exporter_descriptor(const struct exporter *exporter);

/* True for "-", and for any other name of standard output. */
bool exporter_path_is_standard(const char *path);
bool exporter_is_standard(const struct exporter *exporter);

/* Adds all of the rows, or none. */
bool exporter_write(struct exporter *exporter, struct records records, struct error *error);

/* Frees the exporter even on failure. A new file that got no row is removed. */
bool exporter_close(struct exporter *exporter, struct error *error);

#endif
