/* The columns of the variants table, after the name. */
#ifndef TUI_VIEWS_LIVE_COLUMNS_H
#define TUI_VIEWS_LIVE_COLUMNS_H

#include "engine/result.h"

enum { COLUMN_COUNT = 27 };

/* Empty where the column does not apply to the row. */
struct entry {
    char text[KERNEL_NAME_SIZE];
    unsigned style;
};

struct column_format {
    const char *heading;
    int least_width; /* so that the table holds still while its numbers change */
    int rank;        /* a narrow table drops the highest first */
    bool is_text;    /* text is set left, and numbers right */
};

const struct column_format *column_format(size_t column);
struct entry column_entry(size_t column, const struct case_result *result, size_t row);

#endif
