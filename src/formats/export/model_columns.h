/* The rows of `model`. The records borrow what they are made from. */
#ifndef FORMATS_EXPORT_MODEL_COLUMNS_H
#define FORMATS_EXPORT_MODEL_COLUMNS_H

#include "advice/model/report.h"
#include "formats/export/columns.h"

/* For each side, the group's lines and then their total. */
struct model_rows {
    const struct device_facts *facts;
    const struct model_cost *cost;
    size_t group;
    const struct budgets *budgets;
};

struct records model_columns_of(const struct model_rows *rows);
void model_columns_name(struct record *record);

#endif
