/* One group's table: a row for each line, and then their total. Our kernels' columns come first. */
#ifndef FEATURES_COST_TABLE_H
#define FEATURES_COST_TABLE_H

#include "features/cost/summary.h"
#include "report/print.h"

enum { COST_BASE_COLUMN = 5 }; /* the time on our kernels without the adapter */

/* It must stay where it is while its table is in use. */
struct cost_table {
    struct cost_summary summary;
    size_t group;
    size_t name_width; /* a longer name loses its start; 0 for any length */
    struct quantity headings[MAX_TABLE_COLUMNS];
    struct table_column columns[MAX_TABLE_COLUMNS]; /* the first has the names */
};

/* As "OpenBLAS", or "OpenBLAS f32" where it lacks the group's number type. */
struct quantity cost_provider_heading(const struct model_cost *cost, size_t group, size_t index);

struct table cost_table_of(struct cost_table *table, const struct model_cost *cost, size_t group,
                           const struct budgets *budgets);
struct table_cell cost_table_cell(const void *context, size_t row, size_t column);

/* Whether some overhead comes from the adapter timed alone, and is marked with "~". */
bool cost_table_has_estimate(const struct cost_table *table);

/* Whether some overhead may be zero, and is marked with UNSURE_MARK. */
bool cost_table_has_noise(const struct cost_table *table);

/* The table, its footnotes and the summary's sentences. */
void cost_print_group(struct printer *printer, const struct model_cost *cost, size_t group,
                      const struct budgets *budgets);

/* The group's budgets whose grade is `least` or worse. */
void cost_print_checks(struct printer *printer, const struct model_cost *cost, size_t group,
                       const struct budgets *budgets, enum grade least);

/* What was assumed of the adapter or is not timed; and with that, what all the groups leave out. */
void cost_print_adapter_notes(struct printer *printer, const struct adapter *adapter);
void cost_print_caveats(struct printer *printer, const struct model_cost *cost);

#endif
