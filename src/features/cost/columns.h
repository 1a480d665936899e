/* The rows of `model`. The records borrow what they are made from. */
#ifndef FEATURES_COST_COLUMNS_H
#define FEATURES_COST_COLUMNS_H

#include "features/cost/summary.h"
#include "report/case_columns.h"

/* For each provider, the group's lines and then their total. */
struct model_rows {
    const struct device_facts *facts;
    const struct model_cost *cost;
    size_t group;
    const struct budgets *budgets;
};

struct records model_columns_of(const struct model_rows *rows);

#endif
