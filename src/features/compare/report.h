/* What `compare` prints: the worst rows as a table, the notes, and the result. */
#ifndef FEATURES_COMPARE_REPORT_H
#define FEATURES_COMPARE_REPORT_H

#include <stdio.h>

#include "features/compare/diff.h"

void diff_print(FILE *stream, const struct diff *diff, bool as_markdown);

#endif
