/* What `fuse` prints and exports. */
#ifndef FEATURES_FUSION_REPORT_H
#define FEATURES_FUSION_REPORT_H

#include <stdio.h>

#include "features/fusion/fusion.h"
#include "report/case_columns.h"

void fusion_print(FILE *stream, const struct fusion *fusion);

/* How many records there are, and how accurate their predictions were. */
void fusion_print_history(FILE *stream, const struct fusion_history *history);

struct fusion_rows {
    const struct device_facts *facts;
    const struct fusion *fusion;
};

/* The records borrow `rows`. */
struct records fusion_columns_of(const struct fusion_rows *rows);

#endif
