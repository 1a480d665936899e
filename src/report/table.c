#include "report/table.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static struct table_cell cell_of_row(const struct table *table, size_t row, size_t column)
{
    struct table_cell cells[MAX_TABLE_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        cells[i] = BLANK_CELL;
    table->fill_row(table->context, row, cells);
    return cells[column];
}

struct table_cell table_cell_at(const struct table *table, size_t row, size_t column)
{
    struct table_cell cell =
        table->cell ? table->cell(table->context, row, column) : cell_of_row(table, row, column);
    if (!*cell.text && !isnan(cell.value) && table->columns[column].format)
        text_copy(cell.text, sizeof cell.text, table->columns[column].format(cell.value).text);
    return cell;
}

struct table_cell cell_text(const char *text)
{
    return *text ? cell_format("%s", text) : BLANK_CELL;
}

struct table_cell cell_format(const char *format, ...)
{
    struct table_cell cell = {.style = STYLE_TEXT};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell.text, sizeof cell.text, format, arguments);
    va_end(arguments);
    return cell;
}

struct table_cell cell_interval(struct estimate change)
{
    struct table_cell cell = cell_format("%+.1f to %+.1f", 100 * change.low, 100 * change.high);
    cell.value = change.low;
    return cell;
}
