/* What to try when a budget is not kept. */
#ifndef FEATURES_RUN_RECOMMEND_H
#define FEATURES_RUN_RECOMMEND_H

#include "report/budget.h"
#include "report/remarks.h"

/* What to try about a row's failed check, with the figures behind that. Empty for any other. */
struct remark recommend(const struct case_result *result, size_t row, const struct check *check);

#endif
