/* What `run` and the screen export of a case: its measurements, and its decision. */
#ifndef FEATURES_RUN_EXPORT_H
#define FEATURES_RUN_EXPORT_H

#include "features/fusion/fusion.h"
#include "report/case_columns.h"

/* For columns_of(). A case that has not timed what a decision needs gets none. */
struct case_rows case_rows_with_decision(const struct device_facts *facts,
                                         const struct case_result *result,
                                         const struct budgets *budgets, struct fusion_rules rules);

#endif
