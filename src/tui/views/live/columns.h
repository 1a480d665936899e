/* The columns of the variants table, after the name. */
#ifndef TUI_VIEWS_LIVE_COLUMNS_H
#define TUI_VIEWS_LIVE_COLUMNS_H

#include "engine/result.h"
#include "tui/widgets/table.h"

enum { COLUMN_COUNT = 27 };

/* A column's width is its least, so that the table holds still while its numbers change. */
const struct table_column *column_at(size_t column);

/* Its text is empty where the column does not apply to the row. */
struct table_entry column_entry(size_t column, const struct case_result *result, size_t row);

#endif
