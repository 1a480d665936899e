/* What `compare` prints and exports. It prints the worst rows, the notes, and the result. */
#ifndef FEATURES_COMPARE_REPORT_H
#define FEATURES_COMPARE_REPORT_H

#include <stdio.h>

#include "features/compare/diff.h"
#include "io/record.h"

void diff_print(FILE *stream, const struct diff *diff, bool as_markdown);

/* One for each change. The records borrow the diff. */
struct records diff_columns_of(const struct diff *diff);

#endif
