/* The columns of measured cases. */
#ifndef FORMATS_COLUMNS_H
#define FORMATS_COLUMNS_H

#include "engine/result.h"
#include "formats/record.h"
#include "workloads/catalog.h"

/* Rises when a column changes its meaning. */
enum { EXPORT_FORMAT_VERSION = 1 };

/* The case may still be running. */
struct case_rows {
    const struct device_facts *facts;
    const struct case_result *result;
};

/* The records borrow `rows`. */
struct records columns_of(const struct case_rows *rows);
void columns_name(struct record *record);

#endif
