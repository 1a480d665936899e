/* A load's tables, which the screen draws too, and the report that `load` prints. */
#ifndef FEATURES_LOAD_REPORT_H
#define FEATURES_LOAD_REPORT_H

#include "features/load/checks.h"
#include "report/print.h"

/*
 * Each adapted side against the baseline, with a row for each measure. A convoy test has none. It
 * borrows `result`.
 */
struct table load_comparison(const struct load_result *result);

/* A row for each side. The table borrows `result` and `columns`, which it fills. */
struct table load_table(const struct load_result *result,
                        struct table_column columns[MAX_TABLE_COLUMNS]);

/* The baseline has the accent's colour, which differs from the first four variants'. */
static inline unsigned load_style_of(const struct load_spec *spec, size_t side)
{
    return side + 1 == spec->side_count ? STYLE_ACCENT : style_of_variant(side % 4);
}

void load_report_print(struct printer *printer, const struct load_result *result);

/* The quality, the convoy test and the budgets, where there are any. */
void load_report_print_checks(struct printer *printer, const struct load_result *result,
                              const struct budgets *budgets);

#endif
