/* The columns that a load exports: a row for each side. */
#ifndef FEATURES_LOAD_COLUMNS_H
#define FEATURES_LOAD_COLUMNS_H

#include "features/load/checks.h"
#include "report/case_columns.h"

/* The load may still be running. */
struct load_rows {
    const struct device_facts *facts;
    const struct load_result *result;
    const struct budgets *budgets;
};

/* The records borrow `rows`. */
struct records load_columns_of(const struct load_rows *rows);

#endif
