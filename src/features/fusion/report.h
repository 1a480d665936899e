/* What `fuse` prints and exports. */
#ifndef FEATURES_FUSION_REPORT_H
#define FEATURES_FUSION_REPORT_H

#include "features/fusion/fusion.h"
#include "report/case_columns.h"
#include "report/print.h"

/* How many of the printed cases had each choice. Start with zeros. */
struct decision_counts {
    size_t cases[CHOICE_UNDECIDED + 1];
};

void fusion_print(struct printer *printer, const struct fusion *fusion,
                  struct decision_counts *counts);

/* The counts, how many records there are, and how accurate their predictions were. */
void fusion_print_summary(struct printer *printer, const struct decision_counts *counts,
                          const struct fusion_history *history);

struct fusion_rows {
    const struct device_facts *facts;
    const struct fusion *fusion;
};

/* The records borrow `rows`. */
struct records fusion_columns_of(const struct fusion_rows *rows);

#endif
