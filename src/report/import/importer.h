/*
 * Reads the CSV exports of `run`, `model` and `load`, also concatenated or saved by a spreadsheet.
 */
#ifndef REPORT_IMPORT_IMPORTER_H
#define REPORT_IMPORT_IMPORTER_H

#include "report/import/saved_row.h"

/* The row is valid only during the call. Return false, with an error, to stop reading. */
typedef bool row_taker(void *context, const struct saved_row *row, struct error *error);

/* Its errors name the line, but not the file. After one, it can only be freed. */
struct importer;

struct importer *importer_create(row_taker *take, void *context, struct error *error);
void importer_free(struct importer *importer);

/* Takes a file's next bytes, cut anywhere. A row is held back until its line ends. */
bool importer_feed(struct importer *importer, const void *bytes, size_t count, struct error *error);

bool importer_has_header(const struct importer *importer);

/* For a file that will not grow. Fails if its last row is cut off, or if it had none. */
bool importer_finish(struct importer *importer, struct error *error);

/* Reads a whole file or pipe, and names it in any error. "-" is standard input. */
bool importer_read_file(const char *path, row_taker *take, void *context, struct error *error);

#endif
