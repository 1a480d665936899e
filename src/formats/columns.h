/* The columns of an export. Scripts rely on their names: add, but never rename. */
#ifndef FORMATS_COLUMNS_H
#define FORMATS_COLUMNS_H

#include "engine/result.h"
#include "workloads/catalog.h"

/* Rises when a column changes its meaning. */
enum { EXPORT_FORMAT_VERSION = 1, MAX_COLUMNS = 80 };

enum cell_type { CELL_UNKNOWN, CELL_TEXT, CELL_INTEGER, CELL_REAL, CELL_BOOLEAN };

struct cell {
    const char *column;
    enum cell_type type;
    char text[sizeof(struct error)];
};

struct record {
    size_t count;
    struct cell cells[MAX_COLUMNS];
};

/* One row of a result. Every record has the same columns. */
void columns_fill(const struct device_facts *facts, const struct case_result *result, size_t row,
                  struct record *record);

/* Only the columns' names. */
void columns_name(struct record *record);

#endif
