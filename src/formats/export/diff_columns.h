/* The rows of `compare`. */
#ifndef FORMATS_EXPORT_DIFF_COLUMNS_H
#define FORMATS_EXPORT_DIFF_COLUMNS_H

#include "advice/compare/diff.h"
#include "formats/export/record.h"

/* One for each change. The records borrow the diff. */
struct records diff_columns_of(const struct diff *diff);
void diff_columns_name(struct record *record);

#endif
