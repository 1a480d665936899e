/* The files that a comparison reads and writes. */
#ifndef FORMATS_DIFF_FILES_H
#define FORMATS_DIFF_FILES_H

#include "advice/compare/diff.h"
#include "formats/record.h"

/* Reads the old and the new export into an empty diff, both at once. Free it even on failure. */
bool diff_files_read(const char *const paths[AGE_COUNT], struct diff *diff, struct error *error);

/* One for each change. The records borrow the diff. */
struct records diff_files_records(const struct diff *diff);
void diff_files_name_columns(struct record *record);

#endif
