/* Measures a model's layers again, once and for longer, where an overhead is too near its budget.
 */
#ifndef FEATURES_COST_EXTRA_TIME_H
#define FEATURES_COST_EXTRA_TIME_H

#include "features/cost/report.h"

/* Set the first two, and leave the rest zero. */
struct model_overtime {
    struct model_cost *cost;
    const struct budgets *budgets;

    size_t repeated;    /* cases, so far and planned */
    size_t group_start; /* among the cost's own cases */
    bool is_repeating;
};

/* In place of model_cost_agenda(). It borrows `overtime`. */
struct case_source model_overtime_cases(struct model_overtime *overtime);

#endif
