/*
 * Measures a model's layers again, once and for longer, where an overhead is too near its budget.
 */
#ifndef FEATURES_COST_EXTRA_TIME_H
#define FEATURES_COST_EXTRA_TIME_H

#include "features/cost/summary.h"

/* Set the first two, and leave the rest zero. */
struct extra_time {
    struct model_cost *cost;
    const struct budgets *budgets;

    size_t repeated;    /* cases, so far and planned */
    size_t group_start; /* among the cost's own cases */
    bool is_repeating;
};

/* In place of model_cost_cases(). It borrows `extra`. */
struct case_source extra_time_cases(struct extra_time *extra);

/* After an interruption: a group that was being repeated has all its figures, so it counts. */
void extra_time_cut_short(struct extra_time *extra);

#endif
