/* What `compare` prints and exports. It prints the worst rows, the notes, and the result. */
#ifndef FEATURES_COMPARE_REPORT_H
#define FEATURES_COMPARE_REPORT_H

#include "features/compare/shown_rows.h"
#include "io/record.h"

void diff_print(struct printer *printer, const struct diff *diff);

/* One for each change. The records borrow the diff. */
struct records diff_columns_of(const struct diff *diff);

/* Their parts for `model` and `load`. The source is a struct figure_diff. */
void figure_diff_print(struct printer *printer, const struct diff *diff);
void figure_diff_fill(const void *source, size_t row, struct record *record);

#endif
