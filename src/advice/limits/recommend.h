/* What to try when a budget is not kept. */
#ifndef ADVICE_LIMITS_RECOMMEND_H
#define ADVICE_LIMITS_RECOMMEND_H

#include "advice/limits/budget.h"
#include "advice/remarks.h"

/* What to try about a row's failed check, with the figures behind that. Empty for any other. */
struct remark recommend(const struct case_result *result, size_t row, const struct check *check);

#endif
