/* What `compare` prints and exports. It prints the worst rows, the notes, and the result. */
#ifndef FEATURES_COMPARE_REPORT_H
#define FEATURES_COMPARE_REPORT_H

#include "features/compare/diff.h"
#include "io/record.h"
#include "report/print.h"

void diff_print(struct printer *printer, const struct diff *diff);

/* One for each change. The records borrow the diff. */
struct records diff_columns_of(const struct diff *diff);

#endif
