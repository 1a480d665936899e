#include "report/import/saved_table.h"

#include <string.h>

#include "io/record.h"

bool saved_table_is_header(const struct cells *cells)
{
    size_t known = 0;
    for (size_t i = 0; i < cells->count; i++)
        known += saved_column_find(cells->at[i]) != NULL;
    return known >= 3;
}

static size_t count_to_last_filled(const struct cells *cells)
{
    size_t count = cells->count;
    while (count > 0 && !cells->at[count - 1][0])
        count--;
    return count;
}

bool saved_table_start(struct saved_table *table, const struct cells *header, char delimiter,
                       size_t line, struct error *error)
{
    *table = (struct saved_table){
        .line = line,
        .named_cells = count_to_last_filled(header),
        .header_cells = header->count,
        .format_cell = SIZE_MAX,
        .delimiter = delimiter,
    };
    saved_row_clear(&table->blank);
    bool is_present[SAVED_COLUMN_COUNT] = {false};
    for (size_t i = 0; i < table->named_cells; i++) {
        const struct saved_column *const column = saved_column_find(header->at[i]);
        if (!column)
            continue;
        if (is_present[column - saved_columns])
            return FAIL(error, "two columns are named %s: delete or rename one", column->name);
        is_present[column - saved_columns] = true;
        table->columns[i] = column;
        if (column == &saved_columns[0])
            table->format_cell = i;
    }
    for (size_t i = 0; i < SAVED_COLUMN_COUNT && !table->missing; i++)
        if (saved_columns[i].need & NEED_COLUMN && !is_present[i])
            table->missing = &saved_columns[i];
    return true;
}

static char decimal_of(const struct saved_table *table)
{
    return table->decimal == ',' ? ',' : '.';
}

/* Checked first, since a later format may differ in any other way. */
static bool check_format(const struct saved_table *table, const struct cells *cells,
                         struct error *error)
{
    double format;
    if (table->format_cell >= cells->count ||
        !saved_number_read(cells->at[table->format_cell], decimal_of(table), &format) ||
        format <= EXPORT_FORMAT_VERSION)
        return true;
    return FAIL(error,
                "this is format %g, and this loraprof reads up to format %d: use a newer "
                "loraprof",
                format, EXPORT_FORMAT_VERSION);
}

static bool check_shape(const struct saved_table *table, const struct cells *cells,
                        struct error *error)
{
    if (table->missing)
        return FAIL(error,
                    "the header on line %zu has no column %s: give a whole export of "
                    "`loraprof run` or the live screen",
                    table->line, table->missing->name);
    if (cells->count < table->named_cells)
        return FAIL(error,
                    "the row is cut off after %zu of its %zu cells: delete it, or copy the "
                    "file again",
                    cells->count, table->named_cells);
    return count_to_last_filled(cells) <= table->header_cells ||
           FAIL(error,
                "the row has %zu cells for the %zu columns of line %zu: look for two rows on "
                "one line, or a '%c' in a cell without quotes",
                cells->count, table->header_cells, table->line, table->delimiter);
}

/*
 * Sets the decimal mark from the first number that can be read only one way. Fails if the row has
 * only numbers such as 1.234 or 1,234, which can be read both ways.
 */
static bool find_decimal(struct saved_table *table, const struct cells *cells, struct error *error)
{
    const char *ambiguous = NULL;
    for (size_t i = 0; i < table->named_cells && !table->decimal; i++) {
        const struct saved_column *const column = table->columns[i];
        if (!column || !saved_column_is_number(column) || !strpbrk(cells->at[i], ".,") ||
            strpbrk(cells->at[i], "eE"))
            continue;
        struct saved_row unused;
        const bool with_point = saved_column_read(column, cells->at[i], '.', &unused, error);
        const bool with_comma = saved_column_read(column, cells->at[i], ',', &unused, error);
        if (with_point != with_comma)
            table->decimal = with_point ? '.' : ',';
        else if (with_point && (table->delimiter != ',' || strchr(cells->at[i], ',')))
            ambiguous = cells->at[i];
    }
    return table->decimal || !ambiguous ||
           FAIL(error,
                "nothing shows whether '%.40s' has decimals or thousands: save the file "
                "with all decimals, and no thousands separators",
                ambiguous);
}

static bool is_same_case(const struct saved_row *a, const struct saved_row *b)
{
    return a->in == b->in && a->out == b->out && a->rank == b->rank && a->batch == b->batch &&
           a->cache == b->cache && strcmp(a->workload, b->workload) == 0 &&
           strcmp(a->time_utc, b->time_utc) == 0 && strcmp(a->baseline, b->baseline) == 0;
}

/*
 * A spreadsheet that expects decimal commas reads 1.03619 as 103619, and saves that. The times are
 * mostly whole numbers and survive, so the speedup then far exceeds their ratio.
 */
static bool check_speedup(struct saved_table *table, const struct saved_row *row,
                          struct error *error)
{
    if (strcmp(row->impl, row->baseline) == 0)
        table->last_baseline = *row;
    const double ratio_of_times = table->last_baseline.ns.median / row->ns.median;
    if (row->speedup.value > 50 * ratio_of_times && is_same_case(row, &table->last_baseline))
        return FAIL(error,
                    "speedup is %g, but the times give %.3g, as when a spreadsheet takes "
                    "decimal points for thousands: import the export with English number formats",
                    row->speedup.value, ratio_of_times);
    return true;
}

bool saved_table_read(struct saved_table *table, const struct cells *cells, struct saved_row *row,
                      struct error *error)
{
    if (!check_format(table, cells, error) || !check_shape(table, cells, error) ||
        !find_decimal(table, cells, error))
        return false;
    *row = table->blank;
    const char decimal = decimal_of(table);
    for (size_t i = 0; i < table->named_cells; i++)
        if (table->columns[i] &&
            !saved_column_read(table->columns[i], cells->at[i], decimal, row, error))
            return false;
    if (row->error.message[0])
        row->stop = STOP_ERROR;
    return check_speedup(table, row, error);
}
