/* Advice on a failed budget. */
#ifndef FEATURES_RUN_RECOMMEND_H
#define FEATURES_RUN_RECOMMEND_H

#include "report/budget.h"
#include "report/remarks.h"

/* What to try, with the figures behind the advice. Empty unless the check failed. */
struct remark recommend(const struct case_result *result, size_t row, const struct check *check);

#endif
