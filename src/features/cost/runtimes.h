/* The answers for each runtime that was named, beside those for our kernels. */
#ifndef FEATURES_COST_RUNTIMES_H
#define FEATURES_COST_RUNTIMES_H

#include "features/cost/summary.h"
#include "report/table.h"

struct runtime_rows {
    size_t group;
    size_t count; /* 0 unless a runtime was named */
    struct cost_summary summaries[MAX_PROVIDERS];
};

/* The leading provider comes first. The table borrows `rows`. */
struct table runtime_table_of(struct runtime_rows *rows, const struct model_cost *cost,
                              size_t group, const struct budgets *budgets);

/* One row of that table, as "ggml: tokens/s 41.2, ...". */
struct remark runtime_row_in_words(const struct table *table, size_t row);

#endif
