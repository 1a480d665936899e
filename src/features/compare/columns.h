/* The rows of `compare`. */
#ifndef FEATURES_COMPARE_COLUMNS_H
#define FEATURES_COMPARE_COLUMNS_H

#include "features/compare/diff.h"
#include "io/record.h"

/* One for each change. The records borrow the diff. */
struct records diff_columns_of(const struct diff *diff);

#endif
